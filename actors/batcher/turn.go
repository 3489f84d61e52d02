package batcher

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// turn is one round of reading, deciding and committing.
type turn struct {
	*batcher
	handoffs []*messages.Handoff
	answers  []*messages.Answer
	receipts []receipt
	inbound  []*messages.Inbound
	gathered []messages.CarrierKey // long messages that have a new piece
	sweep    *sweep
	reload   []messages.SourceID // changed by somebody else since the last turn saw them

	damage error
	wanted []messages.CarrierKey
	stored []*messages.Message // what the read brought
	echoes map[messages.SourceID]bool

	entries    []*entry // units[i] is that of entries[i]; units that are about no message follow
	units      []persistence.Unit
	byID       map[messages.SourceID]*entry
	byKey      map[messages.CarrierKey][]*messages.Message
	sweepAgain messages.Instant
	unmatched  int

	clues      []clue // these two are only room to work in
	candidates []*messages.Message
}

type receipt struct {
	*messages.Receipt
	key      messages.CarrierKey
	parked   *messages.Notice // nil for one that has just come
	read     bool             // its key is looked up in the store
	usual    bool             // only the provider's usual reading is tried
	lastLook bool
	mismatch messages.Mismatch
	entry    *entry // its message, once matched
}

// entry is one message's change in a turn.
type entry struct {
	commitment.Draft
	settled []*messages.Notice
	dropped bool
}

func newTurn(b *batcher, handoffs []*messages.Handoff) *turn {
	answers, receipts := 0, 0
	for _, h := range handoffs {
		answers, receipts = answers+len(h.Answers), receipts+len(h.Receipts)
	}
	t := &turn{batcher: b, handoffs: handoffs, answers: make([]*messages.Answer, 0, answers), receipts: make([]receipt, 0, receipts)}
	for _, h := range handoffs {
		for i := range h.Answers {
			t.answers = append(t.answers, &h.Answers[i])
		}
		for i := range h.Receipts {
			t.addReceipt(&h.Receipts[i])
		}
		for i := range h.Inbound {
			t.inbound = append(t.inbound, &h.Inbound[i])
		}
	}
	return t
}

func keyOf(r *messages.Receipt) messages.CarrierKey { return messages.KeyFor(r.Provider, r.CarrierID) }

func (t *turn) addReceipt(r *messages.Receipt) {
	t.receipts = append(t.receipts, receipt{Receipt: r, key: keyOf(r)})
}

// plan reports whether the store must be read. A receipt needs no read when its recipient
// confirms a message in memory; an older one with the same id is then for somebody else, or long past.
func (t *turn) plan() bool {
	t.byKey = make(map[messages.CarrierKey][]*messages.Message, len(t.answers))
	singles := make([]*messages.Message, len(t.answers))
	for i, a := range t.answers {
		if a.Verdict == messages.Taken && a.CarrierID != "" {
			singles[i] = a.Message
			t.index(messages.KeyFor(a.Message.Provider, a.CarrierID), singles[i:i+1:i+1])
		}
	}
	for i := range t.receipts {
		r := &t.receipts[i]
		h := t.habitOf(r.Provider)
		if r.usual = h.reading != 0; r.usual {
			if f := t.resolve(r, false); f.message != nil && f.how == confirms {
				continue
			}
		}
		r.read = true
		for _, c := range h.clues(t.clues[:0], r.key, !r.usual) {
			t.wanted = append(t.wanted, c.key)
		}
	}
	return t.sweep != nil || len(t.wanted)+len(t.reload)+len(t.gathered) > 0
}

// index files a slice of one message under a key. The slice is kept, to spare an allocation.
func (t *turn) index(key messages.CarrierKey, one []*messages.Message) {
	if known := t.byKey[key]; known == nil {
		t.byKey[key] = one
	} else if len(known) < persistence.MaxPerCarrierKey {
		t.byKey[key] = append(known, one...)
	}
}

// resolve leaves memory out once the store has been asked, since another node may have finished those messages.
func (t *turn) resolve(r *receipt, overdue bool) finding {
	h := t.habitOf(r.Provider)
	t.clues = h.clues(t.clues[:0], r.key, !r.usual)
	return h.resolve(r.Receipt, t.clues, overdue, func(key messages.CarrierKey) []*messages.Message {
		if t.candidates = append(t.candidates[:0], t.byKey[key]...); !r.read {
			t.candidates = t.recent.appendWithKey(t.candidates, key)
		}
		return t.candidates
	})
}

// readWhatCan lets the turn go on past a damaged row, since its answers are what keeps every provider sending.
// The receipts in hand are parked, and the next sweep tries again.
func (t *turn) readWhatCan(ctx context.Context, store persistence.Reader) error {
	err := t.read(ctx, store)
	if errors.Is(err, messages.ErrCorrupt) && t.sweep != nil {
		t.damage, t.sweep = err, nil
		err = t.read(ctx, store)
	}
	if errors.Is(err, messages.ErrCorrupt) && len(t.reload) == 0 {
		t.damage, t.stored, err = err, nil, nil
	}
	return err
}

// read runs off the actor, which does not touch the turn meanwhile.
func (t *turn) read(ctx context.Context, store persistence.Reader) (err error) {
	wanted := slices.Concat(t.wanted, t.gathered)
	if t.sweep != nil {
		if err = t.sweep.read(ctx, store); err != nil {
			return err
		}
		for _, n := range t.sweep.parked {
			for _, c := range new(habit).clues(nil, keyOf(&n.Receipt), true) {
				wanted = append(wanted, c.key)
			}
		}
		for _, m := range t.sweep.overdue {
			if m.Stage == messages.Gathering {
				wanted = append(wanted, m.GatherKey())
			}
		}
	}
	var awaiting, reloaded []*messages.Message
	if len(wanted) > 0 {
		awaiting, err = store.Awaiting(ctx, wanted)
	}
	if err == nil && len(t.reload) > 0 {
		reloaded, err = store.Messages(ctx, t.reload)
	}
	if t.stored = slices.Concat(awaiting, reloaded); err != nil {
		return err
	}
	return t.readEchoes(ctx, store, slices.DeleteFunc(awaiting, func(m *messages.Message) bool { return !m.Inbound() }))
}

func (t *turn) readEchoes(ctx context.Context, store persistence.Reader, pieces []*messages.Message) error {
	if len(pieces) == 0 {
		return nil
	}
	keys := make([]persistence.ClaimKey, len(pieces))
	for i, m := range pieces {
		keys[i] = inbound.EchoKey(m)
	}
	claims, err := store.Claims(ctx, keys, messages.At(time.Now()))
	t.echoes = map[messages.SourceID]bool{}
	for i, claim := range claims {
		t.echoes[pieces[i].ID] = claim != nil
	}
	return err
}

// conclude learns from the commit. It returns a turn that repeats what dropped out, or nil.
// What a sweep found needs no repeating, since it is still on disk for the next one.
func (t *turn) conclude(dropped []int) *turn {
	again := &turn{batcher: t.batcher, handoffs: t.handoffs}
	for i, e := range t.entries {
		if _, e.dropped = slices.BinarySearch(dropped, i); e.dropped {
			t.recent.forget(e.ID)
			again.reload = append(again.reload, e.ID)
		} else {
			t.recent.remember(e.Message)
		}
	}
	if len(again.reload) == 0 {
		return nil
	}
	for _, a := range t.answers {
		if e := t.byID[a.Message.ID]; e != nil && e.dropped {
			again.answers = append(again.answers, a)
		}
	}
	for _, r := range t.receipts {
		if r.entry != nil && r.entry.dropped && r.parked == nil {
			again.addReceipt(r.Receipt)
		}
	}
	return again
}
