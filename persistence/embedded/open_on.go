package embedded

import (
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

// OpenOn opens the store in a directory of the given file system, such as one that can lose its unsynced writes.
func OpenOn(fs vfs.FS, dir string, log zerolog.Logger) (*Store, error) {
	return openDisk(dir, options(fs, log))
}
