package schema

import (
	"encoding/hex"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

// Message is what an account sees of its message. It names no provider.
type Message struct {
	ID           string            `json:"id"`
	State        string            `json:"state"`
	Final        bool              `json:"final"`
	From         string            `json:"from"`
	To           string            `json:"to"`
	Text         string            `json:"text,omitempty"`
	Data         string            `json:"data,omitempty"`
	UDH          string            `json:"udh,omitempty"`
	Parts        int               `json:"parts"`
	Encoding     string            `json:"encoding"`
	Reference    string            `json:"reference,omitempty"`
	Lane         messages.LaneName `json:"lane"`
	Priority     messages.Priority `json:"priority"`
	Country      messages.Country  `json:"country,omitempty"`
	Price        messages.Money    `json:"price,omitzero"` // of one part
	Charged      messages.Money    `json:"charged,omitzero"`
	Refunded     bool              `json:"refunded,omitzero"`
	SupersededBy string            `json:"superseded_by,omitempty"`
	Reason       string            `json:"reason,omitempty"`
	ErrorCode    string            `json:"error_code,omitempty"`
	AcceptedAt   time.Time         `json:"accepted_at"`
	UpdatedAt    time.Time         `json:"updated_at"`
	SendAt       time.Time         `json:"send_at,omitzero"`
	ExpiresAt    time.Time         `json:"expires_at"`
	History      []Transition      `json:"history"`
}

// Transition is one line of a message's history.
type Transition struct {
	At     time.Time `json:"at"`
	State  string    `json:"state"`
	Reason string    `json:"reason,omitempty"`
}

// Describe shows a message, with its content for as long as the store keeps that.
func Describe(m *messages.Message) *Message {
	c := &m.Content
	view := &Message{
		ID: m.ID.String(), State: m.State.String(), Final: m.Final(), From: m.From.String(), To: m.To.String(),
		UDH: hex.EncodeToString(c.UDH), Parts: m.Segments, Encoding: c.Alphabet.String(),
		Reference: m.Reference, Reason: m.Reason.String(), ErrorCode: m.Code,
		Lane: m.Lane, Priority: m.Priority, Country: m.Country, Price: m.Price, Charged: m.Charged, Refunded: m.Refunded,
		AcceptedAt: m.History[0].At.Time(), UpdatedAt: m.ChangedAt().Time(), ExpiresAt: m.ExpiresAt.Time(),
	}
	if c.Alphabet == text.Binary {
		view.Data = hex.EncodeToString(c.Data)
	} else {
		view.Text = text.Decode(c.Alphabet, c.Data)
	}
	if m.State == messages.Superseded {
		view.SupersededBy = m.SupersededBy.String()
	}
	if m.SendAt != 0 {
		view.SendAt = m.SendAt.Time()
	}
	for _, t := range m.History {
		view.History = append(view.History, Transition{t.At.Time(), t.State.String(), t.Reason.String()})
	}
	return view
}
