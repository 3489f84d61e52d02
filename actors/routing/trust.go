package routing

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/messages"
)

const (
	// An outcome moves the score by a share that grows with the time since the last one,
	// so that a busy route is steady and a few probes are enough to clear a provider.
	leastShare, mostShare = 0.02, 0.1
	mostShareAfter        = 5 * time.Second
	halfLife              = 30 * time.Minute // of distrust

	// A provider that is skipped gets a message after so long, or after so many have passed it by.
	probeAfter = 5 * time.Second
	probeEvery = 100

	latencyShare   = 0.1
	slowestReceipt = time.Minute      // a later one says more of the handset than of the provider
	assumedLatency = 10 * time.Second // until there is a receipt
	halvingLatency = 30 * time.Second // halves a provider's merit
	silenceAfter   = 20               // messages sent with no receipt since, from which the wait itself counts as latency
)

// Trust scores each provider in each country by the outcomes that are its own doing. It is safe for concurrent use.
// It holds one record for each such pair, however many messages there are.
type Trust struct {
	mu      sync.Mutex
	records map[destination]*record
}

type destination struct {
	provider messages.ProviderName
	country  messages.Country
}

// record is nil for a newcomer.
type record struct {
	distrust  float64 // 1 less the score, as it was at judged
	judged    messages.Instant
	successes uint64
	faults    uint64

	latency     time.Duration // zero until there is a receipt
	unanswered  int           // messages sent since the last receipt
	silentSince messages.Instant

	skipped int // since the last probe
	probed  messages.Instant
}

// NewTrust trusts everybody.
func NewTrust() *Trust { return &Trust{records: map[destination]*record{}} }

func (r *record) score(now messages.Instant) float64 {
	if r == nil || r.distrust == 0 {
		return 1
	}
	return 1 - r.distrust*math.Exp2(-float64(max(now.Sub(r.judged), 0))/float64(halfLife))
}

// below spares the arithmetic where decay cannot change the answer.
func (r *record) below(least float64, now messages.Instant) bool {
	return r != nil && 1-r.distrust < least && r.score(now) < least
}

func (r *record) judge(fault bool, now messages.Instant) {
	share := min(max(mostShare*float64(now.Sub(r.judged))/float64(mostShareAfter), leastShare), mostShare)
	r.distrust, r.judged = (1-r.score(now))*(1-share), now
	if fault {
		r.distrust += share
		r.faults++
	} else {
		r.successes++
	}
}

// wait is how long a receipt takes. It shows a provider that has fallen silent long before any deadline does.
func (r *record) wait(now messages.Instant) time.Duration {
	if r == nil {
		return 0
	}
	if r.unanswered >= silenceAfter {
		return max(r.latency, now.Sub(r.silentSince))
	}
	return r.latency
}

func (r *record) merit(now messages.Instant) float64 {
	wait := r.wait(now)
	if r == nil || r.latency == 0 {
		wait = max(wait, assumedLatency)
	}
	return r.score(now) / (1 + float64(wait)/float64(halvingLatency))
}

func (r *record) timeReceipt(took time.Duration) {
	took = min(max(took, time.Millisecond), slowestReceipt)
	r.latency = cmp.Or(r.latency, took)
	r.latency += time.Duration(latencyShare * float64(took-r.latency))
}

// outcome is what a change of a message says of its provider.
type outcome uint8

const (
	nothing     outcome = iota
	fault               // the provider's own
	taken               // a receipt is awaited
	carried             // by a provider that gives no receipts
	delivered           // by its receipt
	undelivered         // which may be the handset's doing, but shows that receipts come
)

// outcomeOf does not blame a message given up in doubt, since the gateway's own restart can end one that way.
func outcomeOf(old, m *messages.Message) outcome {
	switch {
	case old.Stage != messages.Routed && old.Stage != messages.Awaiting:
		return nothing
	case m.Tries.Retries > old.Tries.Retries, m.Tries.Resends > old.Tries.Resends, m.Reason == messages.NoReceipt, handedOn(old, m):
		return fault
	case m.State == messages.Delivered:
		return delivered
	case m.Final() && m.State == messages.Sent:
		return carried
	case m.Final() && old.Stage == messages.Awaiting:
		return undelivered
	case m.Stage == messages.Awaiting && old.Stage == messages.Routed:
		return taken
	}
	return nothing
}

// handedOn reports whether the provider gave a refusal that calls for another provider.
func handedOn(old, m *messages.Message) bool {
	last := len(old.Attempts) - 1
	return last >= 0 && last < len(m.Attempts) && m.Attempts[last] != old.Attempts[last]
}

// Observe learns from a committed change.
func (t *Trust) Observe(old, m *messages.Message, now messages.Instant) {
	outcome := outcomeOf(old, m)
	if outcome == nothing {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	key := destination{old.Provider, m.Country}
	r := t.records[key]
	if r == nil {
		r = new(record)
		t.records[key] = r
	}
	switch outcome {
	case taken:
		if r.unanswered++; r.unanswered == 1 {
			r.silentSince = now
		}
	case undelivered:
		r.unanswered = 0
	case delivered:
		if r.unanswered = 0; old.Stage == messages.Awaiting {
			r.timeReceipt(now.Sub(old.ChangedAt()))
		}
		fallthrough
	default:
		r.judge(outcome == fault, now)
	}
}

// sift leaves out the providers under the query's MinTrust, but puts first one that is due a probe.
func (t *Trust) sift(o order, names []messages.ProviderName, q *Query) order {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A piece is no probe, since the rest of its message might be refused.
	kept, mayProbe := o[:0], !q.Dry && !q.Content.Piece.Valid()
	for _, provider := range o {
		switch r := t.records[destination{names[provider], q.Country}]; {
		case !r.below(q.MinTrust, q.Now):
			kept = append(kept, provider)
		case mayProbe && r.probe(q.Now):
			kept, mayProbe = append(kept, provider), false
			kept.promote(provider)
		}
	}
	return kept
}

// probe counts a message that would pass the provider by, and reports whether it should try it after all.
func (r *record) probe(now messages.Instant) bool {
	if r.skipped++; r.skipped < probeEvery && now.Sub(max(r.probed, r.judged)) < probeAfter {
		return false
	}
	r.skipped, r.probed = 0, now
	return true
}

func (t *Trust) merits(merits []float64, names []messages.ProviderName, q *Query) []float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		merits = append(merits, t.records[destination{name, q.Country}].merit(q.Now))
	}
	return merits
}

// Score is what is known of a provider in a country.
type Score struct {
	Provider  messages.ProviderName `json:"provider"`
	Country   messages.Country      `json:"country"`
	Trust     float64               `json:"trust"`
	LatencyMS int64                 `json:"receipt_latency_ms"` // 0 while unknown
	Successes uint64                `json:"successes"`
	Faults    uint64                `json:"faults"`
}

func (t *Trust) scoreOf(key destination, now messages.Instant) Score {
	r := t.records[key]
	s := Score{Provider: key.provider, Country: key.country, Trust: r.score(now), LatencyMS: r.wait(now).Milliseconds()}
	if r != nil {
		s.Successes, s.Faults = r.successes, r.faults
	}
	return s
}

// Scores lists the present scores by provider and country. Newcomers are left out.
func (t *Trust) Scores() []Score {
	t.mu.Lock()
	now, scores := messages.At(time.Now()), make([]Score, 0, len(t.records))
	for key := range t.records {
		scores = append(scores, t.scoreOf(key, now))
	}
	t.mu.Unlock()
	slices.SortFunc(scores, func(a, b Score) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Country, b.Country))
	})
	return scores
}
