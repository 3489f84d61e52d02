package embedded

import (
	"context"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/baton/baton/persistence"
)

// room is what the store has to fit in.
type room interface {
	check(*pebble.DB) error

	// reclaim hurries back the space of deleted rows. Pebble does so at its own pace, which is slow once admission stops.
	reclaim(context.Context, *pebble.DB) error
}

// Check implements persistence.Store.
func (s *Store) Check(ctx context.Context) error {
	return s.use(ctx, func() error { return s.room.check(s.db) })
}

const mebibyte = 1 << 20

// The reserve is a twentieth of the volume, within these bounds. It is for compactions, and for finishing what is held.
const (
	minReserve = 128 * mebibyte
	maxReserve = 2048 * mebibyte
)

type diskRoom struct {
	fs   vfs.FS
	path string
}

func (d diskRoom) check(*pebble.DB) error {
	usage, err := d.fs.GetDiskUsage(d.path)
	if err != nil {
		return fmt.Errorf("free space of %s: %w", d.path, err)
	}
	if reserve := min(max(usage.TotalBytes/20, minReserve), maxReserve); usage.AvailBytes < reserve {
		return fmt.Errorf("%w: the disk of %s has %d MiB free and needs %d; free some, or shorten the retention",
			persistence.ErrFull, d.path, usage.AvailBytes/mebibyte, reserve/mebibyte)
	}
	return nil
}

// A flush lets Pebble drop the files that a range delete covers. Compacting everything would need the room that is lacking.
func (diskRoom) reclaim(_ context.Context, db *pebble.DB) error {
	_, err := db.AsyncFlush()
	return err
}

// memoryRoom caps the compressed tables. The memtables and the cache have a fixed size, and come on top.
type memoryRoom uint64

func (most memoryRoom) check(db *pebble.DB) error {
	if used := db.Metrics().Table.Local.LiveSize; used > uint64(most) {
		return fmt.Errorf("%w: the memory store holds %d bytes and may hold %d; shorten the retention, or use a store on disk",
			persistence.ErrFull, used, most)
	}
	return nil
}

// One pass goes only as deep as the tables lay when it began. Pebble's own compactions may take rows
// deeper meanwhile, out of reach of their tombstones, so it goes on until all are in the last level.
func (memoryRoom) reclaim(ctx context.Context, db *pebble.DB) error {
	hasTables := func(level pebble.LevelMetrics) bool { return level.TablesCount > 0 }
	for range maxPasses {
		if err := db.Compact(ctx, []byte{0}, endOfTables.key(nil), false); err != nil {
			return err
		}
		if levels := db.Metrics().Levels; !slices.ContainsFunc(levels[:len(levels)-1], hasTables) {
			break
		}
	}
	return nil
}

// maxPasses ends the chase when commits keep adding tables.
const maxPasses = 3
