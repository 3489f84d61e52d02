package app

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/backup"
	"github.com/baton/baton/persistence/embedded"
	"github.com/baton/baton/persistence/postgres"
)

// Restored is what a restore did.
type Restored struct {
	backup.Summary
	Paused []messages.ProviderName `json:"paused_providers"`
}

// Restore fills the configured store, which no gateway may have used, from a backup. It leaves the providers paused,
// since the old gateway may have gone on to send what the backup holds.
func Restore(ctx context.Context, c config.Config, from io.Reader, log zerolog.Logger) (Restored, error) {
	c = c.WithDefaults()
	paused := providerNames(&c)
	if c.Store == config.Memory {
		return Restored{}, errors.New("store: memory ends with the process, so it cannot be restored into; use embedded or PostgreSQL")
	} else if len(paused) == 0 {
		return Restored{}, errors.New("the configuration names no provider, so none could be paused")
	}
	file, err := backup.Open(from)
	if err != nil {
		return Restored{}, err
	}
	r := backup.Restoration{From: file, At: messages.At(time.Now()), Node: actors.DefaultNode}
	r.Puts, r.Replaced = pause.AfterRestore(paused)
	err = restoreStore(ctx, &c, r, log)
	return Restored{file.Summary(), paused}, err
}

// providerNames includes those that an embedding program brings, which only the routes name.
func providerNames(c *config.Config) (names []messages.ProviderName) {
	for _, p := range c.Providers {
		names = append(names, p.Name)
	}
	for _, r := range c.Routes {
		names = append(names, r.Providers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func restoreStore(ctx context.Context, c *config.Config, from persistence.Dumper, log zerolog.Logger) error {
	if !c.Store.Postgres() {
		return embedded.Restore(ctx, c.DataDir, from, log)
	}
	store, err := postgres.Open(ctx, string(c.Store), log)
	if err != nil {
		return err
	}
	return errors.Join(store.Restore(ctx, from), store.Close())
}

// BackupStopped writes a backup of the embedded store in a data directory that no gateway is using.
func BackupStopped(ctx context.Context, dataDir string, to io.Writer, log zerolog.Logger) error {
	store, err := embedded.OpenStopped(dataDir, log)
	if errors.Is(err, persistence.ErrInUse) {
		return errors.New(dataDir + " is in use; stop the gateway, or back it up through its admin listener")
	} else if err != nil {
		return err
	}
	return errors.Join(backup.Write(ctx, to, store), store.Close())
}
