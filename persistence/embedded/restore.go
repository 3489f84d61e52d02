package embedded

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// restoreStep is how much is written at a time.
const restoreStep = 2 * mebibyte

// Restore makes a store from a dump, in a data directory that has none, or only one that was left half restored.
// Until all is on disk the format marker keeps Open out, so there is no need of a write-ahead log.
func Restore(ctx context.Context, dir string, from persistence.Dumper, log zerolog.Logger) error {
	opts := options(vfs.Default, log)
	opts.DisableWAL = true
	path := opts.FS.PathJoin(dir, subdirectory)
	s, err := open(path, opts, &Store{room: diskRoom{opts.FS, path}, durably: pebble.NoSync}, makeWay)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	l := &loader{s.newCommit(new(persistence.Batch), nil)}
	s.rows.reset()
	if err = from.Dump(ctx, l); err == nil {
		err = l.finish()
	}
	if err == nil {
		err = changeMarker(opts.FS, path, func(string) (string, error) { return format, nil })
	}
	return errors.Join(err, s.Close())
}

// makeWay marks the directory, and removes what an earlier try left in it.
func makeWay(fs vfs.FS, path string) error {
	names, err := fs.List(path)
	if err != nil {
		return err
	}
	var files []string
	for _, name := range names {
		if name != "LOCK" && !strings.Contains(name, formatMarker) {
			files = append(files, fs.PathJoin(path, name))
		}
	}
	err = changeMarker(fs, path, func(found string) (string, error) {
		if found != restoring && (found != "" || len(files) > 0) {
			return "", fmt.Errorf("%w; name a new data_dir, or move %s away", persistence.ErrNotEmpty, path)
		}
		return restoring, nil
	})
	for _, file := range files {
		if err == nil {
			err = fs.Remove(file)
		}
	}
	return err
}

// loader is the persistence.Sink that fills a store. It stages as one long commit does, and writes as it goes.
type loader struct{ c *commit }

func (l *loader) step() error {
	if len(l.c.rows.data) < restoreStep {
		return nil
	}
	return l.write()
}

func (l *loader) write() error {
	s := l.c.store
	defer s.rows.reset()
	if err := s.room.check(s.db); err != nil {
		return err
	}
	return s.write(new(view), pebble.NoSync, nil)
}

func (l *loader) finish() error {
	l.c.stageDepths()
	for name, n := range l.c.store.nodes {
		l.c.rows.setNode(name, n, nil)
	}
	if err := l.write(); err != nil {
		return err
	}
	return l.c.store.db.Flush()
}

func (l *loader) Begin(m persistence.Moment) error {
	l.c.rows.setOrigin(m.Origin)
	return nil
}

func (l *loader) Node(lease messages.Lease) error {
	nodes := l.c.store.nodes
	nodes[lease.Node] = node{lease.Epoch, nodes[lease.Node].number}
	return nil
}

func (l *loader) Block(name messages.NodeName, b persistence.Block) error {
	nodes := l.c.store.nodes
	nodes[name] = node{nodes[name].epoch, b.Number}
	l.c.rows.setBlock(name, &b, b.Dropped)
	return l.step()
}

func (l *loader) Message(_ persistence.Shelf, record []byte) error {
	m, err := messages.ReadMessage(record)
	if err != nil {
		return err
	}
	l.c.stageChange(persistence.Change{New: m})
	return l.step()
}

func (l *loader) Notice(n *messages.Notice) error {
	l.c.stageNotices(&persistence.Unit{Notices: []*messages.Notice{n}})
	return l.step()
}

func (l *loader) Stream(s persistence.Stream) error {
	l.c.rows.setStream(s.Account, s.Gone)
	return l.step()
}

func (l *loader) Events(e persistence.EventRun) error {
	r := l.c.rows
	r.set(eventKey(r.key, e.Account, e.Last), append(r.value.instant(e.At), e.Block...))
	return l.step()
}

func (l *loader) Claim(c persistence.Claim) error {
	l.c.stageClaims([]persistence.Claim{c})
	return l.step()
}

func (l *loader) Counter(c persistence.Counter) error {
	l.c.rows.changeCounter(c.Name, counter{}, counter{c.Value, c.KeptUntil})
	return l.step()
}

func (l *loader) Row(row persistence.Row) error {
	l.c.rows.set(rowKey(l.c.rows.key, row.Key), row.Value)
	return l.step()
}
