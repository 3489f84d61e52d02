//go:build unix

package postgres

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
)

func open(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url, zerolog.Nop())
	succeeds(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func succeeds(t testing.TB, err error) {
	t.Helper()
	fails(t, err, nil)
}

func fails(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func within(t testing.TB, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// operator is a session beside the store's.
type operator struct {
	t    testing.TB
	conn *pgx.Conn
}

func connect(t testing.TB, url string) operator {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	succeeds(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return operator{t, conn}
}

func (o operator) exec(sql string) {
	o.t.Helper()
	_, err := o.conn.Exec(o.t.Context(), sql)
	succeeds(o.t, err)
}

func (o operator) number(sql string) (n int64) {
	o.t.Helper()
	succeeds(o.t, o.conn.QueryRow(o.t.Context(), sql).Scan(&n))
	return n
}

// await polls, since the server announces none of these.
func (o operator) await(condition string) {
	o.t.Helper()
	for ctx := within(o.t, 30*time.Second); o.number("select ("+condition+")::int") == 0; time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			o.t.Fatalf("it never came true that %s", condition)
		}
	}
}

const blockedSessions = `(select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock')`

func (p *pipeline) depth(queue messages.QueueName) int64 {
	p.t.Helper()
	depths, err := p.store.Depths(p.t.Context())
	succeeds(p.t, err)
	return depths[queue]
}
