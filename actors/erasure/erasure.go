// Package erasure decides which records concern a phone number, and what is left of them once it is erased.
package erasure

import (
	"errors"
	"slices"
	"strings"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// leastDigits keeps out short codes, which are no person's, and behind which stands a whole account's traffic.
// So many of a number's last digits are also the same in each of its spellings.
const leastDigits = 7

// Subject is the number to be erased.
type Subject struct {
	Digits string // canonical

	homeOf map[messages.AccountName]messages.Country
	homes  []messages.Country
}

// NewSubject reads a number as people type it. Its error does not repeat the number.
func NewSubject(number string, clients []accounts.Account) (*Subject, error) {
	address, err := messages.ParseRecipient(number)
	if err != nil {
		return nil, err
	}
	s := &Subject{Digits: numbering.Canonical(address, ""), homeOf: map[messages.AccountName]messages.Country{}}
	if len(s.Digits) < leastDigits {
		return nil, errors.New("must be a whole phone number, not a short code")
	}
	for i := range clients {
		home := clients[i].Home
		if s.homeOf[clients[i].Name] = home; home != "" && !slices.Contains(s.homes, home) {
			s.homes = append(s.homes, home)
		}
	}
	// Only an account with no country stores a national number, so otherwise the erasure would succeed and find nothing.
	if s.Digits[0] == '0' && !slices.ContainsFunc(clients, func(a accounts.Account) bool { return a.Home == "" }) {
		return nil, errors.New("must begin with its country's calling code")
	}
	return s, nil
}

// is reads a national number as its account does. In a record of no account, it may be of any account's country.
func (s *Subject) is(a messages.Address, account messages.AccountName) bool {
	in := func(home messages.Country) bool { return numbering.Canonical(a, home) == s.Digits }
	if home, known := s.homeOf[account]; known {
		return in("") || home != "" && in(home)
	}
	return in("") || slices.ContainsFunc(s.homes, in)
}

// InMessage reports whether the number sends or receives the message.
func (s *Subject) InMessage(m *messages.Message) bool {
	return s.is(m.To, m.Account) || s.is(m.From, m.Account) || s.is(messages.Address{Value: m.AskedFrom}, m.Account)
}

// InEvent reports whether the event is about such a message.
func (s *Subject) InEvent(e *messages.Event) bool {
	return s.is(e.To, e.Account) || s.is(e.From, e.Account)
}

// InNotice also looks at the carrier's receipt, which is all that an unmatched one has.
func (s *Subject) InNotice(n *messages.Notice) bool {
	spelt := func(number string) bool { return s.is(messages.Address{Value: number}, n.Event.Account) }
	numbers := strings.FieldsFunc(n.Receipt.Raw, func(r rune) bool { return r < '0' || r > '9' })
	return s.InEvent(&n.Event) || spelt(n.Receipt.To) || spelt(n.Receipt.From) || slices.ContainsFunc(numbers, spelt)
}

// ScrubMessage takes from a finished message the number, and whatever a client or carrier wrote that may hold it or lead to it.
func (s *Subject) ScrubMessage(m *messages.Message) {
	r := *m.Request
	s.blank(r.Account, &r.From, &r.To)
	r.Content = messages.Content{Alphabet: r.Content.Alphabet, DataCoding: r.Content.DataCoding}
	r.AskedFrom, r.Reference, r.ReplaceKey, r.Return.URL = "", "", "", ""
	m.Request, m.Receipt, m.Parts = &r, "", slices.Clone(m.Parts)
	for i := range m.Parts {
		m.Parts[i].CarrierID = ""
	}
}

// ScrubEvent does the same to an event, if it concerns the number.
func (s *Subject) ScrubEvent(e *messages.Event) {
	if s.InEvent(e) {
		s.scrubEvent(e)
	}
}

func (s *Subject) scrubEvent(e *messages.Event) {
	s.blank(e.Account, &e.From, &e.To)
	e.Reference, e.Text = "", ""
}

// ScrubUnit scrubs a unit that finishes the number's messages. Their client is still told, unless the URL may hold the number.
func (s *Subject) ScrubUnit(u *persistence.Unit) {
	for _, c := range u.Changes {
		s.ScrubMessage(c.New)
	}
	for _, e := range u.Events {
		s.scrubEvent(e)
	}
	ending := s.Digits[len(s.Digits)-leastDigits:]
	u.Notices = slices.DeleteFunc(u.Notices, func(n *messages.Notice) bool { return strings.Contains(n.URL, ending) })
	for _, n := range u.Notices {
		s.scrubEvent(&n.Event)
	}
}

func (s *Subject) blank(account messages.AccountName, addresses ...*messages.Address) {
	for _, a := range addresses {
		if s.is(*a, account) {
			*a = messages.Address{}
		}
	}
}
