package embedded

import (
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

const memTableSize = 16 * mebibyte

func options(fs vfs.FS, log zerolog.Logger) *pebble.Options {
	comparer := *pebble.DefaultComparer
	comparer.Name, comparer.Split = "baton.1", split
	opts := &pebble.Options{
		FS:                 fs,
		Logger:             newLogger(log),
		Comparer:           &comparer,
		FormatMajorVersion: pebble.FormatValueSeparation,

		// Pebble charges its memtables to the cache, so the cache's size bounds both.
		CacheSize:                   4 * memTableSize,
		MemTableSize:                memTableSize,
		MemTableStopWritesThreshold: 3,

		L0CompactionThreshold: 4,
		L0StopWritesThreshold: 40,

		// A quiet store gives back the space of what was trimmed, though its memtable never fills.
		FlushDelayDeleteRange: 10 * time.Minute,
	}
	// Both would rewrite the head of a queue again and again, for readers that the marks already serve.
	opts.Experimental.ReadSamplingMultiplier = -1
	opts.Experimental.TombstoneDenseCompactionThreshold = -1
	opts.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	opts.Levels[0].BlockSize = 16 << 10
	return opts
}

// logger passes on what Pebble has to say.
type logger struct{ all, sampled zerolog.Logger }

// Errors are sampled because Pebble retries a failed flush without a pause.
func newLogger(log zerolog.Logger) logger {
	log = log.With().Str("component", "pebble").Logger()
	return logger{log, log.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Second})}
}

func (l logger) Infof(format string, args ...any)  { l.all.Debug().Msgf(format, args...) }
func (l logger) Errorf(format string, args ...any) { l.sampled.Error().Msgf(format, args...) }

// Fatalf must not return. After a failed fsync nobody knows what the disk holds, until a restart reads it.
func (l logger) Fatalf(format string, args ...any) {
	l.all.WithLevel(zerolog.FatalLevel).Msgf(format, args...)
	os.Exit(1)
}
