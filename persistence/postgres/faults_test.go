//go:build unix

package postgres

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

// everyLane makes one call on each of the store's pools.
func (p *pipeline) everyLane(ctx context.Context, batch *persistence.Batch) []error {
	_, commit := p.store.Commit(ctx, batch)
	_, renew := p.store.Renew(ctx, batch.Lease, nil, true)
	_, scan := p.store.Depths(ctx)
	_, lookUp := p.store.Messages(ctx, []messages.SourceID{{}})
	return []error{commit, renew, scan, lookUp, p.store.Trim(ctx, persistence.Cutoffs{})}
}

func (p *pipeline) allWork(batch *persistence.Batch) {
	p.t.Helper()
	for _, err := range p.everyLane(within(p.t, 10*time.Second), batch) {
		succeeds(p.t, err)
	}
}

func TestAcknowledgedWritesSurviveACrashOfALaxServer(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, "synchronous_commit=off", "wal_writer_delay=10s", "bgwriter_lru_maxpages=0", "fsync=off")
	p := newPipeline(t, server.URL(), "node")
	members := func() []persistence.Member {
		server.Stop()
		server.Start()
		members, err := open(t, server.URL()).Members(t.Context())
		succeeds(t, err)
		p.store = open(t, server.URL())
		return members
	}
	equal(t, "leases after Acquire", len(members()), 1)
	_, err := p.store.Renew(t.Context(), p.batch.Lease, []byte("here"), false)
	succeeds(t, err)
	equal(t, "presence after Renew", string(members()[0].Presence), "here")
	p.turn(3)
	members()
	equal(t, "messages after Commit", p.depth(routedQueue), 3)
	succeeds(t, p.store.Release(t.Context(), p.batch.Lease))
	equal(t, "leases after Release", len(members()), 0)
}

func TestAStrongerSynchronousCommitIsLeftAlone(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	open(t, url)
	o := connect(t, url)
	o.exec(`set synchronous_commit = remote_apply; begin; select baton.make_durable()`)
	o.await(`current_setting('synchronous_commit') = 'remote_apply'`)
}

func TestOpenWaitsForTheServerAndARestartCostsOneCall(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, "fsync=off")
	server.Stop()
	p := &pipeline{t: t, store: open(t, server.URL())}
	_, _, err := p.store.Acquire(t.Context(), "node")
	if err == nil || !strings.Contains(err.Error(), "connection refused") {
		t.Fatalf("got %v, want the reason", err)
	}
	server.Start()
	p.batch.Lease, _, err = p.store.Acquire(t.Context(), "node")
	succeeds(t, err)
	p.allWork(p.next(1))

	server.Stop()
	server.Start()
	batch := p.next(2)
	_, _ = p.store.Commit(t.Context(), batch) // fails, unless the connection was idle for long enough to be checked
	p.allWork(batch)
	equal(t, "routed messages", p.depth(routedQueue), 2)
}

func TestCallsToASilentServerEndWithTheirContext(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]func(*testing.T) (url string, silence, restore func()){
		"frozen": func(t *testing.T) (string, func(), func()) {
			server := pgtest.NewServer(t, "fsync=off")
			return server.URL(), server.Freeze, server.Thaw
		},
		"cut off": func(t *testing.T) (string, func(), func()) {
			proxy := pgtest.NewProxy(t, pgtest.URL(t))
			return proxy.URL(), proxy.Cut, proxy.Restore
		},
	} {
		t.Run(name, func(t *testing.T) {
			url, silence, restore := set(t)
			p := newPipeline(t, url, "node")
			p.allWork(p.next(1))
			batch := p.next(2)
			silence()
			for range 2 * laneConns {
				for _, err := range p.everyLane(within(t, 50*time.Millisecond), batch) {
					fails(t, err, context.DeadlineExceeded)
				}
			}
			restore()
			p.allWork(batch)
			equal(t, "routed messages", p.depth(routedQueue), 2)

			silence()
			_, err := p.store.Commit(within(t, 50*time.Millisecond), p.next(1))
			fails(t, err, context.DeadlineExceeded)
			closing, closed := context.WithCancel(within(t, 10*time.Second))
			go func() { p.store.Close(); closed() }()
			<-closing.Done()
			fails(t, closing.Err(), context.Canceled)
		})
	}
}

func TestACommitWhoseConnectionDropsAppliesOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	proxy := pgtest.NewProxy(t, url)
	p, o := newPipeline(t, proxy.URL(), "node"), connect(t, url)
	p.turn(5)
	p.turn(0)
	batch, dropped := p.next(2), proxy.DropAfterCommit()
	if _, err := p.store.Commit(t.Context(), batch); err == nil {
		t.Fatal("the commit was answered")
	}
	<-dropped
	p.commit(batch)
	equal(t, "routed messages", p.depth(routedQueue), 2)
	equal(t, "callbacks", p.depth(callbackQueue), 5)
	equal(t, "blocks", o.number(`select count(*) from baton.ledger`), 3)
}

func TestARepeatWaitsForTheFirstAttempt(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, blocker, o := newPipeline(t, url, "node"), connect(t, url), connect(t, url)
	batch := p.next(3)
	blocker.exec(`begin; lock baton.depths`)
	var attempts errgroup.Group
	for _, blocked := range []string{"1", "2"} {
		attempts.Go(func() error {
			_, err := p.store.Commit(t.Context(), batch)
			return err
		})
		o.await(blockedSessions + " = " + blocked)
	}
	blocker.exec(`rollback`)
	succeeds(t, attempts.Wait())
	equal(t, "routed messages", p.depth(routedQueue), 3)
}

func TestRenewalAndEvictionPassALongCommit(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	slow, other := newPipeline(t, url, "slow"), newPipeline(t, url, "other")
	blocker, o := connect(t, url), connect(t, url)
	blocker.exec(`begin; lock baton.depths`)
	var commit errgroup.Group
	commit.Go(func() error {
		_, err := slow.store.Commit(t.Context(), slow.next(1))
		return err
	})
	o.await(blockedSessions + " = 1")

	_, err := slow.store.Renew(within(t, 10*time.Second), slow.batch.Lease, nil, false)
	succeeds(t, err)
	o.exec(`update baton.nodes set expires = 0`)
	members, err := other.store.Renew(within(t, 10*time.Second), other.batch.Lease, nil, true)
	succeeds(t, err)
	equal(t, "members", len(members), 1)

	blocker.exec(`rollback`)
	fails(t, commit.Wait(), persistence.ErrFenced)
	equal(t, "messages of the evicted node", other.depth(routedQueue), 0)
}

func TestALeaseEndsAfterTheCommitThatHasCheckedIt(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, blocker, o := newPipeline(t, url, "node"), connect(t, url), connect(t, url)
	blocker.exec(`
		create function slow_disk() returns trigger language plpgsql as $$ begin perform pg_advisory_xact_lock(1); return null; end $$;
		create constraint trigger slow_disk after insert on baton.ledger initially deferred for each row execute function slow_disk();
		select pg_advisory_lock(1)`)
	lease := p.batch.Lease
	var calls errgroup.Group
	calls.Go(func() error { return second(p.store.Commit(t.Context(), p.next(1))) })
	o.await(blockedSessions + " = 1")
	succeeds(t, second(p.store.Renew(within(t, 10*time.Second), lease, nil, true)))
	calls.Go(func() error { return p.store.Release(t.Context(), lease) })
	o.await(blockedSessions + " = 2")
	blocker.exec(`select pg_advisory_unlock(1)`)
	succeeds(t, calls.Wait())
}

func TestLookUpsHoldUpNothingElse(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	p, blocker, o := newPipeline(t, url, "node"), connect(t, url), connect(t, url)
	blocker.exec(`begin; lock baton.counters`)
	var lookUps errgroup.Group
	for range 20 {
		lookUps.Go(func() error {
			_, err := p.store.Counters(t.Context(), []persistence.CounterName{"credit"})
			return err
		})
	}
	o.await(blockedSessions + " = " + strconv.Itoa(lookUpConns))
	ctx := within(t, 10*time.Second)
	_, err := p.store.Commit(ctx, p.next(1))
	succeeds(t, err)
	_, err = p.store.Renew(ctx, p.batch.Lease, nil, true)
	succeeds(t, err)
	_, err = p.store.Depths(ctx)
	succeeds(t, err)
	blocker.exec(`rollback`)
	succeeds(t, lookUps.Wait())
}

func TestALateRenewalChangesNothing(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, pgtest.URL(t), "node")
	_, err := p.store.Renew(t.Context(), p.batch.Lease, []byte("new"), false)
	succeeds(t, err)
	p.store.renewals.Add(-2) // the next is numbered as one that was sent before
	members, err := p.store.Renew(t.Context(), p.batch.Lease, []byte("old"), false)
	succeeds(t, err)
	equal(t, "presence", string(members[0].Presence), "new")
}
