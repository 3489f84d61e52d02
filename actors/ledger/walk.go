package ledger

import (
	"context"
	"fmt"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// walk follows one node's chain.
type walk struct {
	Chain
	audit   *audit
	matched map[*Mark]bool // has the checkpoint's marks for this node

	last     persistence.Block
	damaged  bool // last is a finding already, so the next block's link is not held against it
	headSeen bool
	ended    bool
}

func newWalk(a *audit, node messages.NodeName, marks []Mark) *walk {
	w := &walk{Chain: Chain{Node: node}, audit: a, matched: map[*Mark]bool{}}
	for i := range marks {
		if marks[i].Node == node {
			w.matched[&marks[i]] = false
		}
	}
	return w
}

func (w *walk) find(block uint64, problem Problem, detail string) {
	w.audit.find(Finding{w.Node, block, problem, detail})
}

func (w *walk) giveUp() {
	w.ended = true
	w.find(w.Last+1, Altered, "this block, or the first that is kept after it, cannot be read; later ones were not checked")
}

// readOn checks the blocks after the last that it saw. The head is read first, so the chain must reach it.
func (w *walk) readOn(ctx context.Context) error {
	if w.ended {
		return nil
	}
	head, err := persistence.ReadHead(ctx, w.audit.store, w.Node)
	if err != nil {
		return err
	}
	for b, err := range blocks(ctx, w.audit.store, w.Node, w.Last) {
		if err == nil {
			err = w.check(ctx, b)
		}
		if err != nil {
			return err
		}
		if b.Number == head.Number && b.Head() != head && !w.damaged {
			w.damaged = true
			w.find(b.Number, Rewritten, "it is not the block that the node committed last")
		}
	}
	return w.checkEnd(ctx, head)
}

func (w *walk) checkEnd(ctx context.Context, head persistence.Head) (err error) {
	if w.headSeen {
		return nil
	}
	w.headSeen = true
	if head.Number > w.Last {
		return w.lose(ctx, head.Number, head.At, "the chain's end is cut off")
	}
	if head.Number == 0 && w.Last > 0 { // the node's first commit may have come since
		if head, err = persistence.ReadHead(ctx, w.audit.store, w.Node); err == nil && head.Number == 0 {
			w.find(w.Last, Missing, "the record of where the chain ends is gone, so blocks after this one may be too")
		}
	}
	return err
}

func (w *walk) check(ctx context.Context, b persistence.Block) (err error) {
	before, _, unreadable := b.Open()
	damaged := true
	switch {
	case unreadable != nil || before.Next(b.At, b.Entries).Hash != b.Hash:
		w.find(b.Number, Altered, "its content does not match its hash")
	case before.Number+1 != b.Number:
		w.find(b.Number, Reordered, fmt.Sprintf("it was written as block %d", before.Number+1))
	default:
		damaged, err = false, w.checkLink(ctx, before)
		w.readEntries(b)
	}
	w.compare(b)
	if w.last, w.Last, w.damaged = b, b.Number, damaged; w.First == 0 {
		w.First = b.Number
	}
	return err
}

func (w *walk) checkLink(ctx context.Context, before persistence.Block) error {
	if before.Number > w.Last {
		w.compare(before)
		return w.lose(ctx, before.Number, before.At, "retention did not remove it")
	}
	if w.Last > 0 && !w.damaged && !same(before, w.last) {
		w.find(w.Last, Altered, "it is not the block that the next one was chained to")
	}
	return nil
}

// lose notes that the blocks after the last one read, up to a number, are gone. Retention only ever takes the front.
func (w *walk) lose(ctx context.Context, upTo uint64, youngest messages.Instant, why string) error {
	f := Finding{w.Node, upTo, Missing, why}
	if w.Last > 0 && w.Last+1 < upTo {
		f.Block, f.Detail = w.Last+1, fmt.Sprintf("with all up to block %d; %s", upTo, why)
	}
	front, err := w.audit.store.Ledger(ctx, w.Node, 0, 1)
	if len(front) > 0 && front[0].Number <= w.Last {
		w.audit.find(f)
	} else {
		w.audit.gaps = append(w.audit.gaps, gap{f, youngest})
	}
	return err
}

func (w *walk) compare(b persistence.Block) {
	for m := range w.matched {
		if m.is(b) {
			w.matched[m] = true
		}
	}
}

func (w *walk) readEntries(b persistence.Block) {
	for e, err := range b.Happened() {
		if err != nil {
			w.find(b.Number, Altered, "its entries cannot be read")
			return
		}
		w.Entries++
		switch e.Action.Verb {
		case persistence.Trim:
			w.audit.horizon = max(w.audit.horizon, e.Action.Time)
		case persistence.Rewound:
			w.rewound(b, e.Action)
		}
	}
}

// rewound is a finding, unless the node came back after retention had removed its whole chain.
func (w *walk) rewound(b persistence.Block, lost persistence.Action) {
	f := Finding{w.Node, lost.Block, Missing, fmt.Sprintf("the node had committed it, found it gone, and went on with block %d", b.Number)}
	if b.Number == 1 {
		w.audit.gaps = append(w.audit.gaps, gap{f, lost.Time})
	} else {
		w.audit.find(f)
	}
}
