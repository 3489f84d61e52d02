//go:build unix

package postgres

import (
	"fmt"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/persistence/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func opener(t *testing.T, url string) storetest.Opener {
	return func() (persistence.Store, error) { return Open(t.Context(), url, zerolog.Nop()) }
}

func TestContract(t *testing.T) {
	t.Parallel()
	pgtest.URL(t) // a skip cannot come from inside a property test
	storetest.Run(t, storetest.Backend{Durable: true, New: func(t *testing.T) storetest.Opener { return opener(t, pgtest.URL(t)) }})
}

func TestMembership(t *testing.T) {
	t.Parallel()
	storetest.RunMembership(t, func(t *testing.T) (storetest.Opener, func(time.Duration)) {
		url := pgtest.URL(t)
		return opener(t, url), func(d time.Duration) {
			pgtest.Exec(t, url, fmt.Sprint("update baton.nodes set expires = expires - ", d.Microseconds()))
		}
	})
}
