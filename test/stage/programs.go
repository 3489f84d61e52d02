package stage

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips a test that lacks a program, unless this is CI, where it fails.
func Missing(t testing.TB, why error, how string) {
	t.Helper()
	giveUp := t.Skipf
	if os.Getenv("CI") == "true" {
		giveUp = t.Fatalf
	}
	giveUp("%v; to get it: %s", why, how)
}

// Program is the path of the first of the names that is installed.
func Program(t testing.TB, how string, names ...string) (path string) {
	t.Helper()
	var err error
	for _, name := range names {
		if path, err = exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, err, how)
	return ""
}

// Scratch is a directory for another program. Unlike t.TempDir, its path is short enough to hold a Unix socket,
// it can be given to another user, and its removal allows for a process that is still dying.
func Scratch(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "baton")
	Check(t, err)
	t.Cleanup(func() { Eventually(t, func() error { return os.RemoveAll(dir) }) })
	return dir
}
