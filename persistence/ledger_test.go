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
