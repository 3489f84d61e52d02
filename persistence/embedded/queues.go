package embedded

import (
	"context"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// queueNumber stands for a queue's name in keys. A queue that empties is forgotten, and fills again
// under a new number, clear of its deleted rows.
type queueNumber uint64

// queue is a queue that has rows.
type queue struct {
	number            queueNumber
	depth             int64
	messages, notices mark
}

func (q *queue) mark(t table) *mark {
	if t == noticeTable {
		return &q.notices
	}
	return &q.messages
}

func (s *Store) loadQueues(v *view) {
	s.queues = map[messages.QueueName]*queue{}
	unknown := mark{low: firstPosition}
	for key, value := range v.scan(depthTable.all()) {
		s.lastQueue = queueNumber(v.fields(key).uint())
		f := v.fields(value)
		depth := int64(f.varint())
		s.queues[messages.QueueName(f.text())] = &queue{s.lastQueue, depth, unknown, unknown}
	}
}

// Depths implements persistence.Reader.
func (s *Store) Depths(ctx context.Context) (persistence.Depths, error) {
	depths := persistence.Depths{}
	return depths, s.use(ctx, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for name, q := range s.queues {
			depths[name] = q.depth
		}
		return nil
	})
}

// head is the rows of one table that a caller wants from a queue.
type head struct {
	table table
	queue messages.QueueName
	after messages.Position
	limit int
}

// readHead visits the rows and then calls finish, both with one view.
func (s *Store) readHead(ctx context.Context, h head, visit func(*view, messages.Position, []byte), finish func(*view)) error {
	var q *queue
	var p probe
	defer s.locked(p.end)
	return s.readWith(ctx, func() {
		if q = s.queues[h.queue]; q != nil {
			p = q.mark(h.table).probe(h.after)
		}
	}, func(v *view) {
		if q == nil {
			return
		}
		key := func(at messages.Position) tuple { return queueKey(make(tuple, 0, keyRoom), h.table, q.number, at) }
		p.scan(v, key, lastPosition, h.limit, func(at messages.Position, value []byte) { visit(v, at, value) })
		finish(v)
	})
}

// move is what a commit does to one queue: its queue holds the depth to come, and the lowest rows added.
type move struct {
	queue
	name messages.QueueName
	was  int64
}

func (c *commit) move(name messages.QueueName) *move {
	if c.latest != nil && c.latest.name == name {
		return c.latest
	}
	if c.latest = c.moves[name]; c.latest == nil {
		c.latest = c.newMove(name)
		c.moves[name] = c.latest
	}
	return c.latest
}

func (c *commit) newMove(name messages.QueueName) *move {
	none := mark{low: lastPosition}
	m := &move{queue: queue{messages: none, notices: none}, name: name}
	if q := c.store.queues[name]; q != nil {
		m.number, m.depth, m.was = q.number, q.depth, q.depth
	} else {
		c.lastQueue++
		m.number = c.lastQueue
	}
	return m
}

func (c *commit) enqueue(t table, name messages.QueueName, at messages.Position, value tuple) {
	m := c.move(name)
	m.depth++
	m.mark(t).lower(at)
	c.rows.set(queueKey(c.rows.key, t, m.number, at), value)
}

func (c *commit) dequeue(t table, name messages.QueueName, at messages.Position) {
	m := c.move(name)
	m.depth--
	c.rows.cancel(queueKey(c.rows.key, t, m.number, at))
}

func (c *commit) stageDepths() {
	for name, m := range c.moves {
		switch key := depthKey(c.rows.key, m.number); {
		case m.depth == m.was:
		case m.depth > 0:
			c.rows.set(key, c.rows.value.varint(uint64(m.depth)).text(string(name)))
		default:
			c.rows.delete(key)
		}
	}
}

func (c *commit) publishQueues() {
	s := c.store
	s.lastQueue = c.lastQueue
	for name, m := range c.moves {
		switch q := s.queues[name]; {
		case m.depth <= 0:
			delete(s.queues, name)
		case q == nil:
			s.queues[name] = &m.queue
		default:
			q.depth = m.depth
			q.messages.lower(m.messages.low)
			q.notices.lower(m.notices.low)
		}
	}
}
