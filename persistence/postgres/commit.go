package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// commitStatement names the prepared statement. Package pgtest's proxy knows a commit by it.
const commitStatement = "baton_commit"

var commitSQL = func() string {
	var sql strings.Builder
	for i := range new(arguments).params(new(persistence.Batch)) {
		sql.WriteString("$" + strconv.Itoa(i+1) + ", ")
	}
	return "call baton.commit_v1(" + sql.String() + strings.Repeat("null, ", len(new(answer).fields())-1) + "null)"
}()

var (
	spareArguments = sync.Pool{New: func() any { return new(arguments) }}
	allBinary      = []int16{pgx.BinaryFormatCode}
)

type verdict string

const (
	applied    verdict = "applied" // now or before
	refused    verdict = "refused" // a precondition failed
	fenced     verdict = "fenced"
	outOfOrder verdict = "out of order"
)

// answer is what the commit procedure returns.
type answer struct {
	verdict    verdict
	lastNumber int64

	dropped  []int
	accounts [][]byte
	cursors  []int64

	stale    [][16]byte
	missing  [][]byte
	taken    [][16]byte
	balances []int64 // of the batch's counters, in the order of their names
}

func (a *answer) fields() []any {
	return []any{(*string)(&a.verdict), &a.lastNumber, &a.dropped, &a.accounts, &a.cursors, &a.stale, &a.missing, &a.taken, &a.balances}
}

// Commit implements persistence.Store. It takes one round trip, and another without the units whose preconditions failed.
func (s *Store) Commit(ctx context.Context, batch *persistence.Batch) (persistence.Outcome, error) {
	var failed, dropped []int
	for {
		a, err := s.attempt(ctx, batch, dropped)
		if err != nil {
			return persistence.Outcome{}, err
		}
		if a.verdict != refused {
			return a.outcome(batch)
		}
		// Counters are judged afresh each time, since a unit that has failed since no longer draws on them.
		failed = append(failed, a.failedUnits(batch, failed)...)
		slices.Sort(failed)
		dropped = slices.Concat(failed, overdrawnUnits(batch, failed, a.balances))
		slices.Sort(dropped)
	}
}

func (s *Store) attempt(ctx context.Context, batch *persistence.Batch, dropped []int) (a answer, err error) {
	args := spareArguments.Get().(*arguments)
	args.fill(batch, dropped)
	removed := args.oldIDs.count + args.settledPlaces.count
	params := args.params(batch)
	err = s.use(ctx, commits, func(conn *pgx.Conn) error {
		if _, err := conn.Prepare(ctx, commitStatement, commitSQL); err != nil {
			return err
		}
		conn.PgConn().Frontend().Send(roomFor(params))
		result := conn.PgConn().ExecPrepared(ctx, commitStatement, params, allBinary, allBinary)
		_, err := pgx.ForEachRow(pgx.RowsFromResultReader(conn.TypeMap(), result), a.fields(), func() error { return nil })
		return err
	})
	spareArguments.Put(args) // not deferred: a panic leaves it half filled
	if a.verdict == applied {
		s.churn.add(removed)
	}
	return a, err
}

// room is a message of no bytes that grows the driver's send buffer in one step.
// The buffer starts each call at 1 KiB, and would otherwise be copied again and again as it fills.
type room int

func roomFor(params [][]byte) room {
	size := 1024
	for _, param := range params {
		size += len(param)
	}
	return room(size)
}

func (r room) Encode(buffer []byte) ([]byte, error) { return slices.Grow(buffer, int(r)), nil }
func (room) Decode([]byte) error                    { return nil }
func (room) Frontend()                              {}

func (a *answer) outcome(batch *persistence.Batch) (outcome persistence.Outcome, err error) {
	switch a.verdict {
	case applied:
	case fenced:
		return outcome, errFenced(batch.Lease)
	case outOfOrder:
		return outcome, fmt.Errorf("%w: got %d after %d", persistence.ErrOutOfOrder, batch.Block.Number, a.lastNumber)
	default:
		return outcome, fmt.Errorf("the commit procedure answered %q", a.verdict)
	}
	outcome.Dropped = a.dropped
	if len(a.accounts) > 0 {
		outcome.Cursors = make(map[messages.AccountName]messages.Cursor, len(a.accounts))
	}
	for i, account := range a.accounts {
		outcome.Cursors[messages.AccountName(account)] = messages.Cursor(a.cursors[i])
	}
	return outcome, nil
}

// failedUnits finds the units that name a stale message, a missing notice or a taken claim.
func (a *answer) failedUnits(batch *persistence.Batch, known []int) (failed []int) {
	stale, taken, missing := setOf(a.stale), setOf(a.taken), make(map[place]bool, len(a.missing))
	for _, p := range a.missing {
		missing[place(p)] = true
	}
	for i, u := range batch.Kept(known) {
		if slices.ContainsFunc(u.Changes, func(c persistence.Change) bool { return stale[c.New.ID] }) ||
			slices.ContainsFunc(u.Settled, func(n *messages.Notice) bool { return missing[keyOfQueue(n.Place.Queue).at(n.Position())] }) ||
			slices.ContainsFunc(u.Claims, func(c persistence.Claim) bool { return taken[keyOfClaim(c.Key)] }) {
			failed = append(failed, i)
		}
	}
	return failed
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
