package postgres

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/persistence"
)

// addRows writes even the rows that it then removes, so that all are locked in one order.
func (a *arguments) addRows(rows []persistence.Row) {
	for _, row := range rows {
		a.rowKeys.add([]byte(row.Key))
		a.rowValues.add(row.Value)
		if len(row.Value) == 0 {
			a.removedKeys.add([]byte(row.Key))
		}
	}
}

// Rows implements persistence.Reader.
func (s *Store) Rows(ctx context.Context, span persistence.Span, limit int) ([]persistence.Row, error) {
	return query(ctx, s, lookUps, readRow,
		`select key, value from baton.rows where key >= $1 and key < $2 order by key limit $3`, []byte(span.From), []byte(span.To), max(limit, 0))
}

// Values implements persistence.Reader.
func (s *Store) Values(ctx context.Context, keys []persistence.RowKey) ([][]byte, error) {
	found, err := query(ctx, s, lookUps, readRow, `select key, value from baton.rows where key = any ($1)`, rowKeys(keys))
	if err != nil {
		return nil, err
	}
	values := make(map[persistence.RowKey][]byte, len(found))
	for _, row := range found {
		values[row.Key] = row.Value
	}
	return each(keys, func(key persistence.RowKey) []byte { return values[key] }), nil
}

func readRow(row pgx.CollectableRow) (persistence.Row, error) {
	values := row.RawValues()
	return persistence.Row{Key: persistence.RowKey(values[0]), Value: bytes.Clone(values[1])}, nil
}

func rowKeys(keys []persistence.RowKey) [][]byte {
	return each(keys, func(key persistence.RowKey) []byte { return []byte(key) })
}
