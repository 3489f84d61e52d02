// Package inbound decides which account a handset's message is for, and makes the unit that delivers it.
package inbound

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Rule gives an account the messages to its numbers that begin with its keywords.
type Rule struct {
	Account  messages.AccountName
	Numbers  []string // digits; none is every number
	Keywords []string // in any letter case; none is every text
	Return   messages.Return
	Home     messages.Country
	OptOut   *optout.Words // nil unless the account honours opt-outs
}

// Pattern is one number and one keyword. An empty one matches all.
type Pattern struct{ Number, Keyword string }

// Patterns lists what the rule claims.
func (r *Rule) Patterns() (patterns []Pattern) {
	for _, number := range routing.OrAny(r.Numbers) {
		for _, keyword := range routing.OrAny(r.Keywords) {
			patterns = append(patterns, Pattern{plainNumber(number), strings.ToUpper(keyword)})
		}
	}
	return patterns
}

// plainNumber drops the international prefix, which carriers spell as they please.
func plainNumber(number string) string {
	return strings.ToUpper(strings.TrimPrefix(strings.TrimPrefix(number, "+"), "00"))
}

// Table finds the rule for a message.
type Table map[Pattern]*Rule

// NewTable indexes rules. Of two that claim the same, the first stands.
func NewTable(rules []Rule) Table {
	t := Table{}
	for i := range rules {
		for _, p := range rules[i].Patterns() {
			if t[p] == nil {
				t[p] = &rules[i]
			}
		}
	}
	return t
}

// Find returns the most specific rule, or nil. A number outranks a keyword, so that no account gets another's replies.
func (t Table) Find(to messages.Address, text string) *Rule {
	number, keyword := plainNumber(to.Value), ""
	for word := range strings.FieldsSeq(text) {
		keyword = strings.ToUpper(word)
		break
	}
	for _, p := range [...]Pattern{{number, keyword}, {number, ""}, {"", keyword}, {}} {
		if rule := t[p]; rule != nil {
			return rule
		}
	}
	return nil
}

// FindFragment is Find for a message that lacks its beginning. It gives nil unless only one account can be meant.
func (t Table) FindFragment(to messages.Address) *Rule {
	number, found := plainNumber(to.Value), t.Find(to, "")
	for p, rule := range t {
		applies := p.Number == number || p.Number == "" && t[Pattern{Number: number}] == nil
		if applies && found != nil && rule.Account != found.Account {
			return nil
		}
	}
	return found
}

// Desk turns what carriers bring into units.
type Desk struct {
	Table     Table
	Listeners Listeners
	Terms     *commitment.Terms
	Echoes    map[messages.SourceID]bool // the pieces in hand whose EchoKey is claimed
}

// repeatWithin is far longer than a worker keeps offering one handoff.
const repeatWithin = 6 * time.Hour

// Receive stores a whole message, or a piece to wait for the others. The unit drops out if it has been committed before.
func (d *Desk) Receive(in *messages.Inbound, now messages.Instant) (unit persistence.Unit) {
	if in.Content.Piece.Valid() {
		piece := d.Terms.Open(in.ID, &messages.Request{From: in.From, To: in.To, Content: in.Content}, messages.Route{}, 1, now)
		piece.Provider = in.Provider
		piece.Gather()
		unit = piece.Unit()
	} else {
		unit = d.deliver(in, []*messages.Content{&in.Content}, false, now)
	}
	unit.Claims = []persistence.Claim{{Key: persistence.ClaimKey("inbound/" + string(in.ID[:])), Value: []byte{1}, Expires: now.Add(repeatWithin)}}
	return unit
}

// echoWithin is how long a delivered piece is remembered. A carrier sends one again when it misses the acknowledgement.
const echoWithin = time.Hour

// EchoKey is claimed once a piece with this sender, number and content has been delivered.
func EchoKey(m *messages.Message) persistence.ClaimKey {
	sum := sha256.Sum256(slices.Concat([]byte(m.GatherKey().ID), []byte{0, m.Content.Piece.Index}, m.Content.Data))
	return persistence.ClaimKey("piece/" + string(sum[:16]))
}

// Assemble delivers the pieces of a long message as one. Stray echoes are let go; a whole message
// is delivered however often it comes, since a person may well send the same again.
func (d *Desk) Assemble(s commitment.Set, now messages.Instant) (unit persistence.Unit) {
	if s.Echo && !s.Complete() {
		return persistence.Unit{Changes: d.Terms.Consume(s, now)}
	}
	var pieces []*messages.Content
	var claims []persistence.Claim
	for _, m := range s.Pieces {
		if pieces = append(pieces, &m.Content); !d.Echoes[m.ID] {
			claims = append(claims, persistence.Claim{Key: EchoKey(m), Value: []byte{1}, Expires: now.Add(echoWithin)})
		}
	}
	first := s.Pieces[0]
	unit = d.deliver(&messages.Inbound{ID: first.ID, Provider: first.Provider, From: first.From, To: first.To}, pieces, !s.Complete(), now)
	unit.Changes, unit.Claims = d.Terms.Consume(s, now), claims
	return unit
}

func (d *Desk) deliver(in *messages.Inbound, pieces []*messages.Content, incomplete bool, now messages.Instant) (unit persistence.Unit) {
	n := messages.Notice{Created: now, Receipt: messages.Receipt{Provider: in.Provider}, Event: messages.Event{
		Type: messages.InboundEvent, ID: in.EventID(0), Message: in.ID, At: now, From: in.From, To: in.To,
		Segments: len(pieces), Alphabet: pieces[0].Alphabet, Text: messages.TextOf(pieces), Incomplete: incomplete,
	}}
	queue := (&messages.Queue{Kind: messages.UnclaimedQueue, Node: d.Terms.Node}).Name()
	rule := d.Table.Find(in.To, n.Event.Text)
	if pieces[0].Piece.Index > 1 {
		rule = d.Table.FindFragment(in.To)
	}
	if !incomplete && len(pieces) == 1 {
		unit.Puts = d.Listeners.optOuts(in, rule, n.Event.Text, now)
	}
	if rule != nil {
		n.Event.Account, n.Via, n.URL = rule.Account, rule.Return.Via, rule.Return.URL
		unit.Events, queue = []*messages.Event{new(n.Event)}, d.Terms.Outbox(rule.Account, rule.Return)
	}
	// An SMPP client gets the pieces as they came, in order, since that is what any of them can take.
	if n.Via == messages.ViaSMPP {
		n.Event.Text = ""
	} else {
		pieces = pieces[:1]
	}
	for i := 0; i < len(pieces) && queue != ""; i++ {
		n.ID, n.Place, n.Content = in.EventID(byte(i)), messages.Place{Queue: queue, Due: now + messages.Instant(i)}, pieces[i]
		unit.Notices = append(unit.Notices, new(n))
	}
	return unit
}
