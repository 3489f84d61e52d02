package smppserver

import (
	"strings"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// A submit_multi_resp has room for one id, which every recipient's receipt must then carry. So one recipient is
// admitted first, and the others keep its id in their reference, behind this mark.
const multiMark = "submit_multi:"

// multiID reads a reference. The id is empty for the recipient that was admitted first.
func multiID(reference string) (id string, isMulti bool) {
	if id, isMulti = strings.CutPrefix(reference, multiMark); !isMulti {
		return "", false
	}
	return id, true
}

// multi is a submit_multi on its way through admission.
type multi struct {
	*session
	header  smpp.Header
	weight  int64
	waiting []*messages.Request
	refused []smpp.Unsuccess
}

func (r *reader) submitMulti(b *bind, p smpp.PDU, now messages.Instant) smpp.Status {
	m, recipients, err := smpp.ParseMulti(p)
	if err != nil {
		return smpp.StatusOf(err)
	}
	if status := checkSender(m.From); status != data.ESME_ROK {
		return status
	}
	request, status := b.request(&m, now)
	if status != data.ESME_ROK {
		return status
	}
	job := &multi{session: r.session, header: p.Header, weight: min(weightOf(p)*int64(len(recipients)), maxUnanswered)}
	if !r.reserve(job.weight) {
		return data.ESME_RTHROTTLED
	}
	for _, to := range recipients {
		job.add(*request, to)
	}
	r.admit() // what the client sent before goes before
	job.admitFirst()
	return data.ESME_ROK
}

func (m *multi) add(r messages.Request, to messages.Address) {
	if status := checkRecipient(to); status != data.ESME_ROK {
		m.refused = append(m.refused, smpp.Unsuccess{To: to, Status: status})
		return
	}
	r.To, r.Reference = to, multiMark
	m.waiting = append(m.waiting, &r)
}

// admitFirst tries one recipient after another until one is admitted.
func (m *multi) admitFirst() {
	if len(m.waiting) == 0 {
		m.fail(m.refused[0].Status)
		return
	}
	first := m.waiting[:1:1]
	m.waiting = m.waiting[1:]
	m.gateway.Admit(&messages.Admission{Requests: first, Answer: func(decisions []messages.Decision) {
		switch d := decisions[0]; {
		case d.Refusal == nil:
			m.admitRest(idOf(d))
		case statusOf(d.Refusal) == data.ESME_RTHROTTLED:
			m.fail(data.ESME_RTHROTTLED)
		default:
			m.note(first, decisions)
			m.admitFirst()
		}
	}})
}

func (m *multi) admitRest(id string) {
	answer := func(decisions []messages.Decision) {
		m.note(m.waiting, decisions)
		m.conn.AcceptMulti(m.header, id, m.refused)
		m.unanswered.Release(m.weight)
	}
	if len(m.waiting) == 0 {
		answer(nil)
		return
	}
	for _, r := range m.waiting {
		r.Reference = multiMark + id
	}
	m.gateway.Admit(&messages.Admission{Requests: m.waiting, Answer: answer})
}

func (m *multi) note(requests []*messages.Request, decisions []messages.Decision) {
	for i, d := range decisions {
		if d.Refusal != nil {
			m.refused = append(m.refused, smpp.Unsuccess{To: requests[i].To, Status: statusOf(d.Refusal)})
		}
	}
}

// fail answers a submit_multi of which nothing was admitted.
func (m *multi) fail(status smpp.Status) {
	m.conn.Respond(m.header, status)
	m.unanswered.Release(m.weight)
}
