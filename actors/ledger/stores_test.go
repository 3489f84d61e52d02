//go:build unix

package ledger_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// backend is a real store, and a way to its blocks that goes around it.
type backend interface {
	persistence.Store
	edit(node messages.NodeName, remove []uint64, put ...persistence.Block)
}

// eachBackend gives the test a way to make empty stores, one at a time.
func eachBackend(t *testing.T, test func(t *testing.T, fresh func(*testing.T) backend)) {
	t.Run("embedded", func(t *testing.T) { test(t, newOnDisk) })
	t.Run("postgres", func(t *testing.T) {
		url := pgtest.URL(t)
		store := must(postgres.Open(t.Context(), url, zerolog.Nop()))
		defer store.Close()
		test(t, func(t *testing.T) backend {
			pgtest.Exec(t, url, "delete from baton.ledger; delete from baton.nodes; delete from baton.rows")
			return onServer{store, t, url}
		})
	})
}

type onDisk struct {
	persistence.Store
	dir string
}

func newOnDisk(t *testing.T) backend {
	s := &onDisk{dir: t.TempDir()}
	s.Store = must(embedded.Open(s.dir, zerolog.Nop()))
	t.Cleanup(func() { check(s.Close()) })
	return s
}

func (s *onDisk) raw(change func(*pebble.DB)) {
	check(s.Close())
	comparer := *pebble.DefaultComparer
	comparer.Name = "baton.1"
	db := must(pebble.Open(filepath.Join(s.dir, "db"), &pebble.Options{Comparer: &comparer, Logger: quiet{pebble.DefaultLogger}}))
	change(db)
	check(db.Close())
	s.Store = must(embedded.Open(s.dir, zerolog.Nop()))
}

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

func blockKey(node messages.NodeName, number uint64) []byte {
	return binary.BigEndian.AppendUint64(persistence.AppendText([]byte{'c'}, node), number)
}

func (s *onDisk) edit(node messages.NodeName, remove []uint64, put ...persistence.Block) {
	s.raw(func(db *pebble.DB) {
		for _, number := range remove {
			check(db.Delete(blockKey(node, number), pebble.NoSync))
		}
		for _, b := range put {
			value := append(append(binary.BigEndian.AppendUint64(nil, uint64(b.At)^1<<63), b.Hash[:]...), byte(len(b.Dropped)))
			for _, unit := range b.Dropped {
				value = append(value, byte(unit))
			}
			check(db.Set(blockKey(node, b.Number), append(value, b.Entries...), pebble.NoSync))
		}
	})
}

type onServer struct {
	persistence.Store
	t   *testing.T
	url string
}

func (s onServer) edit(node messages.NodeName, remove []uint64, put ...persistence.Block) {
	var sql string
	for _, number := range remove {
		sql += fmt.Sprintf("delete from baton.ledger where node = '%s' and number = %d;", node, number)
	}
	for _, b := range put {
		sql += fmt.Sprintf(`update baton.ledger set at = %d, hash = '\x%x', entries = '\x%x', dropped = array%s::bigint[] where node = '%s' and number = %d;`,
			b.At, b.Hash[:], b.Entries, strings.ReplaceAll(fmt.Sprint(b.Dropped), " ", ","), node, b.Number)
	}
	pgtest.Exec(s.t, s.url, sql)
}
