package embedded

import (
	"cmp"
	"context"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// noticeRef is a notice in its place.
type noticeRef struct {
	queue queueNumber
	at    messages.Position
}

func (c *commit) noticeRef(n *messages.Notice) noticeRef {
	return noticeRef{c.move(n.Place.Queue).number, n.Position()}
}

func (r noticeRef) key(buf []byte) tuple { return queueKey(buf, noticeTable, r.queue, r.at) }

func (r noticeRef) compare(other noticeRef) int {
	return cmp.Or(cmp.Compare(r.queue, other.queue), r.at.Compare(other.at))
}

// stageNotices removes before it adds, so that a notice can be replaced where it stands.
func (c *commit) stageNotices(u *persistence.Unit) {
	for _, n := range u.Settled {
		c.dequeue(noticeTable, n.Place.Queue, n.Position())
	}
	for _, n := range u.Notices {
		cursor := cmp.Or(c.eventCursors[n.Event.ID], n.Event.Cursor)
		c.enqueue(noticeTable, n.Place.Queue, n.Position(), n.AppendRecord(c.rows.value.varint(uint64(cursor))))
	}
}

// Notices implements persistence.Reader.
func (s *Store) Notices(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Notice, error) {
	var notices []*messages.Notice
	err := s.readHead(ctx, head{noticeTable, queue, after, limit}, func(v *view, at messages.Position, value []byte) {
		notices = append(notices, v.fields(value).notice(queue, at))
	}, func(*view) {})
	return notices, err
}

func (f *fields) notice(queue messages.QueueName, at messages.Position) *messages.Notice {
	cursor := messages.Cursor(f.varint())
	n, err := messages.ReadNotice(f.rest, at.ID, messages.Place{Queue: queue, Due: at.Due}, cursor)
	f.view.fail(err)
	return n
}
