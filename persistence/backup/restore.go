package backup

import (
	"context"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Restoration is a dump as a new store should hold it: with cursors that the old store never gave out,
// and one more commit, which records the restore.
type Restoration struct {
	From persistence.Dumper
	At   messages.Instant
	Node messages.NodeName // whose chain takes that commit

	Replaced persistence.Span  // rows that are left behind,
	Puts     []persistence.Row // and those that take their place
}

// Dump implements persistence.Dumper.
func (r Restoration) Dump(ctx context.Context, to persistence.Sink) error {
	s := &restorer{Sink: to, plan: r}
	if err := r.From.Dump(ctx, s); err != nil {
		return err
	}
	return s.commit()
}

// nextOrigin lies above every cursor of the old store, which may have run on after the backup:
// no stream takes more than an event in a microsecond. That holds too where this clock is behind the old one.
func nextOrigin(old persistence.Moment, now messages.Instant) messages.Cursor {
	return max(old.Highest, messages.Cursor(old.At)) + messages.Cursor(max(now-old.At, 0)) + 1
}

type restorer struct {
	persistence.Sink
	plan Restoration

	taken messages.Instant
	shift messages.Cursor
	known bool // the dump has the node
	tip   persistence.Block
	head  persistence.Head
}

func (r *restorer) Begin(m persistence.Moment) error {
	r.taken, r.shift = m.At, nextOrigin(m, r.plan.At)-m.Origin
	return r.Sink.Begin(persistence.Moment{At: r.plan.At, Origin: m.Origin + r.shift, Highest: m.Highest + r.shift})
}

func (r *restorer) Stream(s persistence.Stream) error {
	s.Gone, s.Last = s.Gone+r.shift, s.Last+r.shift
	return r.Sink.Stream(s)
}

func (r *restorer) Events(e persistence.EventRun) error {
	e.Last += r.shift
	return r.Sink.Events(e)
}

func (r *restorer) Notice(n *messages.Notice) error {
	if n.Event.Cursor != 0 {
		n.Event.Cursor += r.shift
	}
	return r.Sink.Notice(n)
}

func (r *restorer) Node(l messages.Lease) error {
	r.known = r.known || l.Node == r.plan.Node
	return r.Sink.Node(l)
}

func (r *restorer) Block(node messages.NodeName, b persistence.Block) error {
	if node == r.plan.Node {
		r.tip = b // its entries are not used
	}
	return r.Sink.Block(node, b)
}

func (r *restorer) Row(row persistence.Row) error {
	if head, is := persistence.HeadIn(row, r.plan.Node); is {
		r.head = head
		return nil
	} else if row.Key >= r.plan.Replaced.From && row.Key < r.plan.Replaced.To {
		return nil
	}
	return r.Sink.Row(row)
}

// commit writes over the chain's head, so it keeps the evidence of a tail that was cut off.
func (r *restorer) commit() (err error) {
	restore := persistence.Action{Verb: persistence.Restore, Block: r.tip.Number, Time: r.taken}
	unit := persistence.Unit{Actions: append(r.head.Against(r.tip), restore)}
	block := r.tip.Next(r.plan.At, persistence.AppendEntries(r.tip.AppendLink(nil), 0, persistence.ByOperator, &unit))
	if !r.known {
		err = r.Sink.Node(messages.Lease{Node: r.plan.Node})
	}
	if err == nil {
		err = r.Sink.Block(r.plan.Node, block)
	}
	for _, row := range append(slices.Clip(r.plan.Puts), block.Head().Row(r.plan.Node)) {
		if err == nil {
			err = r.Sink.Row(row)
		}
	}
	return err
}
