package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/baton/baton/persistence"
)

func onDisk(t *testing.T, dir string) *writer {
	t.Helper()
	s, err := Open(dir, zerolog.Nop())
	return newWriter(t, s, err)
}

func TestDirectoriesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "var", "data")
	onDisk(t, dir)
	for _, path := range []string{filepath.Dir(dir), dir, filepath.Join(dir, subdirectory)} {
		info, err := os.Stat(path)
		succeeds(t, err)
		if mode := info.Mode().Perm(); mode != 0o700 {
			t.Errorf("%s has mode %o", path, mode)
		}
	}
}

func TestSecondProcessIsRefused(t *testing.T) {
	if dir := os.Getenv(childVariable); dir != "" {
		_, err := Open(dir, zerolog.Nop())
		fmt.Println("in use:", errors.Is(err, persistence.ErrInUse), err)
		return
	}
	dir := t.TempDir()
	w := onDisk(t, dir)
	if _, err := Open(dir, zerolog.Nop()); !errors.Is(err, persistence.ErrInUse) {
		t.Errorf("the same process got %v", err)
	}
	out, _ := inChild(t, dir)
	for _, want := range []string{"in use: true", dir, "stop the other gateway"} {
		if !strings.Contains(out, want) {
			t.Errorf("the second process said %q, without %q", out, want)
		}
	}
	w.commit(fullUnit(0))
}

func TestOtherFailuresAreNotTakenForASecondProcess(t *testing.T) {
	dir := t.TempDir()
	succeeds(t, os.MkdirAll(filepath.Join(dir, subdirectory, "LOCK"), 0o700))
	file := filepath.Join(dir, "file")
	succeeds(t, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{dir, file} {
		if _, err := Open(path, zerolog.Nop()); err == nil || errors.Is(err, persistence.ErrInUse) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v", err)
		}
	}
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	w := onDisk(t, dir)
	w.commit(fullUnit(0))
	succeeds(t, w.Close())
	marker := filepath.Join(dir, subdirectory, "marker.baton-format.000001.")
	succeeds(t, os.Rename(marker+"1", marker+"2"))
	files := func() []string {
		names, err := filepath.Glob(filepath.Join(dir, subdirectory, "*"))
		succeeds(t, err)
		return names
	}
	before := files()

	_, err := Open(dir, zerolog.Nop())
	if !errors.Is(err, persistence.ErrNewerFormat) || !strings.Contains(err.Error(), "run the newer release") {
		t.Errorf("got %v", err)
	}
	if after := files(); !slices.Equal(before, after) {
		t.Errorf("the files were %v and are %v", before, after)
	}
	succeeds(t, os.Rename(marker+"2", marker+"1"))
	onDisk(t, dir).holds(1)
}

func TestMemoryStoreNeedsASize(t *testing.T) {
	if _, err := OpenMemory(0, zerolog.Nop()); err == nil {
		t.Error("a size of 0 was taken")
	}
}

func TestClosedStoreFailsWithoutPanic(t *testing.T) {
	w := onDisk(t, t.TempDir())
	succeeds(t, w.Close())
	_, commitErr := w.Commit(t.Context(), w.next())
	_, readErr := w.Overdue(t.Context(), now(), 1)
	for _, err := range []error{commitErr, readErr, w.Check(t.Context()), w.Trim(t.Context(), trimAll())} {
		if !errors.Is(err, errClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestPebbleLogsAtDebugAndItsErrorsDoNotFlood(t *testing.T) {
	var out bytes.Buffer
	log := newLogger(zerolog.New(&out))
	log.Infof("replayed %d", 1)
	for range 1000 {
		log.Errorf("flush: %s", "no space")
	}
	want := `{"level":"debug","component":"pebble","message":"replayed 1"}` + "\n" +
		`{"level":"error","component":"pebble","message":"flush: no space"}` + "\n"
	if got := out.String(); !strings.HasPrefix(got, want) || strings.Count(got, "\n") > 100 {
		t.Errorf("got %s", got)
	}
}
