package postgres

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// rewritePause lets whoever holds a row's lock finish.
const rewritePause = 10 * time.Millisecond

// RewriteArchived implements persistence.Rewriter.
func (s *Store) RewriteArchived(ctx context.Context, ids []messages.SourceID, edit func(*messages.Message)) error {
	rows := selection{"archive", "id", "uuid", "record", `id = any ($1)`, []any{each(ids, func(id messages.SourceID) pgtype.UUID { return uuidOf(id) })}}
	return rewrite(ctx, s, rows, func(_ pgtype.UUID, record []byte) ([]byte, error) { return persistence.EditRecord(record, edit) })
}

// RewriteEvents implements persistence.Rewriter.
func (s *Store) RewriteEvents(ctx context.Context, account messages.AccountName, first, last messages.Cursor, edit func(*messages.Event)) error {
	rows := selection{"events", "last", "bigint", "block", `account = $1 and last >= $2 and last < $3`, []any{[]byte(account), int64(first), int64(last) + eventsPerRow}}
	return rewrite(ctx, s, rows, func(end int64, block []byte) ([]byte, error) {
		return persistence.EditEvents(block, messages.Cursor(end), first, last, edit)
	})
}

// RewriteRows implements persistence.Rewriter.
func (s *Store) RewriteRows(ctx context.Context, keys []persistence.RowKey, edit func([]byte) []byte) error {
	rows := selection{"rows", "key", "bytea", "value", `key = any ($1)`, []any{rowKeys(keys)}}
	return rewrite(ctx, s, rows, func(_, value []byte) ([]byte, error) { return edit(bytes.Clone(value)), nil })
}

// selection is some rows of a table, which their key column tells apart. Its text is never a client's.
type selection struct {
	table, key, keyType, column, where string
	args                               []any
}

func (r *selection) readSQL() string {
	return fmt.Sprintf(`select %s, %s from baton.%s where %s`, r.key, r.column, r.table, r.where)
}

// swapSQL takes three more arguments: keys, old values and new ones. It waits for no lock, so it cannot deadlock with a trim.
func (r *selection) swapSQL() string {
	n := len(r.args)
	slot := fmt.Sprintf(`array_position($%d::%s[], %s)`, n+1, r.keyType, r.key)
	return fmt.Sprintf(`
		update baton.%[1]s set %[2]s = ($%[6]d::bytea[])[%[4]s]
		where ctid = any (array(select ctid from baton.%[1]s where %[3]s and %[2]s = ($%[5]d::bytea[])[%[4]s] for update skip locked))
		returning baton.make_durable()`, r.table, r.column, r.where, slot, n+2, n+3)
}

// rewrite reads, edits, and writes back where nothing has changed meanwhile, until that is everywhere.
// No lock is held while this node works.
func rewrite[K any](ctx context.Context, s *Store, rows selection, edit func(K, []byte) ([]byte, error)) error {
	for {
		keys, olds, news, err := readEdits(ctx, s, rows, edit)
		if err != nil || len(keys) == 0 {
			return err
		}
		none := func(pgx.CollectableRow) (struct{}, error) { return struct{}{}, nil }
		swapped, err := query(ctx, s, lookUps, none, rows.swapSQL(), append(rows.args, keys, olds, news)...)
		if err != nil || len(swapped) == len(keys) {
			return err
		}
		await(ctx, time.After(rewritePause))
	}
}

// readEdits returns the rows that the edit changes.
func readEdits[K any](ctx context.Context, s *Store, rows selection, edit func(K, []byte) ([]byte, error)) (keys []K, olds, news [][]byte, _ error) {
	type stored struct {
		Key   K
		Value []byte
	}
	found, err := query(ctx, s, lookUps, pgx.RowToStructByPos[stored], rows.readSQL(), rows.args...)
	for _, row := range found {
		edited, err := edit(row.Key, row.Value)
		if err != nil {
			return nil, nil, nil, err
		}
		if !bytes.Equal(edited, row.Value) {
			keys, olds, news = append(keys, row.Key), append(olds, row.Value), append(news, edited)
		}
	}
	return keys, olds, news, err
}
