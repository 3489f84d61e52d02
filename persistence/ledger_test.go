package persistence

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"slices"
	"testing"

	"github.com/baton/baton/messages"
)

// The hash is stored, and others verify it: SHA-256 of the last hash, its dropped units, the number, the time and the entries.
func TestNextBlock(t *testing.T) {
	hash, err := hex.DecodeString("21f27a05c8f601fe90eccbd47d7e25f4f6a54c26c92dee1f1f9c8dc5a0742b58")
	if err != nil {
		t.Fatal(err)
	}
	got := Block{Number: 7, Hash: Hash{1}, Dropped: []int{3, 300}}.Next(258, []byte("entries"))
	if want := (Block{Number: 8, At: 258, Entries: []byte("entries"), Hash: Hash(hash)}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHashCoversEverything(t *testing.T) {
	seen := map[Hash]string{}
	for name, b := range map[string]Block{
		"nothing":       Block{}.Next(0, nil),
		"number":        Block{Number: 1}.Next(0, nil),
		"last hash":     Block{Hash: Hash{31: 1}}.Next(0, nil),
		"dropped":       Block{Dropped: []int{0}}.Next(0, nil),
		"which dropped": Block{Dropped: []int{1}}.Next(0, nil),
		"time":          Block{}.Next(1, nil),
		"entries":       Block{}.Next(0, []byte{0}),
	} {
		if other, taken := seen[b.Hash]; taken {
			t.Errorf("%q and %q have one hash", name, other)
		}
		seen[b.Hash] = name
	}
}

func TestEntryHoldsTheTransitionAlone(t *testing.T) {
	m := &messages.Message{
		Request: &messages.Request{To: messages.Address{Value: "9990100"}, Content: messages.Content{Data: []byte("secret")}},
		ID:      messages.SourceID{0xAA, 15: 0xBB}, Stage: messages.Finished, State: messages.Unknown, Reason: messages.InDoubt,
	}
	want := slices.Concat([]byte{0xEE, 0xAC, 0x02, 2}, m.ID[:], []byte{4, 7, 1})
	if got := AppendEntry([]byte{0xEE}, 300, ByBatcher, m); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestEntriesTellWhatAUnitDid(t *testing.T) {
	id, next := messages.SourceID{1}, messages.SourceID{2}
	version := func(charged messages.Money, refunded bool, by messages.SourceID) *messages.Message {
		return &messages.Message{Request: &messages.Request{Account: "app"}, ID: id, Stage: messages.Pending, Charged: charged, Refunded: refunded, SupersededBy: by}
	}
	opened, longer, shorter, ended := version(30, false, unborn.ID), version(90, false, unborn.ID), version(60, false, unborn.ID), version(60, true, next)
	action := Action{Verb: TopUp, Subject: "app", Amount: -7, Operator: "admin", Block: 3, Time: 4}
	units := []Unit{
		{Changes: []Change{{nil, opened}, {opened, longer}, {longer, shorter}}},
		{Changes: []Change{{nil, opened}}, Actions: []Action{action}},
		{Changes: []Change{{shorter, ended}}, Actions: []Action{action}},
	}
	before := Block{Number: 300, At: 5, Hash: Hash{6}, Dropped: []int{7, 800}}
	write := func(entries []byte) []byte {
		for i := range units {
			entries = AppendEntries(entries, i, ByClient, &units[i])
		}
		return entries
	}
	block := before.Next(9, write(before.AppendLink(nil)))
	block.Dropped = []int{1}

	moved := Entry{Kind: TransitionEntry, Author: ByClient, Message: id, Stage: messages.Pending}
	paid := func(kind EntryKind, amount messages.Money) Entry {
		return Entry{Kind: kind, Author: ByClient, Message: id, Account: "app", Amount: amount}
	}
	want := []Entry{
		moved, paid(ChargeEntry, 30), moved, paid(ChargeEntry, 60), moved, paid(RefundEntry, 30),
		moved, {Kind: SupersessionEntry, Author: ByClient, Message: id, SupersededBy: next}, paid(RefundEntry, 60),
		{Kind: ActionEntry, Author: ByClient, Action: action},
	}
	if got, err := happened(block); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	if link, _, _ := block.Open(); !reflect.DeepEqual(link, before) {
		t.Errorf("the link is %+v", link)
	}
	if n := testing.AllocsPerRun(10, func() { write(block.Entries[:0:len(block.Entries)]) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func happened(b Block) (entries []Entry, _ error) {
	for e, err := range b.Happened() {
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func TestAnEntryThatIsCutShortIsAnError(t *testing.T) {
	link := Block{}.AppendLink(nil)
	whole := AppendEntries(slices.Clone(link), 0, ByOperator, &Unit{Actions: []Action{{Verb: Erase, Operator: "admin"}}})
	for n := range whole {
		if entries, err := happened(Block{Entries: whole[:n]}); entries != nil || (err == nil) != (n == len(link)) {
			t.Errorf("%d bytes: %v, %v", n, entries, err)
		}
	}
}
