package batcher

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/baton/baton/messages"
)

// Reading is how the id in a carrier's receipt relates to the id in its answer.
type Reading uint8

// The readings. Zero leaves it to be found out.
const (
	Same           Reading = iota + 1
	HexThenDecimal         // the answer is in hexadecimal, the receipt in decimal
	DecimalThenHex
)

// longID is how many digits make it safe to convert an id: shorter ones convert to their own neighbours.
const longID = 5

// key gives the key that the answer would have had, if the receipt's id can be read this way.
func (r Reading) key(receipt messages.CarrierKey) (_ messages.CarrierKey, ok bool) {
	from, to := 10, 16
	switch r {
	case Same:
		return receipt, true
	case DecimalThenHex:
		from, to = to, from
	}
	if n, err := strconv.ParseUint(receipt.ID, from, 64); err == nil {
		return messages.KeyFor(receipt.Provider, strconv.FormatUint(n, to)), true
	}
	if n, ok := new(big.Int).SetString(receipt.ID, from); ok && n.Sign() > 0 {
		return messages.KeyFor(receipt.Provider, n.Text(to)), true
	}
	return receipt, receipt.ID == "" // zero is zero in any base
}

// habit is what is known of one provider's ids.
type habit struct {
	reading Reading
	pinned  bool
	proven  bool // it has matched an id that could be read in other ways
}

// clue is one reading of a receipt's id.
type clue struct {
	reading Reading
	key     messages.CarrierKey
}

// clues lists the readings to try, the usual one first. With all, the others follow, as far as they differ.
func (h *habit) clues(list []clue, id messages.CarrierKey, all bool) []clue {
	for _, reading := range [...]Reading{h.reading, Same, HexThenDecimal, DecimalThenHex} {
		if reading == 0 {
			continue
		}
		key, ok := reading.key(id)
		for _, c := range list {
			ok = ok && c.key != key
		}
		if ok {
			list = append(list, clue{reading, key})
		}
		if h.pinned || h.reading != 0 && !all {
			break
		}
	}
	return list
}

// finding is where a receipt leads.
type finding struct {
	clue
	message  *messages.Message
	how      agreement
	mismatch messages.Mismatch // when there is no message
}

// resolve picks among the readings. The provider's usual one decides when it matches. Another is believed
// when only one message fits, and either chance is ruled out (a long id, and the recipient agrees) or
// overdue is set: the receipt's own answer can no longer come, and no reading has proved itself.
func (h *habit) resolve(r *messages.Receipt, clues []clue, overdue bool, candidates func(messages.CarrierKey) []*messages.Message) finding {
	if r.CarrierID == "" {
		return finding{mismatch: messages.MissingID}
	}
	best, tied := finding{mismatch: messages.NoSuchID}, false
	for _, c := range clues {
		f := match(r, candidates(c.key))
		switch f.clue = c; {
		case c.reading == h.reading && (f.message != nil || f.mismatch == messages.Ambiguous):
			return f
		case f.how > best.how:
			best, tied = f, f.message == nil
		case f.how == contradicts:
			best.mismatch = max(best.mismatch, f.mismatch)
		case f.how == best.how:
			tied = tied || f.message == nil || f.message.ID != best.message.ID
		}
	}
	plain := h.reading == 0 && best.reading == Same
	switch {
	case tied:
		return finding{mismatch: messages.Ambiguous}
	case best.message != nil && !plain && (!overdue || h.proven) && (best.how != confirms || len(best.key.ID) < longID):
		return finding{mismatch: messages.NoSuchID}
	}
	return best
}

// learn notes the reading behind a match. One digit, or a word, reads the same every way and so proves nothing.
func (h *habit) learn(f finding, id messages.CarrierKey) {
	if h.reading == f.reading && h.proven || len(id.ID) <= 1 && f.key == id {
		return
	}
	if telling := strings.Trim(id.ID, "0123456789abcdef") == ""; telling || !h.proven {
		h.reading, h.proven = f.reading, telling
	}
}
