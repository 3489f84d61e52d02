package storetest

import (
	"bytes"
	"maps"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// model is the contract at its plainest: it keeps lists, and answers by looking through them.
type model struct {
	messages map[messages.SourceID]*messages.Message
	trimmed  map[messages.SourceID]messages.Instant // the latest cutoff since each finished
	notices  []*messages.Notice
	streams  map[messages.AccountName]*modelStream
	claims   map[persistence.ClaimKey]persistence.Claim
	counters map[persistence.CounterName]int64
	lapses   map[persistence.CounterName]messages.Instant
	rows     map[persistence.RowKey][]byte
	blocks   []persistence.Block
}

type modelStream struct {
	next      messages.Cursor
	events    []messages.Event
	committed []messages.Instant
}

func newModel() *model {
	return &model{
		messages: map[messages.SourceID]*messages.Message{},
		trimmed:  map[messages.SourceID]messages.Instant{},
		streams:  map[messages.AccountName]*modelStream{},
		claims:   map[persistence.ClaimKey]persistence.Claim{},
		counters: map[persistence.CounterName]int64{},
		lapses:   map[persistence.CounterName]messages.Instant{},
		rows:     map[persistence.RowKey][]byte{},
	}
}

// commit takes the first cursor of a new stream from the store, whose clock it cannot know.
func (m *model) commit(batch *persistence.Batch, origins map[messages.AccountName]messages.Cursor) persistence.Outcome {
	outcome := persistence.Outcome{Cursors: map[messages.AccountName]messages.Cursor{}}
	for i, u := range batch.Units {
		if !m.allows(u, batch.Block.At) {
			outcome.Dropped = append(outcome.Dropped, i)
			continue
		}
		given := map[messages.EventID]messages.Cursor{}
		for _, e := range u.Events {
			given[e.ID] = m.append(e, batch.Block.At, origins[e.Account])
			if outcome.Cursors[e.Account] == 0 {
				outcome.Cursors[e.Account] = given[e.ID]
			}
		}
		m.apply(u, given)
	}
	m.blocks = append(m.blocks, batch.Block)
	m.blocks[len(m.blocks)-1].Dropped = outcome.Dropped
	return outcome
}

func (m *model) allows(u persistence.Unit, now messages.Instant) bool {
	stale := func(c persistence.Change) bool {
		stored := m.messages[c.New.ID]
		return c.Old != nil && (stored == nil || stored.Final() || stored.Version != c.Old.Version)
	}
	missing := func(n *messages.Notice) bool { return !slices.ContainsFunc(m.notices, samePlace(n)) }
	taken := func(c persistence.Claim) bool {
		return m.claims[c.Key].Expires > now && !bytes.Equal(m.claims[c.Key].Value, c.Replaces)
	}
	counters := maps.Clone(m.counters)
	overdrawn := func(a persistence.Adjustment) bool {
		next, ok := a.Apply(counters[a.Counter])
		counters[a.Counter] = next
		return !ok
	}
	return !slices.ContainsFunc(u.Changes, stale) && !slices.ContainsFunc(u.Settled, missing) &&
		!slices.ContainsFunc(u.Claims, taken) && !slices.ContainsFunc(u.Adjustments, overdrawn)
}

func samePlace(n *messages.Notice) func(*messages.Notice) bool {
	return func(other *messages.Notice) bool { return other.ID == n.ID && other.Place == n.Place }
}

func (m *model) append(e *messages.Event, now messages.Instant, origin messages.Cursor) messages.Cursor {
	s := m.streams[e.Account]
	if s == nil {
		s = &modelStream{next: origin}
		m.streams[e.Account] = s
	}
	s.events, s.committed = append(s.events, numbered(s.next, e)...), append(s.committed, now)
	s.next++
	return s.next - 1
}

func (m *model) apply(u persistence.Unit, given map[messages.EventID]messages.Cursor) {
	for _, c := range u.Changes {
		m.messages[c.New.ID] = c.New
	}
	for _, n := range u.Settled {
		m.notices = slices.DeleteFunc(m.notices, samePlace(n))
	}
	for _, n := range u.Notices {
		stored := *n
		if cursor, among := given[n.Event.ID]; among {
			stored.Event.Cursor = cursor
		}
		m.notices = append(m.notices, &stored)
	}
	for _, c := range u.Claims {
		m.claims[c.Key] = c
	}
	for _, a := range u.Adjustments {
		m.counters[a.Counter], _ = a.Apply(m.counters[a.Counter])
		m.lapses[a.Counter] = max(m.lapses[a.Counter], a.KeptUntil())
	}
	for _, r := range u.Puts {
		if m.rows[r.Key] = r.Value; len(r.Value) == 0 {
			delete(m.rows, r.Key)
		}
	}
}

func (m *model) trim(before persistence.Cutoffs) {
	for id, message := range m.messages {
		if message.Final() {
			m.trimmed[id] = max(m.trimmed[id], before.Messages)
		}
	}
	for _, s := range m.streams {
		for len(s.events) > 0 && s.committed[0] < before.Events {
			s.events, s.committed = s.events[1:], s.committed[1:]
		}
	}
	maps.DeleteFunc(m.claims, func(_ persistence.ClaimKey, c persistence.Claim) bool { return c.Expires < before.Claims })
	for name, until := range m.lapses {
		if until != 0 && until < before.Counters {
			m.counters[name], m.lapses[name] = 0, 0
		}
	}
	for _, span := range before.Rows {
		for _, r := range m.within(span) {
			delete(m.rows, r.Key)
		}
	}
	for len(m.blocks) > 1 && m.blocks[0].At < before.Ledger {
		m.blocks = m.blocks[1:]
	}
}

func (m *model) within(span persistence.Span) (rows []persistence.Row) {
	for _, key := range slices.Sorted(maps.Keys(m.rows)) {
		if key >= span.From && key < span.To {
			rows = append(rows, persistence.Row{Key: key, Value: m.rows[key]})
		}
	}
	return rows
}

// where returns the matching messages in order of id.
func (m *model) where(match func(*messages.Message) bool) []*messages.Message {
	return slices.DeleteFunc(byID(slices.Collect(maps.Values(m.messages))), func(m *messages.Message) bool { return !match(m) })
}

func (m *model) depths() persistence.Depths {
	depths := persistence.Depths{}
	for _, message := range m.messages {
		depths[message.Place.Queue]++
	}
	for _, n := range m.notices {
		depths[n.Place.Queue]++
	}
	delete(depths, "")
	return depths
}

// page returns the first rows after a position.
func page[T interface{ Position() messages.Position }](rows []T, after messages.Position, limit int) []T {
	rows = slices.DeleteFunc(rows, func(r T) bool { return r.Position().Compare(after) <= 0 })
	slices.SortFunc(rows, func(a, b T) int { return a.Position().Compare(b.Position()) })
	return rows[:min(limit, len(rows))]
}
