package app

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/baton/baton/messages"
)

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
