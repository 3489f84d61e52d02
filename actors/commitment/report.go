package commitment

import (
	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/messages"
)

// reportFinal puts the final state in the account's stream, and in the outbox if the client asked for it.
func (d *Draft) reportFinal() {
	event := d.Event(messages.OnFinal)
	d.events = append(d.events, &event)
	if occasion, asked := finalOccasion(d.State, d.Return.On); asked {
		d.notify(&event, occasion)
	}
}

// finalOccasion picks the most specific occasion in a mask that fits a final state.
func finalOccasion(state messages.State, mask messages.Occasion) (occasion messages.Occasion, asked bool) {
	specific, general := messages.OnFailed, messages.OnFailed
	switch state {
	case messages.Delivered:
		specific, general = messages.OnDelivered, messages.OnFinal
	case messages.Sent:
		specific, general = messages.OnSent, messages.OnFinal
	case messages.Rejected:
		specific = messages.OnRejected
	case messages.Expired:
		specific = messages.OnExpired
	}
	if mask == messages.OnFinal && general == messages.OnFailed { // one who names no kind of failure is told of none
		specific = general
	}
	return specific, mask&(specific|general|messages.OnFinal) != 0
}

func (d *Draft) reportProgress(occasion messages.Occasion) {
	if d.Return.On&occasion != 0 {
		event := d.Event(occasion)
		event.State, event.Reason = messages.Sent, 0 // also while other parts are still to go
		d.notify(&event, occasion)
	}
	for _, rider := range d.Riders {
		r := d.draftRider(rider)
		r.reportProgress(occasion)
		d.notices = append(d.notices, r.notices...)
	}
}

// Outbox is the queue for an account's notices by one way back, or empty if that is the stream alone.
func (t *Terms) Outbox(account messages.AccountName, way messages.Return) messages.QueueName {
	q := messages.Queue{Kind: messages.DeliverQueue, Node: t.Node, Account: account}
	if way.Via == 0 {
		return ""
	}
	if way.Via.OverHTTP() {
		q.Kind, q.Origin = messages.CallbackQueue, callbackurl.Origin(way.URL)
	}
	return q.Name()
}

func (d *Draft) notify(event *messages.Event, occasion messages.Occasion) {
	outbox := d.terms.Outbox(d.Account, d.Return)
	if outbox == "" {
		return
	}
	receipt := d.receipt
	if receipt.Provider = d.Provider; receipt.CarrierID == "" && d.PartlySent() {
		receipt.CarrierID = d.Parts[0].CarrierID
	}
	d.notices = append(d.notices, &messages.Notice{
		ID: event.ID, Created: d.now, Event: *event, Via: d.Return.Via, Occasion: occasion, URL: d.Return.URL, Receipt: receipt,
		Place: messages.Place{Queue: outbox},
	})
}
