//go:build unix

package postgres

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

func TestTablesAndIndexesStayFlat(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, "fsync=off", "autovacuum=off")
	p, o := newPipeline(t, server.URL(), "node"), connect(t, server.URL())
	kept := now()
	sizeAfter := func(rounds int) int64 {
		for range rounds {
			began := now()
			for range 10 {
				p.turn(250)
			}
			p.trim(kept)
			kept = began
			succeeds(t, p.store.vacuum(t.Context()))
			o.exec(`vacuum baton.archive, baton.events, baton.ledger`) // autovacuum's share
		}
		return o.number(`select sum(pg_total_relation_size(oid)) from pg_class where relnamespace = 'baton'::regnamespace and relkind = 'r'`)
	}
	if early, late := sizeAfter(6), sizeAfter(10); late > early*6/5 {
		t.Errorf("%d bytes grew to %d", early, late)
	}
}

func TestTheQueuesAreVacuumedAsTheyChurn(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p := newPipeline(t, url, "node")
	p.turn(vacuumAfter/3 + 1)
	p.drain()
	connect(t, url).await(`select count(*) = 2 from pg_stat_user_tables where relname in ('messages', 'outbox') and vacuum_count > 0`)
}

// Statements are planned while the tables are empty, and then run when they are full.
func TestStalePlansReadNoBacklog(t *testing.T) {
	t.Parallel()
	const backlog = 3000
	url := pgtest.NewServer(t, "fsync=off", "autovacuum=off").URL()
	p, filler, o := newPipeline(t, url, "node"), newPipeline(t, url+"&application_name=filler", "filler"), connect(t, url)
	p.viaPending, p.lookUp = true, true
	rowsRead := func(closing *pipeline, name string) int64 {
		succeeds(t, closing.store.Close())
		o.await(`not exists (select from pg_stat_activity where application_name = '` + name + `')`) // sessions report as they end
		return o.number(`select (select sum(seq_tup_read) from pg_stat_user_tables) + (select sum(idx_tup_read) from pg_stat_user_indexes)`)
	}
	o.exec(`vacuum analyze`)
	p.useEveryStatement()
	for range 3 {
		filler.turn(backlog)
	}
	filler.useEveryRead() // the first read steps over dead index entries, and marks them
	before := rowsRead(filler, "filler")
	p.useEveryStatement()
	if rows := rowsRead(p, "baton") - before; rows == 0 || rows > backlog/10 {
		t.Errorf("%d rows were read", rows)
	}
}

func (p *pipeline) useEveryStatement() {
	p.turn(2)
	p.drain()
	p.trim(1)
	p.useEveryRead()
}

func (p *pipeline) useEveryRead() {
	ctx := p.t.Context()
	succeeds(p.t, errors.Join(
		second(p.store.Messages(ctx, []messages.SourceID{{}})),
		second(p.store.Queued(ctx, routedQueue, messages.Position{}, 5)),
		second(p.store.Overdue(ctx, now().Add(100*time.Hour), 5)),
		second(p.store.Notices(ctx, callbackQueue, messages.Position{}, 5)),
		second(p.store.Events(ctx, "app", 0, 5)),
	))
}

func second[T any](_ T, err error) error { return err }

func TestTrimGoesOnPastRowsThatStay(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, o := newPipeline(t, url, "node"), connect(t, url)
	p.turn(5000)
	p.drain()
	o.exec(`
		update baton.archive set finished = finished * 2 where id in (select id from baton.archive order by id limit 2500);
		insert into baton.ledger (node, number, at, hash) select 'node', n, 1, '' from generate_series(5, 5000) n;
		insert into baton.streams values ('busy', 5000);
		insert into baton.events select n, case n when 4500 then baton.clock() * 2 else 1 end, 'busy', '' from generate_series(1, 5000) n`)

	o.exec(`select pg_advisory_lock(1650553966, 2)`)
	p.trim(now())
	equal(t, "messages while another node trims", o.number(`select count(*) from baton.archive`), 5000)
	o.exec(`select pg_advisory_unlock_all()`)
	p.trim(now())
	for table, want := range map[string]int64{"archive": 2500, "ledger": 1, "events": 501, "depths": 0} {
		equal(t, table, o.number(`select count(*) from baton.`+table), want)
	}
	o.await(`select pg_try_advisory_lock(1650553966, 2)`)
}

func TestTrimForgetsNodesThatAreLongGone(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	nodes := map[messages.NodeName]*pipeline{}
	for _, name := range []messages.NodeName{"gone", "resting", "silent"} {
		p := newPipeline(t, url, name)
		if p.turn(1); name != "silent" {
			succeeds(t, p.store.Release(t.Context(), p.batch.Lease))
		}
		nodes[name] = p
	}
	o, p := connect(t, url), nodes["silent"]
	o.exec(fmt.Sprintf(`update baton.nodes set expires = expires - %d where name <> 'resting'`, 2*nodeGrace.Microseconds()))
	p.trim(now().Add(-3 * nodeGrace))
	equal(t, "nodes within the ledger's retention", o.number(`select count(*) from baton.nodes`), 3)
	p.trim(now())
	equal(t, "nodes", o.number(`select count(*) from baton.nodes`), 2)
	equal(t, "blocks", o.number(`select count(*) from baton.ledger`), 2)
	equal(t, "messages", p.depth(routedQueue), 3)

	gone := nodes["gone"]
	lease, last, err := p.store.Acquire(t.Context(), "gone")
	succeeds(t, err)
	equal(t, "its last block", last.Number, 0)
	equal(t, "its epoch rose", lease.Epoch > gone.batch.Lease.Epoch, true)
	fails(t, second(p.store.Commit(t.Context(), gone.next(0))), persistence.ErrFenced)
}
