package pause

import (
	"context"
	"testing"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// kept is the table of switches.
type kept struct {
	persistence.Reader
	values map[persistence.RowKey][]byte
}

func (k kept) Rows(context.Context, persistence.Span, int) (rows []persistence.Row, _ error) {
	for key, value := range k.values {
		if len(value) > 0 {
			rows = append(rows, persistence.Row{Key: key, Value: value})
		}
	}
	return rows, nil
}

func TestNewcomersWaitUntilEveryRestoredProviderHasBeenSeenTo(t *testing.T) {
	store, board := kept{values: map[persistence.RowKey][]byte{}}, Board{Changed: func() {}}
	step := func(want string, rows ...persistence.Row) {
		t.Helper()
		for _, row := range rows {
			store.values[row.Key] = row.Value
		}
		positions, _ := Read(t.Context(), store)
		board.Set(positions)
		got := ""
		for _, name := range []string{"a", "b", "x", "y"} {
			if board.Paused(Provider(messages.ProviderName(name)), false) {
				got += name
			}
		}
		if got != want || board.Paused(Lane("a"), false) {
			t.Fatalf("paused: got %q, want %q and no lane", got, want)
		}
	}
	rows, _ := AfterRestore([]messages.ProviderName{"a", "b"})
	step("abxy", rows...)
	step("aby", Provider("x").Row(false, false))
	step("by", Provider("a").Row(false, false))
	step("", Provider("b").Row(false, false))
	step("b", Provider("b").Row(true, false))
}
