package smppserver

import (
	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

const (
	// maxUnanswered bounds one bind's submits that wait for their commit.
	maxUnanswered = 4096

	// A submit counts once more for each of these in its body, so that the bound is one of memory too.
	octetsPerWeight = 1024
)

// batch is the submits of one socket read.
type batch struct {
	requests  []*messages.Request
	sequences []smpp.Sequence
	weight    int64
}

// submit refuses at once, or adds to the batch.
func (r *reader) submit(p smpp.PDU, now messages.Instant) {
	b := r.bind.Load()
	if b == nil || b.command == data.BIND_RECEIVER {
		r.conn.Respond(p.Header, data.ESME_RINVBNDSTS)
		return
	}
	request, status := parseSubmit(p, b.account, now)
	weight := int64(1 + len(p.Body)/octetsPerWeight)
	switch {
	case status != data.ESME_ROK:
		r.conn.Respond(p.Header, status)
	case !r.reserve(weight):
		r.conn.Respond(p.Header, data.ESME_RTHROTTLED)
	default:
		r.batch = batch{append(r.batch.requests, request), append(r.batch.sequences, p.Seq), r.batch.weight + weight}
	}
}

// reserve looks at leaving last, so that settle waits for every submit that gets through.
func (s *session) reserve(weight int64) bool {
	reserved := s.unanswered.TryAcquire(weight)
	if reserved && s.leaving.Load() {
		s.unanswered.Release(weight)
		return false
	}
	return reserved
}

// admit passes the batch on. Its answers are queued in one burst, which the link gathers into few writes.
func (r *reader) admit() {
	b := r.batch
	if len(b.requests) == 0 {
		return
	}
	r.batch = batch{}
	r.gateway.Admit(&messages.Admission{Requests: b.requests, Answer: func(decisions []messages.Decision) {
		for i, d := range decisions {
			r.answer(smpp.Header{Command: data.SUBMIT_SM, Seq: b.sequences[i]}, d)
		}
		r.unanswered.Release(b.weight)
	}})
}

func (s *session) answer(request smpp.Header, d messages.Decision) {
	if d.Refusal != nil {
		s.conn.Respond(request, statusOf(d.Refusal))
	} else {
		s.conn.Accept(request, d.ID.String())
	}
}

func statusOf(r *messages.Refusal) smpp.Status {
	switch {
	case r.Code == messages.QueueFull || r.Code == messages.Unavailable:
		return data.ESME_RTHROTTLED
	case r.Code == messages.NoRoute:
		return data.ESME_RINVDSTADR
	case r.Field == messages.FieldText:
		return data.ESME_RINVMSGLEN
	case r.Field == messages.FieldTLVs:
		return data.ESME_RINVPARLEN
	case r.Field == messages.FieldPriority:
		return data.ESME_RINVPRTFLG
	case r.Field == messages.FieldValidity:
		return data.ESME_RINVEXPIRY
	case r.Field == messages.FieldSendAt:
		return data.ESME_RINVSCHED
	}
	return data.ESME_RSUBMITFAIL
}
