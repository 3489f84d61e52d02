//go:build unix

package pgtest

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachDatabaseIsNewAndGoesWithItsTest(t *testing.T) {
	var url string
	for range 2 {
		t.Run("", func(t *testing.T) {
			url = URL(t)
			Exec(t, url, "create table mine ()")
		})
	}
	if url == "" {
		t.SkipNow()
	}
	if _, err := pgx.Connect(t.Context(), url); err == nil {
		t.Error("the database is still there")
	}
}

func TestAFrozenServerGoesWithItsTest(t *testing.T) {
	var c *cluster
	t.Run("", func(t *testing.T) {
		server := NewServer(t, "fsync=off")
		server.Freeze()
		c = server.cluster
	})
	if c == nil {
		t.SkipNow()
	}
	if _, err := os.Stat(c.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("its folder: %v", err)
	}
	if conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(c.port)); err == nil {
		conn.Close()
		t.Error("it still listens")
	}
}

func TestTheProxyDeliversACommitAndNotItsAnswer(t *testing.T) {
	url := URL(t)
	proxy := NewProxy(t, url)
	Exec(t, proxy.URL(), "create table seen ()")
	dropped := proxy.DropAfterCommit()
	Exec(t, proxy.URL(), "select 'not a commit'")

	conn, err := pgx.Connect(t.Context(), proxy.URL())
	check(t, err)
	defer conn.Close(context.Background())
	_, err = conn.Prepare(t.Context(), "baton_commit", "insert into seen default values")
	check(t, err)
	if _, err = conn.Exec(t.Context(), "baton_commit"); err == nil {
		t.Fatal("the commit was answered")
	}
	<-dropped
	Exec(t, url, "set statement_timeout = '20s'; do $$ begin while not exists (select from seen) loop perform pg_sleep(0.01); end loop; end $$")
	select {
	case <-conn.PgConn().CleanupDone():
	case <-time.After(patience):
		t.Error("the connection was left open")
	}
}
