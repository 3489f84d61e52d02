package app

import (
	"context"
	"fmt"
	"io"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/backup"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
)

func (a *App) openStore() (store persistence.Store, err error) {
	c, key := &a.config, "store"
	switch {
	case a.options.Store != nil:
		return a.options.Store, nil
	case c.Store.Postgres():
		store, err = postgres.Open(context.Background(), string(c.Store), a.options.Log)
	case c.Store == config.Memory:
		store, err = embedded.OpenMemory(int64(c.Limits.Memory), a.options.Log)
	default:
		key = "data_dir"
		store, err = embedded.Open(c.DataDir, a.options.Log)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	a.closers = append(a.closers, store.Close)
	return store, nil
}

func backupOf(store persistence.Store) func(context.Context, io.Writer) error {
	dumper, can := store.(persistence.Dumper)
	if !can {
		return nil
	}
	return func(ctx context.Context, to io.Writer) error { return backup.Write(ctx, to, dumper) }
}
