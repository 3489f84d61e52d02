package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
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

// claimIdentity reads the node's name from data_dir, or makes one. With the same name a restart resumes
// at once, without waiting for its old lease to run out; the lock shows that the old process is gone.
func (a *App) claimIdentity() (messages.NodeName, error) {
	dir := a.config.DataDir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "node.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return "", err
	} else if !locked {
		return "", fmt.Errorf("%s is in use by another process; give each node a data_dir of its own", dir)
	}
	a.closers = append(a.closers, lock.Unlock)

	file := filepath.Join(dir, "node")
	stored, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if name := strings.TrimSpace(string(stored)); strings.ContainsAny(name, "/,") {
		return "", fmt.Errorf("the name in %s must hold no slash or comma", file)
	} else if name != "" {
		return messages.NodeName(name), nil
	}
	host, _ := os.Hostname() // only to help the operator tell nodes apart
	name := host + "-" + strings.ToLower(rand.Text()[:8])
	return messages.NodeName(name), os.WriteFile(file, []byte(name+"\n"), 0o600)
}

func backupOf(store persistence.Store) func(context.Context, io.Writer) error {
	dumper, can := store.(persistence.Dumper)
	if !can {
		return nil
	}
	return func(ctx context.Context, to io.Writer) error { return backup.Write(ctx, to, dumper) }
}
