package embedded

import (
	"bytes"
	"math"

	"github.com/baton/baton/messages"
)

var (
	firstPosition = messages.Position{Due: math.MinInt64}
	lastPosition  = messages.Position{Due: math.MaxInt64, ID: [16]byte(bytes.Repeat([]byte{0xFF}, 16))}
)

// mark is the low-water mark of an index that is emptied from the front. Deleted rows stay until a compaction
// reaches them, and a scan from the start would step over millions. Its methods run under the store's mu.
type mark struct {
	low     messages.Position // no row is below it
	probing bool              // a reader is looking for the first row
	added   messages.Position // the lowest row that was added since the probe began
}

// lower notes that a row was added.
func (m *mark) lower(p messages.Position) {
	m.low, m.added = earlier(m.low, p), earlier(m.added, p)
}

// probe is one reader's scan of an index. If it starts at the mark, the first row that it meets is the new mark.
type probe struct {
	from, first messages.Position
	mark        *mark // nil if the probe will not move it
}

// probe begins a scan of the rows after a position.
func (m *mark) probe(after messages.Position) probe {
	p := probe{from: m.low, first: m.low}
	if after != (messages.Position{}) && after.Compare(m.low) >= 0 {
		p.from = following(after)
	} else if !m.probing {
		m.probing, m.added, p.mark = true, lastPosition, m
	}
	return p
}

func (p *probe) end() {
	if m := p.mark; m != nil {
		m.low, m.probing = earlier(p.first, m.added), false
	}
}

// scan visits the first rows up to and including a position. Key spells a position in the index.
func (p *probe) scan(v *view, key func(messages.Position) tuple, until messages.Position, limit int, visit func(messages.Position, []byte)) {
	if limit <= 0 || until.Compare(p.from) < 0 {
		return
	}
	first := until
	for k, value := range v.scan(key(p.from), key(until).successor()) {
		at := v.suffix(k, positionSize).position()
		first = earlier(first, at)
		visit(at, value)
		if limit--; limit == 0 {
			break
		}
	}
	if v.err == nil {
		p.first = first
	}
}

const positionSize = 8 + 16

func earlier(p, q messages.Position) messages.Position {
	if q.Compare(p) < 0 {
		return q
	}
	return p
}

// following is the least position above p. No row is due at the end of time, so lastPosition is its own.
func following(p messages.Position) messages.Position {
	if p == lastPosition {
		return p
	}
	for i := len(p.ID) - 1; i >= 0; i-- {
		if p.ID[i]++; p.ID[i] != 0 {
			return p
		}
	}
	p.Due++
	return p
}
