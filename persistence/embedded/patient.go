package embedded

import (
	"errors"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

const fullDiskPause = 100 * time.Millisecond

// patientFS waits for room on a full disk, where Pebble would end the process. Unlike an fsync, a write is safe to repeat.
// Tables do not wait: Pebble tries those again by itself, and a half-written one holds room that the log could use.
type patientFS struct {
	vfs.FS
	log zerolog.Logger
}

func patient(fs vfs.FS, log zerolog.Logger) vfs.FS {
	return patientFS{fs, log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})}
}

func (fs patientFS) Unwrap() vfs.FS { return fs.FS }

func (fs patientFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if filepath.Ext(name) != ".sst" {
		return fs.open(func() (vfs.File, error) { return fs.FS.Create(name, category) })
	}
	if usage, err := fs.GetDiskUsage(fs.PathDir(name)); err == nil && usage.AvailBytes < memTableSize {
		time.Sleep(fullDiskPause) // Pebble's retries have no pause of their own
	}
	return fs.FS.Create(name, category)
}

func (fs patientFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.open(func() (vfs.File, error) { return fs.FS.ReuseForWrite(old, name, category) })
}

func (fs patientFS) open(try func() (vfs.File, error)) (vfs.File, error) {
	for {
		file, err := try()
		if err == nil {
			return patientFile{file, fs}, nil
		}
		if !fs.waited(err) {
			return nil, err
		}
	}
}

// waited pauses if the error is a lack of room.
func (fs patientFS) waited(err error) bool {
	if !errors.Is(err, syscall.ENOSPC) {
		return false
	}
	fs.log.Error().Err(err).Msg("the disk is full: nothing can be stored until there is room")
	time.Sleep(fullDiskPause)
	return true
}

type patientFile struct {
	vfs.File
	fs patientFS
}

func (f patientFile) Write(p []byte) (written int, _ error) {
	for {
		n, err := f.File.Write(p[written:])
		if written += n; !f.fs.waited(err) {
			return written, err
		}
	}
}
