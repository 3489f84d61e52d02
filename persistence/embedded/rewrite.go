package embedded

import (
	"bytes"
	"context"
	"math"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func (s *Store) rewrite(ctx context.Context, stage func(*view, *rows)) error {
	return s.update(ctx, s.durably, func(v *view) (func(), error) {
		stage(v, &s.rows)
		return nil, nil
	})
}

// RewriteArchived implements persistence.Rewriter.
func (s *Store) RewriteArchived(ctx context.Context, ids []messages.SourceID, edit func(*messages.Message)) error {
	return s.rewrite(ctx, func(v *view, r *rows) {
		found := make([]*messages.Message, len(ids))
		v.archived(ids, inOrder(ids, messages.SourceID.Compare), found)
		for _, m := range found {
			if m != nil && v.err == nil {
				edit(m)
				r.set(archiveKey(r.key, shelfTime(m), m.ID), m.AppendRecord(r.value))
			}
		}
	})
}

// RewriteEvents implements persistence.Rewriter.
func (s *Store) RewriteEvents(ctx context.Context, account messages.AccountName, first, last messages.Cursor, edit func(*messages.Event)) error {
	return s.rewrite(ctx, func(v *view, r *rows) {
		for key, value := range v.scan(eventKey(nil, account, first), eventKey(nil, account, math.MaxUint64)) {
			end, f := messages.Cursor(v.suffix(key, 8).uint()), v.fields(value)
			at := f.instant()
			block, err := persistence.EditEvents(f.rest, end, first, last, edit)
			if v.fail(err); !bytes.Equal(block, f.rest) {
				r.set(eventKey(r.key, account, end), append(r.value.instant(at), block...))
			}
			if end >= last {
				break
			}
		}
	})
}

// RewriteRows implements persistence.Rewriter.
func (s *Store) RewriteRows(ctx context.Context, keys []persistence.RowKey, edit func([]byte) []byte) error {
	return s.rewrite(ctx, func(v *view, r *rows) {
		for _, key := range keys {
			if value, found := v.get(rowKey(v.buf, key)); found {
				r.set(rowKey(r.key, key), edit(bytes.Clone(value)))
			}
		}
	})
}
