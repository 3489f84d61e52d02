package storetest

import (
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Few names and times, so that histories often come back to the same ones.
var (
	someQueues     = []messages.QueueName{queueA, queueB}
	someOutboxes   = []messages.QueueName{outboxA, outboxB}
	someAccounts   = []messages.AccountName{account, account + "2"}
	someProviders  = []messages.ProviderName{provider, provider + "2"}
	someCarrierIDs = []string{"", "1", "01", "21", "A", "a"}
	someClaims     = []persistence.ClaimKey{"", "k", "k\x00", "key"}
	someCounters   = []persistence.CounterName{"a", "ab"}
	someRows       = []persistence.RowKey{"a/", "a/\x00", "a/1", "a/11", "a0", "b/1"}
	someWaits      = []time.Duration{0, time.Microsecond, time.Second, 6 * time.Second, time.Minute}
	someTimes      = []messages.Instant{1, start - 1, start, start + 1, start + 256, start << 1}
	someLimits     = []int{1, 2, many}
)

func checkModel(t *testing.T, backend Backend) {
	prefer(t, "rapid.seed", "1")
	prefer(t, "rapid.checks", "8")
	prefer(t, "rapid.steps", "150")
	rapid.Check(t, func(rt *rapid.T) {
		h := &history{client: newClient(rt, backend.New(t), backend.Durable), t: rt, model: newModel()}
		defer h.close()
		actions := []func(){
			h.commitSome, h.commitSome, h.commitSome, h.commitSome, h.commitSome, h.commitAgain, h.trimSome,
			h.readMessages, h.readQueue, h.readOverdue, h.readAwaiting, h.readNotices, h.readEvents, h.readRows, h.readRest,
		}
		rt.Repeat(map[string]func(*rapid.T){"step": func(*rapid.T) {
			if h.one(40) {
				h.restart()
			}
			pick(h, actions)()
		}})
		for _, action := range actions {
			action()
		}
	})
}

// prefer sets one of rapid's flags until t ends, unless the command line has.
func prefer(t *testing.T, name, value string) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		set := func(value string) {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
		set(value)
		t.Cleanup(func() { set(f.DefValue) })
	}
}

// history does the same things to a store and to the model.
type history struct {
	*client
	t     *rapid.T
	model *model

	versions []*messages.Message // every one that was stored, so most are stale
	posted   []*messages.Notice  // likewise
	named    map[[16]byte]bool   // by the batch being made
	claimed  map[persistence.ClaimKey]bool

	batch   *persistence.Batch // the last
	outcome persistence.Outcome
}

// index is evenly spread, which rapid's own numbers are not.
func (h *history) index(n int) int {
	return int((rapid.Uint64().Draw(h.t, "choice") + h.serial) * 0x9E3779B97F4A7C15 >> 33 % uint64(n))
}

func (h *history) one(in int) bool       { return h.index(in) == 0 }
func pick[T any](h *history, from []T) T { return from[h.index(len(from))] }

func (h *history) commitSome() {
	h.wait(pick(h, someWaits))
	h.named, h.claimed = map[[16]byte]bool{}, map[persistence.ClaimKey]bool{}
	units := make([]persistence.Unit, h.index(6))
	for i := range units {
		units[i] = h.unit()
	}
	h.batch = h.client.batch(units...)
	h.outcome = h.send(h.batch)
	sameOutcome(h, h.outcome, h.model.commit(h.batch, h.outcome.Cursors))
	for _, u := range h.batch.Kept(h.outcome.Dropped) {
		for _, c := range u.Changes {
			h.versions = append(h.versions, c.New)
		}
		h.posted = append(h.posted, u.Notices...)
	}
}

func (h *history) commitAgain() {
	if h.batch != nil {
		h.batch.Lease = h.lease
		sameOutcome(h, h.send(h.batch), h.outcome)
	}
}

func (h *history) trimSome() {
	ago := func() messages.Instant { return h.now.Add(pick(h, someWaits[:4]) - pick(h, someWaits)) }
	before := persistence.Cutoffs{Messages: ago(), Events: ago(), Claims: ago(), Ledger: ago(), Counters: ago(), Rows: []persistence.Span{h.span()}}
	h.trim(before)
	h.model.trim(before)
}

// unit has each of its parts by chance.
func (h *history) unit() (u persistence.Unit) {
	for _, part := range []func() persistence.Unit{
		h.admitOne, h.changeOne, h.changeOne, h.tellOne, h.settleOne, h.claimOne, h.adjustOne, h.adjustOne, h.putOne,
	} {
		if h.one(3) {
			u = together(u, part())
		}
	}
	return u
}

func (h *history) step() step {
	switch h.index(7) {
	case 0, 1:
		return in(pick(h, someQueues), pick(h, someTimes))
	case 2:
		return in("", 0)
	case 3:
		return until(pick(h, someTimes))
	case 4:
		return until(0)
	default:
		return takenBy(pick(h, someProviders), pick(h, someCarrierIDs), pick(h, someCarrierIDs))
	}
}

func (h *history) admitOne() persistence.Unit { return admit(h.message(h.step(), h.step())) }

func (h *history) changeOne() persistence.Unit {
	old, ok := choose(h, h.model.where(func(m *messages.Message) bool { return !m.Final() }), h.versions)
	if !ok || h.named[old.ID] {
		return persistence.Unit{}
	}
	h.named[old.ID] = true
	if h.one(4) {
		return change(old, next(old, finishedAt(h.now)))
	}
	return change(old, next(old, h.step(), h.step()))
}

// choose takes a row that is stored, or now and then one that once was.
func choose[T any](h *history, stored, ever []T) (row T, ok bool) {
	if h.one(6) {
		stored = ever
	}
	if len(stored) == 0 {
		return row, false
	}
	return pick(h, stored), true
}

func (h *history) tellOne() persistence.Unit {
	n := h.notice(pick(h, someOutboxes), pick(h, someTimes))
	n.Event.Account = pick(h, someAccounts)
	return pick(h, []persistence.Unit{tell(&n.Event), post(n), together(tell(h.event(account), &n.Event), post(n))})
}

// settleOne may put the notice back, in its old place or another.
func (h *history) settleOne() persistence.Unit {
	n, ok := choose(h, h.model.notices, h.posted)
	if !ok || h.named[n.ID] {
		return persistence.Unit{}
	}
	h.named[n.ID] = true
	retry := *n
	retry.Place.Due, retry.Tries = pick(h, someTimes), n.Tries+1
	return pick(h, []persistence.Unit{settle(n), settle(n), together(settle(n), post(&retry))})
}

func (h *history) claimOne() persistence.Unit {
	k := pick(h, someClaims)
	if h.claimed[k] {
		return persistence.Unit{}
	}
	h.claimed[k] = true
	u := claim(k, messages.SourceID(h.id()).String(), h.now.Add(pick(h, someWaits)))
	u.Claims[0].Replaces = pick(h, [][]byte{nil, h.model.claims[k].Value, h.model.claims[pick(h, someClaims)].Value})
	return u
}

func (h *history) adjustOne() persistence.Unit {
	return apply(persistence.Adjustment{
		Counter: pick(h, someCounters), By: int64(h.index(7) - 3),
		Floor: pick(h, []int64{0, 0, -4, 1}), Ceiling: pick(h, []int64{0, 0, -2, 3}),
		Expires: pick(h, []messages.Instant{0, h.now.Add(-pick(h, someWaits))}),
	})
}

func (h *history) putOne() persistence.Unit {
	return put(row(pick(h, someRows), pick(h, []string{"", "1", "2", "3"})))
}

func (h *history) span() persistence.Span {
	return persistence.Span{From: pick(h, someRows), To: pick(h, someRows)}
}

func (h *history) readRows() {
	span, limit := h.span(), pick(h, someLimits)
	want := h.model.within(span)
	same(h, "rows", h.rows(span, limit), want[:min(limit, len(want))])
	are(h, "values", h.values(span.From, span.To), h.model.rows[span.From], h.model.rows[span.To])
	same(h, "live messages", h.scan(persistence.Live, 20), h.model.where(func(m *messages.Message) bool { return !m.Final() }))
}

func (h *history) readMessages() {
	want := h.model.where(func(*messages.Message) bool { return true })
	got := h.find(want...)
	same(h, "number of answers", len(got), len(want))
	for i, m := range want {
		cutoff := h.model.trimmed[m.ID]
		if cutoff > mustBeGoneBy(m) || cutoff > m.ChangedAt() && got[i] == nil {
			m = nil
		}
		same(h, "message", got[i], m)
	}
}

// position is the front, or near a time that rows have.
func (h *history) position() messages.Position {
	if h.one(2) || len(h.versions) == 0 {
		return front
	}
	return messages.Position{Due: pick(h, someTimes), ID: pick(h, h.versions).ID}
}

func (h *history) readQueue() {
	for _, queue := range someQueues {
		after, limit := h.position(), pick(h, someLimits)
		rows := h.model.where(func(m *messages.Message) bool { return m.Place.Queue == queue })
		same(h, "queue", h.queued(queue, after, limit), page(rows, after, limit))
	}
}

func (h *history) readNotices() {
	for _, queue := range someOutboxes {
		after, limit := h.position(), pick(h, someLimits)
		rows := slices.DeleteFunc(slices.Clone(h.model.notices), func(n *messages.Notice) bool { return n.Place.Queue != queue })
		same(h, "notices", h.notices(queue, after, limit), page(rows, after, limit))
	}
}

// readOverdue leaves the order of equal deadlines to the store.
func (h *history) readOverdue() {
	now, limit := pick(h, someTimes), pick(h, someLimits)
	var got, want []messages.Instant
	for _, m := range h.model.where(func(m *messages.Message) bool { return m.Deadline != 0 && m.Deadline <= now }) {
		want = append(want, m.Deadline)
	}
	for _, m := range h.overdue(now, limit) {
		same(h, "overdue message", m, h.model.messages[m.ID])
		got = append(got, m.Deadline)
	}
	slices.Sort(want)
	same(h, "deadlines", got, want[:min(limit, len(want))])
}

func (h *history) readAwaiting() {
	var keys []messages.CarrierKey
	for range h.index(5) {
		keys = append(keys, messages.KeyFor(pick(h, someProviders), pick(h, someCarrierIDs)))
	}
	asked := func(k messages.CarrierKey) bool { return slices.Contains(keys, k) }
	same(h, "awaiting", h.awaiting(keys...), h.model.where(func(m *messages.Message) bool { return slices.ContainsFunc(m.CarrierKeys(), asked) }))
}

func (h *history) readEvents() {
	for _, name := range someAccounts {
		s, limit := h.model.streams[name], pick(h, someLimits)
		if s == nil {
			are(h, "events", h.events(name, 0, limit))
			continue
		}
		same(h, "oldest events", h.events(name, 0, limit), s.events[:min(limit, len(s.events))])
		if len(s.events) > 0 {
			i := h.index(len(s.events))
			same(h, "events", h.events(name, s.events[i].Cursor, many), s.events[i+1:])
		}
		h.cursorGone(name, s.next)
		h.cursorGone(name, s.next-messages.Cursor(len(s.events))-2)
	}
}

func (h *history) readRest() {
	same(h, "depths", h.depths(), h.model.depths())
	sameBlocks(h, h.ledger(0, many), h.model.blocks...)
	for _, name := range someCounters {
		are(h, "counter", h.counters(name), h.model.counters[name])
	}
	now := pick(h, []messages.Instant{1, h.now})
	for i, got := range h.claims(now, someClaims...) {
		want := h.model.claims[someClaims[i]]
		if want.Expires <= now {
			want.Value = nil
		}
		same(h, "claim", got, want.Value)
	}
}
