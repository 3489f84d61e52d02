//go:build unix

package postgres

import (
	"testing"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/persistence/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var backend = storetest.Backend{Durable: true, New: func(t *testing.T) storetest.Opener {
	url := pgtest.URL(t)
	return func() (persistence.Store, error) { return Open(t.Context(), url, zerolog.Nop()) }
}}

func TestContract(t *testing.T) { storetest.Run(t, backend) }
