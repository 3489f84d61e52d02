package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Acquire implements persistence.Store. It waits for a commit of the node that is still running.
func (s *Store) Acquire(ctx context.Context, node messages.NodeName) (messages.Lease, persistence.Block, error) {
	epochs, err := query(ctx, s, commits, pgx.RowTo[uint64], `call baton.acquire_v1($1, $2, null)`,
		string(node), persistence.LeaseTerm.Microseconds())
	if err != nil {
		return messages.Lease{}, persistence.Block{}, err
	}
	lease := messages.Lease{Node: node, Epoch: epochs[0]}
	last, err := query(ctx, s, commits, readBlock, blocksSQL+`order by number desc limit 1`, string(node))
	if len(last) == 0 {
		return lease, persistence.Block{}, err
	}
	return lease, last[0], nil
}

// Renew implements persistence.Membership.
func (s *Store) Renew(ctx context.Context, lease messages.Lease, presence []byte, evict bool) ([]persistence.Member, error) {
	members, err := s.members(ctx, leases, `call baton.renew_v1($1, $2, $3, $4, $5, $6, null, null, null, null, null)`,
		string(lease.Node), int64(lease.Epoch), persistence.LeaseTerm.Microseconds(), s.renewals.Add(1), presence, evict)
	if err == nil && !slices.ContainsFunc(members, func(m persistence.Member) bool { return m.Lease == lease }) {
		return nil, errFenced(lease)
	}
	return members, err
}

// Members implements persistence.Membership.
func (s *Store) Members(ctx context.Context) ([]persistence.Member, error) {
	return s.members(ctx, scans, `
		select array_agg(name), array_agg(epoch), array_agg(since), array_agg(expires - baton.clock()), array_agg(presence)
		from baton.nodes where epoch is not null`)
}

// Release implements persistence.Membership.
func (s *Store) Release(ctx context.Context, lease messages.Lease) error {
	return s.exec(ctx, leases, `call baton.release_v1($1, $2)`, string(lease.Node), int64(lease.Epoch))
}

// members reads one row of arrays, which is all that a procedure can return.
func (s *Store) members(ctx context.Context, l lane, sql string, args ...any) (members []persistence.Member, err error) {
	var names []string
	var epochs, sinces, lefts []int64
	var presences [][]byte
	err = s.use(ctx, l, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, sql, args...).Scan(&names, &epochs, &sinces, &lefts, &presences)
	})
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		members = append(members, persistence.Member{
			Lease: messages.Lease{Node: messages.NodeName(name), Epoch: uint64(epochs[i])},
			Since: messages.Instant(sinces[i]), Left: time.Duration(lefts[i]) * time.Microsecond, Presence: presences[i],
		})
	}
	slices.SortFunc(members, func(a, b persistence.Member) int { return cmp.Compare(a.Lease.Node, b.Lease.Node) })
	return members, nil
}

func errFenced(lease messages.Lease) error {
	return fmt.Errorf("%w: epoch %d of node %q has ended", persistence.ErrFenced, lease.Epoch, lease.Node)
}
