//go:build unix

// Package pgtest gives tests a real PostgreSQL, and ways to make it fail.
//
// It uses the server at BATON_TEST_POSTGRES, a URL whose role may create databases, or else starts one from
// the installed programs. With neither, a test is skipped; when CI is true, it fails.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const patience = time.Minute

// shared lasts as long as the test binary. Its data need not survive a loss of power.
var shared = sync.OnceValues(func() (*cluster, error) { return newCluster("fsync=off", "max_connections=300") })

// URL returns the address of a new, empty database, which is dropped when the test ends.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("BATON_TEST_POSTGRES")
	if server == "" {
		needPrograms(t, "install it (on Debian: apt-get install postgresql), or set BATON_TEST_POSTGRES to a postgres:// URL")
		c, err := shared()
		check(t, err)
		server = c.url()
	}
	address := parse(t, server)
	name := "baton_test_" + strings.ToLower(rand.Text())
	Exec(t, server, "create database "+name)
	t.Cleanup(func() { Exec(t, server, "drop database "+name+" with (force)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs statements on a connection of their own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	check(t, err)
}

func parse(t testing.TB, address string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme == "" {
		t.Fatal("pgtest: the server's address is not a postgres:// URL")
	}
	return parsed
}

func needPrograms(t testing.TB, remedy string) {
	t.Helper()
	if programs() == "" {
		skip(t, "PostgreSQL's initdb and pg_ctl were not found: "+remedy)
	}
}

var announced sync.Once

func skip(t testing.TB, why string) {
	t.Helper()
	if ci, _ := strconv.ParseBool(os.Getenv("CI")); ci {
		t.Fatal("in CI this test may not be skipped. " + why)
	}
	announced.Do(func() {
		// Without -v, go test hides all that a passing package prints, but not what goes to the terminal.
		if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
			defer terminal.Close()
			fmt.Fprintf(terminal, "SKIP %s, and any other test in its package that needs PostgreSQL. %s\n", t.Name(), why)
		}
	})
	t.Skip(why)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
