package simulator

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
)

// ErrBacklogFull is returned for an inbound message that the backlog has no room for.
var ErrBacklogFull = errors.New("the backlog is full")

// Inbound is a handset's message, and what befalls it on the way.
type Inbound struct {
	From, To messages.Address
	Text     string // goes as GSM if every character fits, and otherwise as UCS-2
	Split    Split
	Charset  text.Charset // what the carrier puts in place of GSM

	Shuffle  bool // its parts never come in order
	Repeat   bool // each part but the last to be sent comes twice
	Straggle bool // the last part to be sent comes again a second later, as if its acknowledgement had been lost
	Omit     int  // the number of a part that never comes
}

// SendInbound gives a message to whichever receivers are bound, or bind next.
// A PDU is offered again after a refusal or the end of its link, until it is acknowledged.
func (c *Carrier) SendInbound(in Inbound) (err error) {
	c.locked(func() { err = c.sendInbound(&in) })
	return err
}

func (c *Carrier) sendInbound(in *Inbound) error {
	c.reference++
	bodies, err := in.bodies(uint16(c.firstID) + c.reference)
	if err != nil {
		return err
	}
	if in.Shuffle && len(bodies) > 1 {
		last := bodies[len(bodies)-1] // which goes first, so that no draw leaves them in order
		c.random.Shuffle(len(bodies)-1, func(i, j int) { bodies[i], bodies[j] = bodies[j], bodies[i] })
		bodies = slices.Insert(bodies[:len(bodies)-1], 0, last)
	}
	if in.Repeat && len(bodies) > 1 {
		bodies = slices.Concat(bodies[:len(bodies)-1], bodies)
	}
	prompt := len(bodies)
	if in.Straggle && prompt > 0 {
		bodies = append(bodies, bodies[prompt-1])
	}
	if c.counters.Backlog+len(bodies) > c.options.Backlog {
		return ErrBacklogFull
	}
	for i, body := range bodies {
		c.counters.Backlog++
		if d := (&delivery{inbound: body}); i < prompt {
			c.offer(d)
		} else {
			c.retryDelay.add(func() { c.offer(d) })
		}
	}
	return nil
}

func (in *Inbound) bodies(reference uint16) (bodies [][]byte, _ error) {
	alphabet, parts := in.Split.cut(in.Text)
	switch {
	case len(parts) > math.MaxUint8 || len(parts[0]) > math.MaxUint16:
		return nil, errors.New("the text is too long for one message")
	case in.Omit < 0 || in.Omit > len(parts):
		return nil, fmt.Errorf("there is no part %d to omit: the text makes %d", in.Omit, len(parts))
	}
	for i, part := range parts {
		m := smpp.ShortMessage{From: in.From, To: in.To, Content: messages.Content{Alphabet: alphabet, Data: part, Payload: in.Split == Payload}}
		if alphabet == text.UCS2 {
			m.Content.DataCoding = data.UCS2Coding
		}
		if len(parts) > 1 {
			in.Split.mark(&m.Content, reference, byte(i+1), byte(len(parts)))
		}
		if m.Content = smpp.WriteAs(m.Content, in.Charset); i+1 != in.Omit {
			bodies = append(bodies, m.Append(nil))
		}
	}
	return bodies, nil
}
