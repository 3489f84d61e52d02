package embedded

import (
	"context"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Dump implements persistence.Dumper, from one view. The files under that stay on disk until it ends.
func (s *Store) Dump(ctx context.Context, to persistence.Sink) error {
	return s.read(ctx, func(v *view) {
		d := dump{view: v, to: to, queues: map[queueNumber]messages.QueueName{}}
		d.begin(s.origin)
		for _, part := range []struct {
			table
			give func(key, value *fields) error
		}{
			{nodeTable, d.node}, {depthTable, d.noteQueue}, {archiveTable, d.archived}, {eventTable, d.events}, {ledgerTable, d.block},
			{counterTable, d.counter}, {claimTable, d.claim}, {liveTable, d.live}, {noticeTable, d.notice}, {rowTable, d.row},
		} {
			k, f := v.fields(nil), v.fields(nil)
			for k.rest, f.rest = range v.scan(part.all()) {
				v.fail(ctx.Err())
				v.fail(part.give(k, f))
			}
		}
	})
}

type dump struct {
	view   *view
	to     persistence.Sink
	queues map[queueNumber]messages.QueueName
}

func (d *dump) begin(origin messages.Cursor) {
	moment := persistence.Moment{At: messages.At(time.Now()), Origin: origin, Highest: origin}
	streams := d.view.streams()
	for _, st := range streams {
		moment.Highest = max(moment.Highest, st.last)
	}
	d.view.fail(d.to.Begin(moment))
	for account, st := range streams {
		d.view.fail(d.to.Stream(persistence.Stream{Account: account, Gone: st.gone, Last: st.last}))
	}
}

func (d *dump) node(key, value *fields) error {
	n, _ := value.node()
	return d.to.Node(messages.Lease{Node: messages.NodeName(key.text()), Epoch: n.epoch})
}

func (d *dump) noteQueue(key, value *fields) error {
	value.varint()
	d.queues[queueNumber(key.uint())] = messages.QueueName(value.text())
	return nil
}

func (d *dump) archived(_, value *fields) error {
	return d.to.Message(persistence.Archived, value.rest)
}

func (d *dump) live(_, value *fields) error {
	value.varint()
	return d.to.Message(persistence.Live, value.rest)
}

func (d *dump) events(key, value *fields) error {
	at := value.instant()
	return d.to.Events(persistence.EventRun{Account: messages.AccountName(key.text()), At: at, Last: messages.Cursor(key.uint()), Block: value.rest})
}

func (d *dump) block(key, value *fields) error {
	return d.to.Block(messages.NodeName(key.text()), value.block(key.uint()))
}

func (d *dump) counter(key, value *fields) error {
	c := value.counter()
	return d.to.Counter(persistence.Counter{Name: persistence.CounterName(key.rest), Value: c.value, KeptUntil: c.until})
}

func (d *dump) claim(key, value *fields) error {
	expires := value.instant()
	return d.to.Claim(persistence.Claim{Key: persistence.ClaimKey(key.rest), Value: value.rest, Expires: expires})
}

func (d *dump) notice(key, value *fields) error {
	queue, known := d.queues[queueNumber(key.uint())]
	if !known {
		return messages.ErrCorrupt
	}
	return d.to.Notice(value.notice(queue, key.position()))
}

func (d *dump) row(key, value *fields) error {
	return d.to.Row(persistence.Row{Key: persistence.RowKey(key.rest), Value: value.rest})
}
