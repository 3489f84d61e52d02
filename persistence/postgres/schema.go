package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/baton/baton/persistence"
)

// schemaVersion is the number of the last migration. One that has been released is never edited:
// docs/postgres.md says how the schema changes.
const schemaVersion = 4

//go:embed migrations/*.sql
var migrations embed.FS

const migrationLock = 0x6261746f6e // "baton"

// The timeouts free the locks of a node that freezes while it migrates, and keep a migration
// that waits for a table from stopping the commits that queue behind it.
// IF NOT EXISTS would need the right to create a schema even when it is there, and can still lose a race.
const beforeMigrating = `
	set idle_session_timeout = '10s'; set idle_in_transaction_session_timeout = '10s'; set lock_timeout = '2s';
	do $$ begin
		if to_regnamespace('baton') is null then create schema baton; end if;
	exception when duplicate_schema or unique_violation then null;
	end $$`

// schema is what a database says of itself. It is zero before the first migration.
type schema struct{ version, compatibleFrom int64 }

// prepare makes sure that the schema suits this release.
func (s *Store) prepare(ctx context.Context) error {
	if s.ready.Load() {
		return nil
	}
	select {
	case s.preparing <- struct{}{}:
		defer func() { <-s.preparing }()
	case <-ctx.Done():
		return fmt.Errorf("waiting for PostgreSQL: %w", ctx.Err())
	}
	for !s.ready.Load() {
		switch found, err := s.inspect(ctx); {
		case err != nil:
			return err
		case found.compatibleFrom > schemaVersion:
			return fmt.Errorf("%w: its schema is at version %d and needs a release that knows version %d; this one knows %d",
				persistence.ErrNewerFormat, found.version, found.compatibleFrom, schemaVersion)
		case found.version >= schemaVersion:
			s.ready.Store(true)
		default:
			if err := s.migrate(ctx); err != nil {
				return fmt.Errorf("migrate the PostgreSQL schema: %w", err)
			}
		}
	}
	return nil
}

func (s *Store) inspect(ctx context.Context) (found schema, err error) {
	err = s.borrow(ctx, scans, func(conn *pgx.Conn) error {
		var made, flushes bool
		err := conn.QueryRow(ctx, `select to_regclass('baton.format') is not null, current_setting('fsync')::boolean`).Scan(&made, &flushes)
		if err != nil || !made {
			return err
		}
		if !flushes {
			s.log.Warn().Msg("PostgreSQL runs with fsync off: a loss of power can lose acknowledged messages")
		}
		return conn.QueryRow(ctx, `select (select max(version_id) from baton.migrations), compatible_from from baton.format`).
			Scan(&found.version, &found.compatibleFrom)
	})
	return found, err
}

func (s *Store) migrate(ctx context.Context) error {
	// goose unlocks without a deadline, so the socket has to end with ctx.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config := s.config.Copy()
	config.DialFunc = dialWithin(ctx, config.DialFunc)
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, beforeMigrating)
		return err
	}))
	defer db.Close()

	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName("baton.migrations"), goose.WithSessionLocker(locker), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	// Unlike Up, UpTo takes the lock before it makes the table of versions.
	applied, err := provider.UpTo(ctx, schemaVersion)
	if len(applied) > 0 {
		s.log.Info().Int("version", schemaVersion).Msg("migrated the database's schema")
	}
	return err
}
