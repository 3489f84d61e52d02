package actors

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/actors/coordinator"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const (
	// mostWaiting bounds the coordinator's mailbox, as far as clients can fill it.
	mostWaiting  = 16_384
	answerWithin = 15 * time.Second
)

var (
	errBusy    = &messages.Refusal{Code: messages.QueueFull, Detail: "the gateway is busy"}
	errReused  = &messages.Refusal{Code: messages.KeyReused, Detail: "this Idempotency-Key was used with other content"}
	errNoStore = &messages.Refusal{Code: messages.Unavailable, Detail: "the store is not available"}
	errInDoubt = &messages.Refusal{
		Code: messages.Unavailable, Detail: "the store did not answer in time, and may yet keep the message; an Idempotency-Key makes it safe to try again",
	}
)

// Admit passes requests to the coordinator. Their Answer is called once, perhaps before Admit returns.
func (g *Gateway) Admit(a *messages.Admission) {
	if answer, requests := a.Answer, a.Requests; len(a.Keys) == 0 { // with keys, a refusal stands only after Recall
		a.Answer = func(decisions []messages.Decision) {
			g.counters.Decided(requests, decisions)
			answer(decisions)
		}
	}
	g.admit(a)
}

func (g *Gateway) admit(a *messages.Admission) {
	switch to := g.subscribers.Coordinator; {
	case g.closed.Load():
		a.Answer(messages.RefuseAll(len(a.Requests), coordinator.ErrClosed))
	case to.Mailbox() >= mostWaiting:
		a.Answer(messages.RefuseAll(len(a.Requests), errBusy))
	default:
		to.Send(a)
	}
}

// SubmitTogether admits all the requests or none, and waits for the decision.
func (g *Gateway) SubmitTogether(requests []*messages.Request) ([]messages.Decision, error) {
	decisions, err := g.await(&messages.Admission{Requests: requests, Together: len(requests) > 1})
	g.counters.Decided(requests, decisions)
	return decisions, err
}

// await does not heed a client that has gone: its message is admitted all the same, and the wait is short.
func (g *Gateway) await(a *messages.Admission) ([]messages.Decision, error) {
	answer := make(chan []messages.Decision, 1)
	a.Answer = func(d []messages.Decision) { answer <- d }
	g.admit(a)
	timeout := time.NewTimer(answerWithin)
	defer timeout.Stop()
	select {
	case decisions := <-answer:
		return decisions, nil
	case <-timeout.C:
		return nil, errInDoubt
	}
}

// Submit admits each request on its own, and waits for the decisions. A nil request keeps its place and gets a zero Decision.
// With an idempotency key, a request that was admitted before gets the same decision again, and the rest are tried afresh.
// The error is a *messages.Refusal of the whole call.
func (g *Gateway) Submit(ctx context.Context, requests []*messages.Request, idempotencyKey string) ([]messages.Decision, error) {
	s := submission{requests: requests, decisions: make([]messages.Decision, len(requests))}
	for i, r := range requests {
		if r != nil {
			s.open = append(s.open, i)
		}
	}
	if idempotencyKey != "" {
		s.keys = keysFor(requests, idempotencyKey)
	}
	// A batch looks first, so that none of it is sent under a key that is taken. For one request, the commit is the check.
	if len(s.keys) > 1 {
		if err := s.recall(ctx, g.config.Store); err != nil {
			return nil, err
		}
	}
	if len(s.open) == 0 {
		return s.decisions, nil
	}
	decided, err := g.await(s.admission())
	if err != nil {
		return nil, err
	}
	for n, i := range s.open {
		s.decisions[i] = decided[n]
	}
	// Whatever the refusal, the message may have been admitted before.
	if s.open = slices.DeleteFunc(s.open, func(i int) bool { return s.decisions[i].Refusal == nil }); len(s.keys) > 0 {
		if err := s.recall(ctx, g.config.Store); err != nil {
			return nil, err
		}
	}
	g.counters.Decided(requests, s.decisions)
	return s.decisions, nil
}

// SubmitAs is Submit of one request for an operator, whom the ledger names.
func (g *Gateway) SubmitAs(ctx context.Context, by Operator, r *messages.Request) (messages.Decision, error) {
	decisions, err := g.Submit(ctx, []*messages.Request{r}, "")
	if err != nil {
		return messages.Decision{}, err
	}
	if decisions[0].Refusal == nil {
		g.record(by, persistence.Action{Verb: persistence.SendMessage, Subject: decisions[0].ID.String()})
	}
	return decisions[0], nil
}

func (g *Gateway) submitOne(ctx context.Context, r *messages.Request, idempotencyKey string) error {
	decisions, err := g.Submit(ctx, []*messages.Request{r}, idempotencyKey)
	if err == nil && decisions[0].Refusal != nil {
		return decisions[0].Refusal
	}
	return err
}

type submission struct {
	requests  []*messages.Request
	keys      []messages.IdempotencyKey
	decisions []messages.Decision
	open      []int // requests with no id yet
}

// keysFor gives each request a key of its own, and all of them the fingerprint of the whole.
func keysFor(requests []*messages.Request, key string) []messages.IdempotencyKey {
	digest := sha256.New()
	var record []byte
	for _, r := range requests {
		if record = record[:0]; r != nil {
			record = r.AppendRecord(record)
		}
		record = binary.BigEndian.AppendUint32(record, uint32(len(record)))
		digest.Write(record)
	}
	keys, fingerprint := make([]messages.IdempotencyKey, len(requests)), [16]byte(digest.Sum(nil))
	for i := range keys {
		keys[i] = messages.IdempotencyKey{Key: strconv.Itoa(i) + "/" + key, Fingerprint: fingerprint}
	}
	return keys
}

func (s *submission) admission() *messages.Admission {
	a := &messages.Admission{Requests: make([]*messages.Request, len(s.open))}
	for n, i := range s.open {
		if a.Requests[n] = s.requests[i]; len(s.keys) > 0 {
			a.Keys = append(a.Keys, s.keys[i])
		}
	}
	return a
}

// recall closes the open requests whose key has a decision.
func (s *submission) recall(ctx context.Context, store persistence.Reader) error {
	if len(s.open) == 0 {
		return nil
	}
	keys := make([]persistence.ClaimKey, len(s.open))
	for n, i := range s.open {
		keys[n] = coordinator.ClaimKey(s.requests[i].Account, s.keys[i])
	}
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	claims, err := store.Claims(ctx, keys, messages.At(time.Now()))
	if err != nil {
		return errNoStore
	}
	var open []int
	for n, i := range s.open {
		if claims[n] == nil {
			open = append(open, i)
			continue
		}
		var same bool
		if s.decisions[i], same = coordinator.Recall(claims[n], s.keys[i]); !same {
			return errReused
		}
	}
	s.open = open
	return nil
}
