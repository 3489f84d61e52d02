package embedded

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/baton/baton/persistence"
)

func (c *commit) stageRows() {
	for _, row := range c.Rows(c.outcome.Dropped) {
		if key := rowKey(c.rows.key, row.Key); len(row.Value) == 0 {
			c.rows.delete(key)
		} else {
			c.rows.set(key, row.Value)
		}
	}
}

// Rows implements persistence.Reader.
func (s *Store) Rows(ctx context.Context, span persistence.Span, limit int) (found []persistence.Row, err error) {
	err = s.read(ctx, func(v *view) {
		for key, value := range v.scan(rowKey(nil, span.From), rowKey(nil, span.To)) {
			if len(found) >= limit {
				break
			}
			found = append(found, persistence.Row{Key: persistence.RowKey(key), Value: bytes.Clone(value)})
		}
	})
	return found, err
}

// Values implements persistence.Reader.
func (s *Store) Values(ctx context.Context, keys []persistence.RowKey) ([][]byte, error) {
	values := make([][]byte, len(keys))
	err := s.read(ctx, func(v *view) {
		if v.noneAmong(keys) {
			return
		}
		for _, i := range inOrder(keys, cmp.Compare) {
			if value, found := v.get(rowKey(v.buf, keys[i])); found {
				values[i] = bytes.Clone(value)
			}
		}
	})
	return values, err
}

// noneAmong answers with one seek for a table that has no rows.
func (v *view) noneAmong(keys []persistence.RowKey) bool {
	return len(keys) == 0 || v.occupied(rowKey(nil, slices.Min(keys)), rowKey(nil, slices.Max(keys)).successor()) == nil
}
