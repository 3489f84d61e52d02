package embedded

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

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
	var doubts []int
	var table persistence.RowKey
	var filter *sieve
	for i, key := range keys {
		if filter == nil || !strings.HasPrefix(string(key), string(table)) {
			var err error
			if table, filter = tableOf(key), nil; table != "" {
				if filter, err = s.sieveFor(ctx, table); err != nil {
					return nil, err
				}
			}
		}
		if filter == nil || filter.mayHold(key) {
			doubts = append(doubts, i)
		}
	}
	if len(doubts) == 0 {
		return values, s.use(ctx, func() error { return nil })
	}
	slices.SortFunc(doubts, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	return values, s.read(ctx, func(v *view) {
		for _, i := range doubts {
			if value, found := v.get(rowKey(v.buf, keys[i])); found {
				values[i] = bytes.Clone(value)
			}
		}
	})
}
