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
	requests []*messages.Request
	headers  []smpp.Header
	weight   int64
}

// submit refuses a submit_sm or data_sm at once, or adds it to the batch.
func (r *reader) submit(b *bind, p smpp.PDU, now messages.Instant) smpp.Status {
	request, status := b.parseSubmit(p, now)
	if status != data.ESME_ROK {
		return status
	}
	weight := weightOf(p)
	if !r.reserve(weight) {
		return data.ESME_RTHROTTLED
	}
	r.batch = batch{append(r.batch.requests, request), append(r.batch.headers, p.Header), r.batch.weight + weight}
	return data.ESME_ROK
}

func weightOf(p smpp.PDU) int64 { return int64(1 + len(p.Body)/octetsPerWeight) }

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
			r.answer(b.headers[i], d)
		}
		r.unanswered.Release(b.weight)
	}})
}

func (s *session) answer(request smpp.Header, d messages.Decision) {
	if d.Refusal != nil {
		s.conn.Respond(request, statusOf(d.Refusal))
	} else {
		s.conn.Accept(request, idOf(d))
	}
}

// idOf is what the client knows an admitted message by.
func idOf(d messages.Decision) string {
	if d.ShortID != "" {
		return d.ShortID
	}
	return d.ID.String()
}

func statusOf(r *messages.Refusal) smpp.Status {
	switch {
	case r.Code.Passing():
		return data.ESME_RTHROTTLED
	case r.Code == messages.NoRoute || r.Code == messages.RecipientNotAllowed || r.Code == messages.OptedOut:
		return data.ESME_RINVDSTADR
	case r.Code == messages.SenderNotAllowed:
		return data.ESME_RINVSRCADR
	case r.Code == messages.NotAWriter:
		return data.ESME_RINVSERTYP
	case r.Field == messages.FieldText:
		return data.ESME_RINVMSGLEN
	case r.Code == messages.TypeNotAllowed:
		return data.ESME_RX_R_APPN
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
