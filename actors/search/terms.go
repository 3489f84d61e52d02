// Package search finds messages by number, reference, carrier id or short id.
//
// An index row for each message would cost more than the rest of its commit. So each commit appends its postings,
// a hash and a message's id each, to the tail in one row, and a keeper folds the tail into segments that are
// partitioned by hash. A query reads the tail and one bucket of each segment. A posting is only a hint:
// every hit is checked against the message.
package search

import (
	"encoding/binary"
	"hash/fnv"
	"iter"
	"slices"
	"strings"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

// term is the hash of a text that a message is found by. It is stored.
type term uint32

// plain folds away what carriers and people change in an id.
func plain(text string) string { return messages.KeyFor("", strings.TrimSpace(text)).ID }

func termOf(text string) term {
	h := fnv.New32a()
	h.Write([]byte(plain(text)))
	return term(h.Sum32()) * 0x9E3779B1 // FNV alone leaves consecutive numbers alike in the high bits, which choose the bucket
}

// digitsOf is empty for a name.
func digitsOf(a messages.Address) string {
	if a.Value == "" || a.Value[0] > '9' {
		return ""
	}
	return numbering.Canonical(a, "")
}

// postings are a term and an id each, back to back. They stay in their stored form, since most are only ever copied.
type postings []byte

const (
	termSize    = 4
	postingSize = termSize + len(messages.SourceID{})
)

type posting [postingSize]byte

func (p *posting) term() term            { return term(binary.BigEndian.Uint32(p[:])) }
func (p *posting) id() messages.SourceID { return messages.SourceID(p[termSize:]) }

func (ps postings) len() int { return len(ps) / postingSize }

func (ps postings) all() iter.Seq[*posting] {
	return func(yield func(*posting) bool) {
		for i := 0; i+postingSize <= len(ps); i += postingSize {
			if !yield((*posting)(ps[i:])) {
				return
			}
		}
	}
}

func (ps postings) with(t term, id messages.SourceID) postings {
	return append(binary.BigEndian.AppendUint32(ps, uint32(t)), id[:]...)
}

func (ps postings) withText(text string, id messages.SourceID) postings {
	if text == "" {
		return ps
	}
	return ps.with(termOf(text), id)
}

// unposted stands for a message of which the index has nothing.
var unposted = &messages.Message{Request: new(messages.Request)}

// withNews adds the texts that m has and old had not. A handset's pieces are left out: they become an event.
func (ps postings) withNews(old, m *messages.Message) postings {
	if m.Inbound() {
		return ps
	}
	if m.To != old.To {
		ps = ps.withText(digitsOf(m.To), m.ID)
	}
	if m.From != old.From {
		ps = ps.withText(digitsOf(m.From), m.ID)
	}
	if m.Reference != old.Reference {
		ps = ps.withText(m.Reference, m.ID)
	}
	if m.ShortID != old.ShortID {
		ps = ps.withText(m.ShortID, m.ID)
	}
	for i := range m.Parts {
		if id := m.Parts[i].CarrierID; i >= len(old.Parts) || id != old.Parts[i].CarrierID {
			ps = ps.withText(id, m.ID)
		}
	}
	return ps
}

func termsOf(m *messages.Message) (terms []term) {
	for p := range postings(nil).withNews(unposted, m).all() {
		terms = append(terms, p.term())
	}
	return terms
}

// Query is what somebody typed, read in each way that it may be meant.
type Query struct {
	text    string
	id      messages.SourceID // zero if the text is none
	numbers []string          // canonical
}

// NewQuery reads a number as it stands, and as it would be dialled in each of some countries.
func NewQuery(text string, homes []messages.Country) Query {
	q := Query{text: plain(text)}
	if id, err := messages.ParseSourceID(strings.TrimSpace(text)); err == nil {
		q.id = id
	}
	if address, err := messages.ParseRecipient(text); err == nil {
		for _, home := range append([]messages.Country{""}, homes...) {
			q.numbers = append(q.numbers, numbering.Canonical(address, home))
		}
	}
	return q
}

func (q *Query) terms() []term {
	terms := []term{termOf(q.text)}
	for _, digits := range q.numbers {
		terms = append(terms, termOf(digits))
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

func (q *Query) matches(m *messages.Message) bool {
	is := func(text string) bool { return text != "" && plain(text) == q.text }
	return m.ID == q.id || slices.Contains(q.numbers, digitsOf(m.To)) || slices.Contains(q.numbers, digitsOf(m.From)) ||
		is(m.Reference) || is(m.ShortID) || slices.ContainsFunc(m.Parts, func(p messages.Part) bool { return is(p.CarrierID) })
}
