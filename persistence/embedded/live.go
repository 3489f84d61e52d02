package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// indexed is where the indexes hold a message.
type indexed struct {
	place    messages.Place
	deadline messages.Instant
	carrier  []messages.CarrierKey // sorted, each once
}

func indexesOf(m *messages.Message) indexed {
	if m == nil || m.Final() {
		return indexed{}
	}
	keys := m.CarrierKeys()
	slices.SortFunc(keys, compareCarrierKeys)
	return indexed{m.Place, m.Deadline, slices.Compact(keys)}
}

// compareCarrierKeys gives the order of the index, for keys of one provider.
func compareCarrierKeys(a, b messages.CarrierKey) int {
	if a.Provider != b.Provider {
		return cmp.Compare(a.Provider, b.Provider)
	}
	return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

// stageChange writes the message, and only those rows of the indexes that differ.
func (c *commit) stageChange(change persistence.Change) {
	r, m := c.rows, change.New
	if m.Final() {
		r.set(archiveKey(r.key, shelfTime(m), m.ID), m.AppendRecord(r.value))
		if change.Old != nil {
			r.delete(liveKey(r.key, m.ID))
		}
	} else {
		r.set(liveKey(r.key, m.ID), m.AppendRecord(r.value.varint(uint64(m.Version))))
	}
	was, is := indexesOf(change.Old), indexesOf(m)
	c.stagePlace(m.ID, was.place, is.place)
	c.stageDeadline(m.ID, was.deadline, is.deadline)
	c.stageCarrierKeys(m.ID, was.carrier, is.carrier)
}

func (c *commit) stagePlace(id messages.SourceID, was, is messages.Place) {
	if was != is && was.Queue != "" {
		c.dequeue(queueTable, was.Queue, messages.Position{Due: was.Due, ID: id})
	}
	if was != is && is.Queue != "" {
		c.enqueue(queueTable, is.Queue, messages.Position{Due: is.Due, ID: id}, nil)
	}
}

func (c *commit) stageDeadline(id messages.SourceID, was, is messages.Instant) {
	if was != is && was != 0 {
		c.rows.cancel(deadlineKey(c.rows.key, messages.Position{Due: was, ID: id}))
	}
	if was != is && is != 0 {
		at := messages.Position{Due: is, ID: id}
		c.rows.set(deadlineKey(c.rows.key, at), nil)
		c.firstDeadline = earlier(c.firstDeadline, at)
	}
}

func (c *commit) stageCarrierKeys(id messages.SourceID, was, is []messages.CarrierKey) {
	for _, k := range was {
		if _, stays := slices.BinarySearchFunc(is, k, compareCarrierKeys); !stays {
			c.rows.cancel(carrierPrefix(c.rows.key, k).id(id))
		}
	}
	for _, k := range is {
		if _, there := slices.BinarySearchFunc(was, k, compareCarrierKeys); !there {
			c.rows.set(carrierPrefix(c.rows.key, k).id(id), nil)
		}
	}
}

// Messages implements persistence.Reader.
func (s *Store) Messages(ctx context.Context, ids []messages.SourceID) (found []*messages.Message, err error) {
	err = s.read(ctx, func(v *view) {
		var missing []int
		found, missing = v.live(ids)
		v.archived(ids, missing, found)
	})
	return found, err
}

// Queued implements persistence.Reader.
func (s *Store) Queued(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) (found []*messages.Message, err error) {
	var ids []messages.SourceID
	err = s.readHead(ctx, head{queueTable, queue, after, limit},
		func(_ *view, at messages.Position, _ []byte) { ids = append(ids, at.ID) },
		func(v *view) { found = v.indexed(ids) })
	return found, err
}

// Overdue implements persistence.Reader.
func (s *Store) Overdue(ctx context.Context, now messages.Instant, limit int) (found []*messages.Message, err error) {
	var p probe
	defer s.locked(p.end)
	err = s.readWith(ctx, func() { p = s.deadlines.probe(messages.Position{}) }, func(v *view) {
		var ids []messages.SourceID
		key := func(at messages.Position) tuple { return deadlineKey(nil, at) }
		until := messages.Position{Due: now, ID: lastPosition.ID}
		p.scan(v, key, until, limit, func(at messages.Position, _ []byte) { ids = append(ids, at.ID) })
		found = v.indexed(ids)
	})
	return found, err
}

// Awaiting implements persistence.Reader.
func (s *Store) Awaiting(ctx context.Context, keys []messages.CarrierKey) (found []*messages.Message, err error) {
	keys = slices.Clone(keys)
	slices.SortFunc(keys, compareCarrierKeys)
	err = s.read(ctx, func(v *view) {
		ids := make([]messages.SourceID, 0, len(keys))
		for _, k := range slices.Compact(keys) {
			ids = v.appendAwaiting(ids, k)
		}
		slices.SortFunc(ids, messages.SourceID.Compare)
		found = v.indexed(slices.Compact(ids))
	})
	return found, err
}

func (v *view) appendAwaiting(ids []messages.SourceID, k messages.CarrierKey) []messages.SourceID {
	prefix, most := carrierPrefix(v.buf, k), len(ids)+persistence.MaxPerCarrierKey
	for valid := v.it.SeekPrefixGE(prefix); v.ok(valid) && len(ids) < most; valid = v.it.Next() {
		ids = append(ids, v.fields(v.it.Key()[len(prefix):]).id())
	}
	return ids
}

// live returns the live message for each id, and the indexes of the others in the order of their ids.
func (v *view) live(ids []messages.SourceID) (found []*messages.Message, missing []int) {
	found = make([]*messages.Message, len(ids))
	for _, i := range inOrder(ids, messages.SourceID.Compare) {
		if value, live := v.get(liveKey(v.buf, ids[i])); live {
			f := v.fields(value)
			f.varint()
			found[i] = v.message(f.rest)
		} else {
			missing = append(missing, i)
		}
	}
	return found, missing
}

// indexed is live for ids that an index gave.
func (v *view) indexed(ids []messages.SourceID) []*messages.Message {
	found, missing := v.live(ids)
	if len(missing) > 0 {
		v.fail(fmt.Errorf("%w: an index names message %s, which is not live", messages.ErrCorrupt, ids[missing[0]]))
	}
	return found
}

func (v *view) message(record []byte) *messages.Message {
	m, err := messages.ReadMessage(record)
	v.fail(err)
	return m
}

// Scan implements persistence.Reader. A bookmark is a key, less its table.
func (s *Store) Scan(
	ctx context.Context, shelf persistence.Shelf, after persistence.Bookmark, limit int,
) (found []*messages.Message, last persistence.Bookmark, err error) {
	from, to := liveTable.all()
	if shelf == persistence.Archived {
		from, to = archiveTable.all()
	}
	err = s.read(ctx, func(v *view) {
		for key, value := range v.scan(append(from, after...).successor(), to) {
			if len(found) >= limit {
				break
			}
			f := v.fields(value)
			if shelf == persistence.Live {
				f.varint()
			}
			found, last = append(found, v.message(f.rest)), persistence.Bookmark(key)
		}
	})
	return found, last, err
}
