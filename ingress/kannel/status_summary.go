package kannel

import (
	"fmt"
	"time"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
)

// summary is the gateway in the terms of Kannel's status page.
type summary struct {
	Status string
	traffic
	ToCarriers, ToClients, Stored int64
	Links                         []link
}

type link struct {
	Name, Status string
	traffic
	Failed, Queued int64
}

type traffic struct{ Received, Sent, Receipts flow }

type flow struct {
	Total     int64
	perSecond [3]float64 // over one minute, five minutes, and the life of the process
}

// Rates is Kannel's triple.
func (f flow) Rates() string {
	return fmt.Sprintf("%.2f,%.2f,%.2f", f.perSecond[0], f.perSecond[1], f.perSecond[2])
}

func summarize(s actors.Status, ready bool, now time.Time) *summary {
	state, up := "running", now.Sub(s.Started)
	if !ready {
		state = "suspended"
	}
	b, seconds := s.Backlog, int(up.Seconds())
	sum := &summary{
		Status:     fmt.Sprintf("%s, uptime %dd %dh %dm %ds", state, seconds/86400, seconds/3600%24, seconds/60%60, seconds%60),
		ToCarriers: b[messages.GatheringQueue] + b[messages.PendingQueue] + b[messages.DeferredQueue] + b[messages.RoutedQueue],
		ToClients:  b[messages.CallbackQueue] + b[messages.DeliverQueue],
	}
	sum.Stored = sum.ToCarriers + sum.ToClients
	for _, p := range s.Providers {
		r := read(p.Traffic, now, up)
		l := link{Name: string(p.Name), Status: linkStatus(p.Online(), now), Failed: r.total().Failed, Queued: p.Queued}
		l.add(r)
		sum.add(r)
		sum.Links = append(sum.Links, l)
	}
	return sum
}

func linkStatus(online, now time.Time) string {
	if online.IsZero() {
		return "re-connecting"
	}
	return fmt.Sprintf("online %ds", int(now.Sub(online).Seconds()))
}

// reading is a provider's counts over each period of a flow.
type reading [3]struct {
	worker.Counts
	period time.Duration
}

func read(t *worker.Traffic, now time.Time, up time.Duration) reading {
	return reading{
		{t.Since(now.Add(-time.Minute)), min(time.Minute, up)},
		{t.Since(now.Add(-5 * time.Minute)), min(5*time.Minute, up)},
		{t.Total(), up},
	}
}

func (r reading) total() worker.Counts { return r[len(r)-1].Counts }

func (t *traffic) add(r reading) {
	t.Received.add(r, func(c worker.Counts) int64 { return c.Inbound })
	t.Sent.add(r, func(c worker.Counts) int64 { return c.Sent })
	t.Receipts.add(r, func(c worker.Counts) int64 { return c.Receipts })
}

func (f *flow) add(r reading, count func(worker.Counts) int64) {
	f.Total += count(r.total())
	for i, over := range r {
		f.perSecond[i] += float64(count(over.Counts)) / max(over.period, time.Second).Seconds()
	}
}
