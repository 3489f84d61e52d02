package routing

import (
	"hash/fnv"
	"regexp"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

// SenderRewrite gives a message the sender that a route's carriers need. The first field that applies decides.
// It goes by the addresses alone, so the pieces of a long message stay together.
type SenderRewrite struct {
	Map     map[string]messages.Address // keys as in Rule.Senders
	Pattern *regexp.Regexp              // sees the sender without its plus
	Replace string                      // the whole new sender, with $1 for Pattern's groups
	Set     []messages.Address          // a recipient always hears from the same one
}

// rewrite is nil for a rule that leaves the addresses alone.
type rewrite struct {
	*SenderRewrite
	senders   map[string]messages.Address // Map, folded
	recipient RecipientFormat
}

func rewriteOf(rule *Rule) *rewrite {
	s := &rule.Sender
	if len(s.Map)+len(s.Set) == 0 && s.Pattern == nil && rule.Recipient == "" {
		return nil
	}
	r := &rewrite{s, make(map[string]messages.Address, len(s.Map)), rule.Recipient}
	for old, sender := range s.Map {
		r.senders[string(foldSender(nil, old))] = sender
	}
	return r
}

func (r *rewrite) sender(q *Query) messages.Address {
	if sender, ok := r.senders[string(foldSender(make([]byte, 0, senderRoom), q.From.Value))]; ok {
		return sender
	}
	if sender, ok := r.substitute(q.From.Digits()); ok {
		return sender
	}
	if pool := r.Set; len(pool) > 0 {
		hash := fnv.New32a() // the same on every node, and after a restart
		hash.Write([]byte(q.Digits))
		return pool[int(hash.Sum32()>>1)%len(pool)]
	}
	return q.From
}

// substitute does not apply where the result would be no valid sender.
func (s *SenderRewrite) substitute(old string) (messages.Address, bool) {
	if s.Pattern == nil {
		return messages.Address{}, false
	}
	groups := s.Pattern.FindStringSubmatchIndex(old)
	if groups == nil {
		return messages.Address{}, false
	}
	sender, err := messages.ParseSender(string(s.Pattern.ExpandString(nil, s.Replace, old, groups)))
	return sender, err == nil
}

// RecipientFormat is how a route's carriers want numbers spelt. Empty leaves them as they came.
// Each has the same Canonical digits, and the same ending for a receipt to be matched by.
type RecipientFormat string

// The formats.
const (
	AsInternational RecipientFormat = "international" // 9991234567, with TON 1
	WithPlus        RecipientFormat = "plus"          // +9991234567, with TON 1
	WithZeros       RecipientFormat = "zeros"         // 009991234567, with the provider's TON
)

func (f RecipientFormat) spell(q *Query) messages.Address {
	switch {
	case f == "" || !numbering.Full(q.Digits):
		return q.To
	case f == WithPlus:
		return numbering.International("+" + q.Digits)
	case f == WithZeros:
		return messages.Address{Value: "00" + q.Digits, Bare: true}
	}
	return numbering.International(q.Digits)
}
