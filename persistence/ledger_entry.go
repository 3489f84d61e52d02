package persistence

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/baton/baton/messages"
)

// Author is the actor that asked for a change. The numbers are stored, in four bits.
type Author uint8

// The authors.
const (
	ByCoordinator   Author = 1
	ByBatcher       Author = 2
	ByReceiptReturn Author = 3
	ByClient        Author = 4
	ByOperator      Author = 5
	ByRetention     Author = 6
	ByJournal       Author = 7
)

func (a Author) String() string {
	return [16]string{1: "coordinator", "dlr-batcher", "receipt-return", "client", "operator", "retention", "journal"}[a&0xF]
}

// EntryKind says what an entry records. The numbers are stored, in four bits.
type EntryKind uint8

// The kinds of entry.
const (
	TransitionEntry   EntryKind = 0
	SupersessionEntry EntryKind = 1
	ChargeEntry       EntryKind = 2
	RefundEntry       EntryKind = 3
	ActionEntry       EntryKind = 4
)

func (k EntryKind) String() string {
	return [16]string{"transition", "supersession", "charge", "refund", "action"}[k&0xF]
}

// Entry is one thing that happened. It never holds a phone number or text.
//
// It is stored as the index of its unit, a byte with its kind and author, and the fields of its kind.
type Entry struct {
	Kind    EntryKind
	Author  Author
	Message messages.SourceID // unless it is an action

	Stage  messages.Stage // these three of a transition
	State  messages.State
	Reason messages.Reason

	SupersededBy messages.SourceID

	Account messages.AccountName // these two of a charge or a refund
	Amount  messages.Money

	Action Action
}

// AppendEntries records all that a unit does.
func AppendEntries(entries []byte, unit int, by Author, u *Unit) []byte {
	for _, c := range u.Changes {
		entries = appendChange(entries, unit, by, c)
	}
	for i := range u.Actions {
		a := &u.Actions[i]
		entries = AppendText(AppendText(AppendText(appendKind(entries, unit, ActionEntry, by), a.Verb), a.Subject), a.Operator)
		entries = binary.AppendVarint(binary.AppendUvarint(binary.AppendVarint(entries, int64(a.Amount)), a.Block), int64(a.Time))
	}
	return entries
}

// unborn stands for a message before its first commit.
var unborn messages.Message

func appendChange(entries []byte, unit int, by Author, c Change) []byte {
	old, m := c.Old, c.New
	if old == nil {
		old = &unborn
	}
	entries = AppendEntry(entries, unit, by, m)
	if m.SupersededBy != old.SupersededBy {
		entries = append(append(appendKind(entries, unit, SupersessionEntry, by), m.ID[:]...), m.SupersededBy[:]...)
	}
	entries = appendAmount(entries, unit, ChargeEntry, by, m, m.Charged-old.Charged)
	entries = appendAmount(entries, unit, RefundEntry, by, m, old.Charged-m.Charged)
	if m.Refunded && !old.Refunded {
		entries = appendAmount(entries, unit, RefundEntry, by, m, m.Charged)
	}
	return entries
}

// AppendEntry records one message's transition: the stage, state and reason that it reached.
func AppendEntry(entries []byte, unit int, by Author, m *messages.Message) []byte {
	entries = append(appendKind(entries, unit, TransitionEntry, by), m.ID[:]...)
	return append(entries, byte(m.Stage), byte(m.State), byte(m.Reason))
}

func appendAmount(entries []byte, unit int, kind EntryKind, by Author, m *messages.Message, amount messages.Money) []byte {
	if amount <= 0 {
		return entries
	}
	entries = append(appendKind(entries, unit, kind, by), m.ID[:]...)
	return binary.AppendVarint(AppendText(entries, m.Account), int64(amount))
}

func appendKind(entries []byte, unit int, kind EntryKind, by Author) []byte {
	return append(binary.AppendUvarint(entries, uint64(unit)), byte(kind)<<4|byte(by))
}

// Happened yields the entries of the units that did not drop out. An error, which comes last, is messages.ErrCorrupt.
func (b Block) Happened() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var f Fields
		for _, f.Rest, f.Err = b.Open(); len(f.Rest) > 0; {
			_, dropped := slices.BinarySearch(b.Dropped, int(f.Uint()))
			if e := f.entry(); f.Err == nil && !dropped && !yield(e, nil) {
				return
			}
		}
		if f.Err != nil {
			yield(Entry{}, f.Err)
		}
	}
}

func (f *Fields) entry() (e Entry) {
	tag := f.Byte()
	if e.Kind, e.Author = EntryKind(tag>>4), Author(tag&0xF); e.Kind != ActionEntry {
		f.Fill(e.Message[:])
	}
	switch e.Kind {
	case TransitionEntry:
		e.Stage, e.State, e.Reason = messages.Stage(f.Byte()), messages.State(f.Byte()), messages.Reason(f.Byte())
	case SupersessionEntry:
		f.Fill(e.SupersededBy[:])
	case ChargeEntry, RefundEntry:
		e.Account, e.Amount = messages.AccountName(f.Text()), messages.Money(f.Int())
	case ActionEntry:
		e.Action = Action{
			Verb: Verb(f.Text()), Subject: f.Text(), Operator: f.Text(),
			Amount: messages.Money(f.Int()), Block: f.Uint(), Time: messages.Instant(f.Int()),
		}
	default:
		f.fail()
	}
	return e
}
