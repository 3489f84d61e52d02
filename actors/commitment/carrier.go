package commitment

import (
	"cmp"
	"slices"

	"github.com/baton/baton/messages"
)

// Answer applies a verdict. One that was applied before, or is for an attempt that has ended, has no effect.
func (d *Draft) Answer(a *messages.Answer) {
	if a.Verdict == messages.Taken {
		d.taken(a)
		return
	}
	if d.Stage != messages.Routed || d.Selection != a.Message.Selection {
		return
	}
	switch a.Verdict {
	case messages.Release:
		d.Enqueue(a.After)
	case messages.Defer:
		d.Tries.Deferrals++
		d.Enqueue(a.After)
	case messages.Retry:
		d.Tries.Retries++
		d.Enqueue(a.After)
	case messages.Resend:
		d.Tries.Resends++
		fallthrough
	case messages.Recover:
		d.enter(messages.Queued, messages.InDoubt)
		d.Enqueue(a.After)
	case messages.Delegate:
		d.delegate(a.Code)
	case messages.Reject:
		d.reject(a.Code)
	case messages.GiveUp:
		d.finish(messages.Unknown, messages.InDoubt)
	case messages.Expire:
		d.abandon(messages.Expired, messages.ValidityElapsed)
	case messages.Quarantine:
		d.SetAside()
	}
}

// Interrupted is the verdict on a message that was with a worker or a node when that stopped.
func (t ProviderTerms) Interrupted() messages.Verdict {
	if t.GiveUp {
		return messages.GiveUp
	}
	return messages.Recover
}

// taken counts even for an attempt that was given up for lost, since the part has gone all the same.
func (d *Draft) taken(a *messages.Answer) {
	if (d.Stage != messages.Routed && d.Stage != messages.Pending) || d.Provider != a.Message.Provider {
		return
	}
	if len(d.Parts) != a.Of {
		d.Parts = make([]messages.Part, a.Of)
	}
	if d.Parts[a.Part].State != 0 {
		return
	}
	d.Parts[a.Part], d.changed = messages.Part{State: messages.Sent, CarrierID: a.CarrierID}, true
	switch {
	case !slices.ContainsFunc(d.Parts, func(p messages.Part) bool { return p.State == 0 }):
		d.sent()
	case d.Stage == messages.Pending:
		d.Enqueue(0)
	}
}

func (d *Draft) sent() {
	d.enter(messages.Sent, 0)
	if d.terms.Provider(d.Provider).NoReceipts {
		d.finish(messages.Sent, 0)
		return
	}
	d.move(messages.Awaiting, messages.Place{}, max(d.ExpiresAt, d.now).Add(d.terms.ReceiptGrace))
	d.reportProgress(messages.OnSent)
	d.conclude()
}

func (d *Draft) delegate(code string) {
	rest := slices.DeleteFunc(slices.Clone(d.Route.Providers), func(p messages.ProviderName) bool { return p == d.Provider })
	if len(rest) == 0 || d.PartlySent() {
		d.Attempts = slices.Clone(d.Attempts)
		d.Attempts[len(d.Attempts)-1].Code = code // it was the provider's refusal, and not the number's fault
		d.reject(code)
		return
	}
	d.endAttempt(code)
	d.Route.Providers = rest
	d.Enqueue(0)
}

func (d *Draft) reject(code string) {
	d.Code = code
	d.abandon(messages.Rejected, messages.Refused)
}

// Report applies a carrier's receipt to a part. A part's first final one stands.
func (d *Draft) Report(part int, r *messages.Receipt) {
	if d.Final() || d.Parts[part].State != messages.Sent {
		return
	}
	d.receipt, d.Receipt = *r, r.Raw
	if r.State == messages.Sent {
		if !d.Buffered {
			d.Buffered, d.changed = true, true
			d.reportProgress(messages.OnBuffered)
		}
		return
	}
	d.Parts[part].State, d.changed = r.State, true
	if r.State != messages.Delivered {
		d.Parts[part].Code, d.Code = r.Code, cmp.Or(d.Code, r.Code)
	}
	d.conclude()
}

// conclude ends a message once every part has arrived, or one will not. Pieces each wait for their own receipt.
func (d *Draft) conclude() {
	open := func(p messages.Part) bool { return p.State == messages.Sent }
	failed := slices.IndexFunc(d.Parts, func(p messages.Part) bool { return !open(p) && p.State != messages.Delivered })
	switch {
	case d.Stage != messages.Awaiting || d.byPiece() && slices.ContainsFunc(d.Parts, open):
	case failed >= 0:
		d.finish(fate(d.Parts[failed]), 0)
	case !slices.ContainsFunc(d.Parts, open),
		d.terms.Provider(d.Provider).OneReceipt && slices.ContainsFunc(d.Parts, func(p messages.Part) bool { return !open(p) }):
		d.finish(messages.Delivered, 0)
	}
}

// fate is the state that a part's final receipt gives a message.
func fate(p messages.Part) messages.State {
	if p.State == messages.Delivered || p.State == messages.Expired || p.State == messages.Unknown {
		return p.State
	}
	return messages.Failed
}
