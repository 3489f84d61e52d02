//go:build unix

package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

func TestSchemaVersionIsTheLastMigration(t *testing.T) {
	files, err := migrations.ReadDir("migrations")
	succeeds(t, err)
	equal(t, "migrations", len(files), schemaVersion)
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var nodes errgroup.Group
	for i := range 4 {
		nodes.Go(func() error {
			s, err := Open(t.Context(), url, zerolog.Nop())
			if err != nil {
				return err
			}
			defer s.Close()
			_, _, err = s.Acquire(t.Context(), messages.NodeName(fmt.Sprint("node", i)))
			return err
		})
	}
	succeeds(t, nodes.Wait())
	equal(t, "migrations applied", connect(t, url).number(`select count(*) from baton.migrations where version_id > 0`), schemaVersion)
}

func TestANewerSchemaOpensWhileItIsCompatible(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	running := newPipeline(t, url, "running")
	running.turn(1)
	o := connect(t, url)
	o.exec(fmt.Sprintf(`
		insert into baton.migrations (version_id, is_applied) values (%d, true);
		update baton.format set compatible_from = %d;
		alter table baton.messages add later bigint`, schemaVersion+1, schemaVersion))
	running.turn(1)
	newPipeline(t, url, "rolled back").turn(1)

	o.exec(`update baton.format set compatible_from = compatible_from + 1; drop procedure baton.commit_v1`)
	_, err := Open(t.Context(), url, zerolog.Nop())
	fails(t, err, persistence.ErrNewerFormat)
	batch := running.next(1)
	if _, err = running.store.Commit(t.Context(), batch); err == nil {
		t.Fatal("a commit went through without its procedure")
	}
	_, err = running.store.Commit(t.Context(), batch)
	fails(t, err, persistence.ErrNewerFormat)
}

func TestARoleThatOnlyOwnsTheSchemaIsEnough(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, "fsync=off", "default_transaction_isolation=serializable")
	pgtest.Exec(t, server.URL(), `create role gateway login password 'secret'; create schema baton authorization gateway`)
	_, address, _ := strings.Cut(server.URL(), "@")
	p := newPipeline(t, "postgres://gateway:secret@"+address, "node")
	p.allWork(p.next(1))
	succeeds(t, p.store.vacuum(t.Context()))

	var log strings.Builder
	s, err := Open(t.Context(), "postgres://gateway:hunter2@"+address, zerolog.New(&log))
	succeeds(t, err)
	defer s.Close()
	_, _, err = s.Acquire(t.Context(), "node")
	for _, text := range []string{log.String(), fmt.Sprint(err)} {
		if !strings.Contains(text, "password authentication failed") || strings.Contains(text, "hunter2") {
			t.Errorf("a wrong password is reported as %q", text)
		}
	}
}

func TestOldServersAreRefused(t *testing.T) {
	for version, want := range map[string]error{
		"9.6.24": errOldServer, "14.13 (Debian 14.13-1)": errOldServer, "": errOldServer,
		"15.0": nil, "18beta1": nil, "17.2 (Ubuntu 17.2-1)": nil,
	} {
		fails(t, checkServer(version), want)
	}
}

func TestAMalformedURLIsRefusedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"host=db password=hunter2":                          "not of the form",
		"mysql://baton:hunter2@db/baton":                    "not of the form",
		"postgres://baton:x@hunter2@db/baton":               "percent-encoded",
		"postgres://baton:12/hunter2@db/baton":              "percent-encoded",
		"postgres://baton:hunter2%zz@db/baton":              "percent-encoded",
		"postgres://db?password=hunter2@x":                  "percent-encoded",
		"postgres://db/baton?password=x&hunter2":            "percent-encoded",
		"postgres://baton:hunter2/baton":                    "invalid port",
		"postgres://baton:hunter2@db/baton?sslmode=maybe":   "sslmode",
		"postgres://db/b?password=hunter2&pool_max_conns=0": "pool_max_conns",
	} {
		_, err := parseURL(url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a word of %q", url, err, want)
		}
	}
	config, err := parseURL("postgresql://baton:a%40%2Fb@one:5432,two:5433/baton?target_session_attrs=read-write&pool_max_conns=9")
	succeeds(t, err)
	equal(t, "password", config.ConnConfig.Password, "a@/b")
	equal(t, "connections for look-ups", config.MaxConns, 9)
}
