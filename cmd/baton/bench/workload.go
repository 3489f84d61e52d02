package bench

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"net/url"
	"strconv"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
)

const (
	sender = "Bench"

	// A recipient is 999, which no country has, then four digits for the run, then eight for the message.
	firstNumber = 999_0000_0000_0000
	mostRuns    = 10_000

	scatter = 61_803_399 // has no factor in common with MaxCount, so its multiples reach every recipient once
)

// sample is one text: as a client sends it, and as the carrier must get it.
type sample struct {
	text, query string
	content     messages.Content
	parts       []text.Segment
}

// workload says what the nth message of a run is.
type workload struct {
	first           int64
	stride, inverse int64 // from a message's number to its recipient's last digits, and back
	count           int
	samples         []sample
}

func newWorkload(p Plan) *workload {
	w := &workload{first: firstNumber + rand.Int64N(mostRuns)*MaxCount, stride: 1, count: p.Count}
	if p.Providers > 1 { // they are chosen by prefix
		w.stride = scatter
	}
	w.inverse = new(big.Int).ModInverse(big.NewInt(w.stride), big.NewInt(MaxCount)).Int64()
	texts := []string{plainText}
	if p.Mixed {
		texts = mixedTexts(min(p.Count, mostTexts))
	}
	for _, t := range texts {
		w.samples = append(w.samples, newSample(t, p.Ingress))
	}
	return w
}

func newSample(t string, ingress Ingress) sample {
	c := messages.TextContent(t)
	s := sample{text: t, query: url.QueryEscape(t), content: c, parts: text.Split(c.Alphabet, nil, c.Data, 0)}
	if c.Alphabet == text.UCS2 { // Kannel does not choose it unasked
		s.query += "&coding=2&charset=UTF-8"
	}
	if ingress == SMPP { // a long text goes whole, in message_payload, and the gateway leaves it so
		s.content.Payload, s.parts = len(s.parts) > 1, []text.Segment{{Data: c.Data}}
	}
	return s
}

func (w *workload) sample(n int) *sample { return &w.samples[n%len(w.samples)] }

func (w *workload) appendRecipient(b []byte, n int) []byte {
	return strconv.AppendInt(b, w.first+int64(n)*w.stride%MaxCount, 10)
}

// appendMessage leaves the JSON object open, for more fields.
func (w *workload) appendMessage(b []byte, n int) []byte {
	b = w.appendRecipient(append(b, `{"from":"`+sender+`","to":"+`...), n)
	return append(append(append(b, `","text":"`...), w.sample(n).text...), '"')
}

// find returns the message that a recipient belongs to, if it is one of this run.
func (w *workload) find(recipient string) (n int, ok bool) {
	number, err := strconv.ParseInt(recipient, 10, 64)
	if err != nil || number < w.first || number >= w.first+MaxCount {
		return 0, false
	}
	n = int((number - w.first) * w.inverse % MaxCount)
	return n, n < w.count
}

// part says which part of the sample the content is, and whether it is intact.
func (s *sample) part(c *messages.Content) (i int, intact bool) {
	if len(c.UDH) > 0 {
		i = int(c.UDH[len(c.UDH)-1]) - 1 // a concatenation element ends with the part's number
	}
	if i < 0 || i >= len(s.parts) {
		return 0, false
	}
	return i, c.DataCoding == s.content.DataCoding && len(c.UDH) == len(s.parts[i].UDH) && bytes.Equal(c.Data, s.parts[i].Data)
}

// allParts has a bit for each part.
func (s *sample) allParts() uint8 { return 1<<len(s.parts) - 1 }
