package batcher

import (
	"strings"

	"github.com/baton/baton/messages"
)

// significantDigits is how much of a number's end is compared: carriers add and drop prefixes.
const significantDigits = 7

// agreement is how a receipt's number compares with a message's recipient.
type agreement uint8

const (
	contradicts agreement = iota
	silent                // the receipt has no number to go by
	confirms
)

func compareRecipient(r *messages.Receipt, m *messages.Message) agreement {
	said, to := strings.TrimPrefix(r.To, "+"), m.To.Digits()
	switch {
	case said == to, sameEnding(strings.TrimPrefix(r.From, "+"), to) && !sameEnding(to, m.From.Digits()): // some carriers do not swap the addresses
		return confirms
	case len(said) < significantDigits || len(to) < significantDigits || strings.Trim(said, "0123456789") != "":
		return silent
	case sameEnding(said, to):
		return confirms
	case sameEnding(said, m.From.Digits()), said[len(said)-significantDigits:] == to[len(to)-significantDigits:]: // or they add a mobile digit
		return silent
	}
	return contradicts
}

// sameEnding reports whether one number is the other with a country code or an exit code before it, trunk zeros aside.
func sameEnding(a, b string) bool {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	if len(a) < len(b) {
		a, b = b, a
	}
	return len(b) >= significantDigits && strings.HasSuffix(a, b)
}

// match picks, among the messages with one id, the one that a receipt is for. Carriers reuse ids, so the recipient
// decides, and where it cannot there is no match: a guess could tell a client that an undelivered message arrived.
func match(r *messages.Receipt, candidates []*messages.Message) finding {
	f, tied := finding{mismatch: messages.NoSuchID}, false
	for _, m := range candidates {
		switch how := compareRecipient(r, m); {
		case how > f.how:
			f.message, f.how, tied = m, how, false
		case how == contradicts:
			f.mismatch = messages.OtherRecipient
		case how == f.how && f.message.ID != m.ID:
			tied = true
		}
	}
	if tied {
		f.message, f.mismatch = nil, messages.Ambiguous
	}
	return f
}

// partFor finds the part with a key, preferring one that has had no final receipt. It returns -1 if there is none.
func partFor(m *messages.Message, key messages.CarrierKey) int {
	found := -1
	for i, p := range m.Parts {
		if p.CarrierID != "" && messages.KeyFor(m.Provider, p.CarrierID) == key {
			if found = i; p.State == messages.Sent {
				break
			}
		}
	}
	return found
}
