package embedded

import (
	"errors"
	"fmt"
	"os"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/persistence"
)

const (
	// format rises with any change that an earlier release would misread, Pebble's own format included.
	format       = "1"
	formatMarker = "baton-format"
	restoring    = "restoring" // stands in place of the format until a restore is whole

	// subdirectory is private even when the data directory is a volume whose mode is not ours to set.
	subdirectory = "db"
)

// Open opens the store in a data directory, and makes both if they are missing.
func Open(dir string, log zerolog.Logger) (*Store, error) {
	return openDisk(dir, options(patient(vfs.Default, log), log))
}

// OpenStopped opens the store of a gateway that is not running, only to be read.
func OpenStopped(dir string, log zerolog.Logger) (*Store, error) {
	opts := options(vfs.Default, log)
	opts.ReadOnly = true
	if found, err := atomicfs.ReadMarker(opts.FS, opts.FS.PathJoin(dir, subdirectory), formatMarker); found == "" {
		return nil, errors.Join(fmt.Errorf("%s holds no embedded store", dir), err)
	}
	return openDisk(dir, opts)
}

// OpenMemory opens a store that dies with the process. Check refuses admission once it holds maxBytes.
func OpenMemory(maxBytes int64, log zerolog.Logger) (*Store, error) {
	if maxBytes <= 0 {
		return nil, fmt.Errorf("the size of the memory store must be above zero, not %d", maxBytes)
	}
	opts := options(vfs.NewMem(), log)
	opts.DisableWAL = true
	// Check counts a row once it is flushed, so a small store must not keep much in its memtables.
	opts.MemTableSize = min(max(uint64(maxBytes)/8, mebibyte/4), memTableSize)
	return open(subdirectory, opts, &Store{room: memoryRoom(maxBytes), durably: pebble.NoSync}, checkFormat)
}

func openDisk(dir string, opts *pebble.Options) (*Store, error) {
	path := opts.FS.PathJoin(dir, subdirectory)
	s, err := open(path, opts, &Store{room: diskRoom{opts.FS, path}, durably: pebble.Sync}, checkFormat)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", dir, err)
	}
	return s, nil
}

// open runs admit under the directory's lock, before Pebble reads anything.
func open(path string, opts *pebble.Options, s *Store, admit func(vfs.FS, string) error) (_ *Store, err error) {
	if err = makeDirectory(opts.FS, path); err != nil {
		return nil, err
	}
	if s.lock, err = lockDirectory(opts.FS, path); err != nil {
		return nil, err
	}
	opts.Lock, opts.Experimental.SpanPolicyFunc = s.lock, s.cuts.after
	if err = admit(opts.FS, path); err == nil {
		s.db, err = pebble.Open(path, opts)
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	if err = s.load(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// makeDirectory makes a directory and its parents so that they outlast a loss of power.
func makeDirectory(fs vfs.FS, path string) error {
	parent := fs.PathDir(path)
	if _, err := fs.Stat(path); !errors.Is(err, os.ErrNotExist) || parent == path {
		return err
	}
	if err := makeDirectory(fs, parent); err != nil {
		return err
	}
	if err := fs.MkdirAll(path, 0o700); err != nil {
		return err
	}
	dir, err := fs.OpenDir(parent)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func lockDirectory(fs vfs.FS, path string) (*pebble.Lock, error) {
	lock, err := pebble.LockDirectory(path, fs)
	// A path error is from making the lock file. Any other is from locking it.
	if _, noFile := errors.AsType[*os.PathError](err); err == nil || noFile {
		return lock, err
	}
	return nil, fmt.Errorf("%w: stop the other gateway, or give this one a data_dir of its own (%w)", persistence.ErrInUse, err)
}

// checkFormat leaves a store from a newer release as it was found.
func checkFormat(fs vfs.FS, path string) error {
	return changeMarker(fs, path, func(found string) (string, error) {
		switch found {
		case format, "":
			return format, nil
		case restoring:
			return "", fmt.Errorf("%w; run baton restore again, or remove %s to start with nothing", persistence.ErrHalfRestored, path)
		}
		return "", fmt.Errorf("%w: its format is %s and this release reads %s; run the newer release, or restore a copy from before the upgrade",
			persistence.ErrNewerFormat, found, format)
	})
}

func changeMarker(fs vfs.FS, path string, change func(found string) (string, error)) error {
	marker, found, err := atomicfs.LocateMarker(fs, path, formatMarker)
	if err != nil {
		return err
	}
	defer marker.Close()
	next, err := change(found)
	if err != nil || next == found {
		return err
	}
	return marker.Move(next)
}
