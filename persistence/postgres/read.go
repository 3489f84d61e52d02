package postgres

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Messages implements persistence.Reader. One statement has one snapshot, and so finds a message that is just finishing.
func (s *Store) Messages(ctx context.Context, ids []messages.SourceID) ([]*messages.Message, error) {
	found, err := query(ctx, s, lookUps, readMessage,
		`select record from baton.messages where id = any ($1) union all select record from baton.archive where id = any ($1)`,
		each(ids, func(id messages.SourceID) pgtype.UUID { return uuidOf(id) }))
	if err != nil {
		return nil, err
	}
	byID := make(map[messages.SourceID]*messages.Message, len(found))
	for _, m := range found {
		byID[m.ID] = m
	}
	return each(ids, func(id messages.SourceID) *messages.Message { return byID[id] }), nil
}

// Scan implements persistence.Reader. A bookmark is an id.
func (s *Store) Scan(
	ctx context.Context, shelf persistence.Shelf, after persistence.Bookmark, limit int,
) ([]*messages.Message, persistence.Bookmark, error) {
	table := "baton.messages"
	if shelf == persistence.Archived {
		table = "baton.archive"
	}
	var id [16]byte
	copy(id[:], after)
	found, err := query(ctx, s, lookUps, readMessage, `select record from `+table+` where id > $1 order by id limit $2`, uuidOf(id), max(limit, 0))
	if len(found) == 0 {
		return nil, "", err
	}
	return found, persistence.Bookmark(found[len(found)-1].ID[:]), err
}

// Streams implements persistence.Reader.
func (s *Store) Streams(ctx context.Context) ([]messages.AccountName, error) {
	return query(ctx, s, lookUps, func(row pgx.CollectableRow) (messages.AccountName, error) {
		return messages.AccountName(row.RawValues()[0]), nil
	}, `select account from baton.streams`)
}

// Queued implements persistence.Reader.
func (s *Store) Queued(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Message, error) {
	from, to := keyOfQueue(queue).after(after)
	return query(ctx, s, scans, readMessage,
		`select record from baton.messages where place > $1 and place < $2 order by place limit $3`, from, to, max(limit, 0))
}

// Overdue implements persistence.Reader.
func (s *Store) Overdue(ctx context.Context, now messages.Instant, limit int) ([]*messages.Message, error) {
	return query(ctx, s, scans, readMessage,
		`select record from baton.messages where deadline <= $1 order by deadline limit $2`, int64(now), max(limit, 0))
}

const awaitingSQL = `
	select found.record from unnest($1::bigint[]) hash, lateral (
		select record from baton.messages where carrier_key = hash limit $2
	) found
	union all
	select (select record from baton.messages where id = encode(substr(found.entry, 9), 'hex')::uuid)
	from unnest($1::bigint[]) hash, lateral (
		select entry from baton.part_keys
		where entry between int8send(hash) and int8send(hash) || '\xffffffffffffffffffffffffffffffff' limit $2
	) found`

// Awaiting implements persistence.Reader.
func (s *Store) Awaiting(ctx context.Context, keys []messages.CarrierKey) ([]*messages.Message, error) {
	hashes := each(keys, hashCarrierKey)
	slices.Sort(hashes)
	found, err := query(ctx, s, scans, readMessage, awaitingSQL, slices.Compact(hashes), persistence.MaxPerCarrierKey)
	// A message comes once for each of its keys, and a hash may stand for another key.
	wanted, seen := setOf(keys), make(map[messages.SourceID]bool, len(found))
	return slices.DeleteFunc(found, func(m *messages.Message) bool {
		again := seen[m.ID]
		seen[m.ID] = true
		return again || !slices.ContainsFunc(m.CarrierKeys(), func(key messages.CarrierKey) bool { return wanted[key] })
	}), err
}

// Notices implements persistence.Reader.
func (s *Store) Notices(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Notice, error) {
	from, to := keyOfQueue(queue).after(after)
	return query(ctx, s, scans, func(row pgx.CollectableRow) (*messages.Notice, error) {
		values := row.RawValues()
		at := place(values[1]).position()
		return messages.ReadNotice(values[0], at.ID, messages.Place{Queue: queue, Due: at.Due}, messages.Cursor(readBigint(row, 2)))
	}, `select record, place, cursor from baton.outbox where place > $1 and place < $2 order by place limit $3`, from, to, max(limit, 0))
}

// Depths implements persistence.Reader.
func (s *Store) Depths(ctx context.Context) (persistence.Depths, error) {
	depths := persistence.Depths{}
	_, err := query(ctx, s, scans, func(row pgx.CollectableRow) (struct{}, error) {
		depths[messages.QueueName(row.RawValues()[0])] = readBigint(row, 1)
		return struct{}{}, nil
	}, `select name, depth from baton.depths where depth <> 0`)
	if err != nil {
		return nil, err
	}
	return depths, nil
}

// Claims implements persistence.Reader.
func (s *Store) Claims(ctx context.Context, keys []persistence.ClaimKey, now messages.Instant) ([][]byte, error) {
	// With the expiry in WHERE, the planner could choose that index.
	return query(ctx, s, lookUps, pgx.RowTo[[]byte],
		`select (select case when expires > $2 then value end from baton.claims where key = wanted) from unnest($1::uuid[]) wanted`,
		each(keys, func(key persistence.ClaimKey) pgtype.UUID { return uuidOf(keyOfClaim(key)) }), int64(now))
}

const blocksSQL = `select number, at, entries, hash, dropped from baton.ledger where node = $1 `

// Ledger implements persistence.Reader.
func (s *Store) Ledger(ctx context.Context, node messages.NodeName, after uint64, limit int) ([]persistence.Block, error) {
	return query(ctx, s, lookUps, readBlock, blocksSQL+`and number > $2 order by number limit $3`,
		string(node), int64(min(after, signBit-1)), max(limit, 0))
}

func readBlock(row pgx.CollectableRow) (b persistence.Block, err error) {
	var hash []byte
	err = row.Scan(&b.Number, (*int64)(&b.At), &b.Entries, &hash, &b.Dropped)
	copy(b.Hash[:], hash)
	return b, err
}

func readMessage(row pgx.CollectableRow) (*messages.Message, error) {
	return messages.ReadMessage(row.RawValues()[0])
}

func readBigint(row pgx.CollectableRow, column int) int64 {
	return int64(binary.BigEndian.Uint64(row.RawValues()[column]))
}

func uuidOf(id [16]byte) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: true} }

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
