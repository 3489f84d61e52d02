package messages

import (
	"strconv"
	"strings"

	"github.com/baton/baton/messages/text"
)

// Piece places content that somebody else has split. The zero Piece is a whole message.
type Piece struct {
	Ref       uint16
	Index, Of byte // Index counts from 1
}

// Valid reports whether it is one of several. A handset ignores any other numbering (3GPP TS 23.040 section 9.2.3.24.1).
func (p Piece) Valid() bool { return p.Of > 1 && p.Index >= 1 && p.Index <= p.Of }

// Pieces lists the contents that travel as this message, in order: its own, then its riders'.
func (m *Message) Pieces() []*Content {
	pieces := []*Content{&m.Content}
	for _, rider := range m.Riders {
		pieces = append(pieces, &rider.Content)
	}
	return pieces
}

// Follow brings a copy of a rider up to where its leader stands.
func (m *Message) Follow(leader *Message) {
	m.Provider, m.Attempts, m.Code, m.State, m.Reason = leader.Provider, leader.Attempts, leader.Code, leader.State, leader.Reason
	m.Cost, m.SupersededBy, m.History = leader.Cost, leader.SupersededBy, append(m.History[:1:1], leader.History[1:]...)
}

// GatherKey is shared by the pieces of one long message. It names no provider, so no receipt can have it.
func (m *Message) GatherKey() CarrierKey {
	p := m.Content.Piece
	return CarrierKey{ID: strings.Join([]string{
		string(m.Account), string(m.Provider), strconv.Itoa(int(p.Ref)), strconv.Itoa(int(p.Of)), m.To.Digits(), m.From.Digits(),
	}, "/")}
}

// TextOf decodes pieces. Neighbours in one alphabet are joined first, since a character may have been cut in two.
func TextOf(pieces []*Content) string {
	var s strings.Builder
	for len(pieces) > 0 {
		first, data := pieces[0], []byte(nil)
		for ; len(pieces) > 0 && pieces[0].Alphabet == first.Alphabet; pieces = pieces[1:] {
			data = append(data, pieces[0].Data...)
		}
		s.WriteString(text.DecodeUnder(first.Alphabet, first.UDH, data))
	}
	return s.String()
}

// Inbound is one PDU or request that a handset's message came in.
type Inbound struct {
	ID       SourceID // given by the worker, so that a handoff that is repeated stores it once
	Provider ProviderName
	From, To Address
	Content  Content
}
