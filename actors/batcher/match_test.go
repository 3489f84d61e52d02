package batcher

import (
	"testing"

	"github.com/baton/baton/messages"
)

func sentTo(id byte, to string) *messages.Message {
	return &messages.Message{ID: messages.SourceID{id}, Request: &messages.Request{
		From: messages.Address{Value: "99955500000"}, To: messages.Address{Value: to},
	}}
}

func TestTheRecipientDecidesAndNothingIsGuessed(t *testing.T) {
	a, b, twin := sentTo(1, "99912345678"), sentTo(2, "99987654321"), sentTo(3, "99912345678")
	for _, c := range []struct {
		said       string
		candidates []*messages.Message
		want       *messages.Message
	}{
		{"99912345678", []*messages.Message{b, a}, a},
		{"+99912345678", []*messages.Message{a, b}, a},
		{"0099912345678", []*messages.Message{a, b}, a},
		{"012345678", []*messages.Message{a, b}, a},
		{"", []*messages.Message{a, a}, a},
		{"Shop", []*messages.Message{a}, a},
		{"99955500000", []*messages.Message{a}, a},
		{"", []*messages.Message{a, b}, nil},
		{"99912345678", []*messages.Message{a, twin}, nil},
		{"99987654321", []*messages.Message{a}, nil},
		{"999112345678", []*messages.Message{a}, a},
		{"055500000", []*messages.Message{a}, a},
		{"99912345679", []*messages.Message{a}, nil},
	} {
		if got := match(&messages.Receipt{CarrierID: "7", To: c.said}, c.candidates).message; got != c.want {
			t.Errorf("a receipt for %q among %d: got %v, want %v", c.said, len(c.candidates), got, c.want)
		}
	}
	unswapped := &messages.Receipt{CarrierID: "7", To: "99977700001", From: "+99912345678"} // and the sender was replaced
	if got := match(unswapped, []*messages.Message{b, a}).message; got != a {
		t.Errorf("with the addresses not swapped: got %v", got)
	}
}

func TestRecentIsBounded(t *testing.T) {
	r := newRecent()
	var last *messages.Message
	for i := range 3 * recentSize {
		last = &messages.Message{ID: messages.SourceID{byte(i), byte(i >> 8)}, Stage: messages.Awaiting, Parts: []messages.Part{{CarrierID: "same"}}}
		r.remember(last)
	}
	held, found := len(r.young.byID)+len(r.old.byID), len(r.appendWithKey(nil, messages.KeyFor("", "SAME")))
	if held > 2*recentSize || found == 0 || found > 512 || r.message(last.ID) != last {
		t.Errorf("holds %d messages, %d under one key", held, found)
	}
}
