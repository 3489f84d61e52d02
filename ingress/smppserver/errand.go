package smppserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// maxErrands bounds one bind's query_sm, cancel_sm and replace_sm that wait for the store.
const maxErrands = 256

// errand is one of those three. A bind's errands are run one at a time, in order, so they cost the store little.
type errand = smpp.PDU

// failures are the statuses for a message that is there, but cannot be treated as asked.
var failures = map[smpp.Command]smpp.Status{
	data.QUERY_SM: data.ESME_RQUERYFAIL, data.CANCEL_SM: data.ESME_RCANCELFAIL, data.REPLACE_SM: data.ESME_RREPLACEFAIL,
}

var errUnfit = errors.New("the request does not fit the message")

func (r *reader) queueErrand(b *bind, p smpp.PDU, _ messages.Instant) smpp.Status {
	if r.errands == nil {
		r.errands = make(chan errand, maxErrands)
		r.life.Go(func() { r.runErrands(r.life, b, r.errands) })
	}
	if len(r.errands) == maxErrands || !r.reserve(weightOf(p)) {
		return data.ESME_RTHROTTLED
	}
	r.errands <- errand{Header: p.Header, Body: bytes.Clone(p.Body)} // or it would keep a whole socket read in memory
	return data.ESME_ROK
}

func (r *reader) endErrands() {
	if r.errands != nil {
		close(r.errands)
	}
}

func (s *session) runErrands(ctx context.Context, b *bind, errands <-chan errand) {
	for e := range errands {
		if ctx.Err() != nil {
			s.conn.Respond(e.Header, data.ESME_RTHROTTLED)
		} else if err := s.runErrand(ctx, b, e); err != nil {
			s.conn.Respond(e.Header, errandStatus(e.Command, err))
		}
		s.unanswered.Release(weightOf(e))
	}
}

// runErrand answers, unless it returns an error.
func (s *session) runErrand(ctx context.Context, b *bind, e errand) error {
	if e.Command == data.REPLACE_SM {
		return s.replace(ctx, b, e)
	}
	ref, err := smpp.ParseReference(e)
	if err != nil {
		return err
	}
	m, err := s.find(ctx, b, ref)
	if err != nil {
		return err
	}
	if e.Command == data.QUERY_SM {
		s.conn.AnswerQuery(e.Header, ref.ID, m)
		return nil
	}
	return s.confirm(e.Header, s.gateway.Cancel(ctx, m.ID))
}

func (s *session) confirm(request smpp.Header, err error) error {
	if err == nil {
		s.conn.Respond(request, data.ESME_ROK)
	}
	return err
}

// find refuses the id of a submit_multi, which leads to only one of its recipients.
func (s *session) find(ctx context.Context, b *bind, ref smpp.Reference) (*messages.Message, error) {
	if ref.ID == "" {
		return nil, errUnfit
	}
	m, err := s.gateway.Find(ctx, b.Name, ref.ID)
	if err != nil {
		return nil, err
	}
	if _, isMulti := multiID(m.Reference); isMulti || !b.names(ref, m) {
		return nil, errUnfit
	}
	return m, nil
}

// names lets the client leave an address out, or give it as it was before the gate rewrote it.
func (b *bind) names(ref smpp.Reference, m *messages.Message) bool {
	from := messages.Address{Value: cmp.Or(m.AskedFrom, m.From.Value)}
	return (ref.From.Value == "" || ref.From.Digits() == from.Digits()) &&
		(ref.To.Value == "" || numbering.Canonical(ref.To, b.Home) == numbering.Canonical(m.To, b.Home))
}

func (s *session) replace(ctx context.Context, b *bind, e errand) error {
	replacement, err := smpp.ParseReplacement(e)
	if err != nil {
		return err
	}
	m, err := s.find(ctx, b, replacement.Reference)
	if err != nil {
		return err
	}
	if m.Final() {
		return errUnfit
	}
	request, err := b.replaced(m, &replacement, messages.At(time.Now()))
	if err != nil {
		return err
	}
	return s.confirm(e.Header, s.gateway.Replace(ctx, m.ID, func(r *messages.Request) { *r = request }))
}

// replaced keeps what the replace_sm leaves out (section 4.10.1), and the way back of a message that came over HTTP.
func (b *bind) replaced(m *messages.Message, with *smpp.Replacement, now messages.Instant) (r messages.Request, err error) {
	r = *m.Request
	if !r.Return.Via.OverHTTP() {
		r.Return = returnFor(with.RegisteredDelivery)
	}
	r.SendAt = cmp.Or(with.Schedule.Resolve(now), r.SendAt)
	expiry := with.Validity.Resolve(now)
	if expiry == 0 && r.Validity != 0 {
		expiry = m.ExpiresAt
	}
	if status := expireAt(&r, expiry, now); status != data.ESME_ROK {
		return r, &smpp.Error{Status: status, Field: "validity_period", Detail: "ends before the message is due"}
	}
	if len(with.UserData) == 0 {
		return r, nil
	}
	if !r.Content.Verbatim { // a replace_sm has no data_coding, and the client cannot know the one that the gateway chose
		return r, errUnfit
	}
	r.Content, err = with.Content(r.Content)
	b.read(&r.Content, false)
	return r, err
}

func errandStatus(command smpp.Command, err error) smpp.Status {
	switch refusal, refused := errors.AsType[*messages.Refusal](err); {
	case errors.Is(err, errUnfit):
	case !refused:
		return smpp.StatusOf(err)
	case refusal.Code == messages.NotFound:
		return data.ESME_RINVMSGID
	case statusOf(refusal) != data.ESME_RSUBMITFAIL:
		return statusOf(refusal)
	}
	return failures[command]
}
