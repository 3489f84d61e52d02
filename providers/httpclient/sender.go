package httpclient

import (
	"context"
	"sync"
	"time"

	"github.com/baton/baton/providers"
)

// A link that ends puts its unanswered parts in doubt. So one whose host is down first hands back
// what it is given, which slows the worker, and ends in a lull.
const (
	lull       = 100 * time.Millisecond
	mostLinger = 5 * time.Second
)

// sender is the link that sends. All but its channels belong to Serve's goroutine.
type sender struct {
	*Provider
	submitted chan providers.Submission
	landed    chan *flight

	flying    int
	requests  sync.WaitGroup
	idle      []*connection // the latest used is last
	latest    *flight
	down      error
	downSince time.Time
}

// flight is one request.
type flight struct {
	lead    providers.Submission
	conn    *connection // this and the verdict belong to the request's goroutine, until it lands
	verdict verdict

	done      bool
	followers []providers.Submission // the other parts of its text, while they await the answer
}

func newSender(p *Provider, first *connection) *sender {
	window := p.config.Window
	return &sender{Provider: p, submitted: make(chan providers.Submission, window), landed: make(chan *flight, window), idle: []*connection{first}}
}

func (s *sender) Window() int { return s.config.Window }

// Submit has room for a window's worth, which is all that may be unanswered.
func (s *sender) Submit(part providers.Submission) {
	select {
	case s.submitted <- part:
	default:
	}
}

func (*sender) Acknowledge([]providers.Ticket) {}

func (s *sender) Serve(ctx context.Context, report func(providers.Report)) error {
	defer s.close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		var results []providers.Result
		select {
		case part := <-s.submitted:
			results = s.take(ctx, part)
		case f := <-s.landed:
			results = s.land(f)
		case <-s.quiet():
			return s.down
		case <-ctx.Done():
		}
		if ctx.Err() != nil { // what that cut short is no fault of the provider's
			return ctx.Err()
		}
		if len(results) > 0 {
			report(providers.Report{Results: results})
		}
	}
}

// quiet fires when it is time for a link whose host is down to end.
func (s *sender) quiet() <-chan time.Time {
	if s.down == nil || s.flying > 0 {
		return nil
	}
	return time.After(min(lull, mostLinger-time.Since(s.downSince)))
}

func (s *sender) take(ctx context.Context, part providers.Submission) []providers.Result {
	if s.follows(part.Content) {
		return s.follow(part)
	}
	f := &flight{lead: part}
	if s.latest = f; s.down != nil {
		f.verdict = unreachable(s.down)
		return f.settle()
	}
	if last := len(s.idle) - 1; last >= 0 {
		f.conn, s.idle = s.idle[last], s.idle[:last]
	}
	s.flying++
	s.requests.Go(func() {
		f.verdict = s.perform(ctx, f)
		s.landed <- f
	})
	return nil
}

// follow answers for a part that has no request of its own. The worker submits a message's parts in a row.
func (s *sender) follow(part providers.Submission) []providers.Result {
	f, m := s.latest, part.Message
	switch same := f != nil && f.lead.Message.Attempt() == m.Attempt(); {
	case same && f.done:
		return []providers.Result{f.verdict.resultFor(&part)}
	case same:
		f.followers = append(f.followers, part)
		return nil
	case m.PartlySent(): // the text was taken in an earlier attempt, and this part's id is lost
		return []providers.Result{{Token: part.Token, Outcome: providers.Accepted, CarrierID: m.Parts[0].CarrierID}}
	}
	return []providers.Result{{Token: part.Token, Outcome: providers.Throttled}} // the next attempt will know
}

func (s *sender) land(f *flight) []providers.Result {
	s.flying--
	if f.conn != nil {
		s.idle = append(s.idle, f.conn)
	}
	switch v := &f.verdict; {
	case v.unsent != nil && s.down == nil:
		s.down, s.downSince = v.unsent, time.Now()
	case v.outcome == providers.InDoubt:
		s.log.Warn().Stringer("id", f.lead.Message.ID).Str("code", v.code).Msg("the provider may or may not have taken a message")
	case v.outcome == providers.Accepted && len(v.ids) == 0 && s.config.Answer.ID != Source{}:
		s.log.Warn().Stringer("id", f.lead.Message.ID).Msg("the provider's answer has no id, so no receipt can match; check answer.id")
	}
	return f.settle()
}

func (f *flight) settle() []providers.Result {
	f.done = true
	results := []providers.Result{f.verdict.resultFor(&f.lead)}
	for _, part := range f.followers {
		results = append(results, f.verdict.resultFor(&part))
	}
	return results
}

func (s *sender) close() {
	s.requests.Wait()
	for range s.flying {
		(<-s.landed).conn.close()
	}
	for _, conn := range s.idle {
		conn.close()
	}
}

// resultFor gives a part the id in its place, or the last where the provider made fewer parts.
func (v *verdict) resultFor(part *providers.Submission) providers.Result {
	r := providers.Result{Token: part.Token, Outcome: v.outcome, Code: v.code}
	if len(v.ids) > 0 {
		r.CarrierID = v.ids[min(int(part.Content.Piece.Index), len(v.ids))-1]
	} else if v.outcome == providers.Accepted {
		r.CarrierID = ownID(part)
	}
	return r
}
