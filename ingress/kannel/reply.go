package kannel

import (
	"net/http"

	"github.com/baton/baton/messages"
)

// reply is an answer in Kannel's exact words, which clients match on. What they leave unsaid goes in a header.
// The body is served as HTML, so it never holds anything from the request.
type reply struct {
	status       int
	body, detail string
}

var (
	accepted        = &reply{status: http.StatusAccepted, body: "0: Accepted for delivery"}
	unauthorized    = &reply{status: http.StatusForbidden, body: "Authorization failed for sendsms"}
	notRoutable     = &reply{status: http.StatusForbidden, body: "Not routable. Do not try again."}
	unknownRequest  = &reply{status: http.StatusNotFound, body: "Unknown request."}
	temporalFailure = &reply{status: http.StatusServiceUnavailable, body: "Temporal failure, try again later."}

	missingReceiver = badRequest("Missing receiver number, rejected")
	emptyReceiver   = badRequest("Empty receiver number not allowed, rejected")
	deniedReceiver  = badRequest("Number(s) has/have been denied by white- and/or black-lists.")
	missingSender   = badRequest("Sender missing and no global set, rejected")
	badBody         = badRequest("Charset or body misformed, rejected")
	longUDH         = badRequest("UDH field is too long, rejected")

	// Kannel has no words for these, since it would cut the text and take any number of recipients.
	longText      = badRequest("Text is too long, rejected")
	manyReceivers = badRequest("Too many receivers, rejected")
)

func badRequest(body string) *reply { return &reply{status: http.StatusBadRequest, body: body} }

func misformed(field, detail string) *reply {
	return badRequest(field + " field misformed, rejected").because(detail)
}

func (r *reply) because(detail string) *reply { return &reply{r.status, r.body, detail} }

// fieldNames are Kannel's, for the fields that the gate can refuse.
var fieldNames = map[messages.Field]string{
	messages.FieldUDH: "UDH", messages.FieldCallbackURL: "DLR-URL", messages.FieldPriority: "Priority",
	messages.FieldValidity: "Validity", messages.FieldSendAt: "Deferred",
}

func replyTo(r *messages.Refusal) *reply {
	switch name, named := fieldNames[r.Field]; {
	case r.Code == messages.QueueFull || r.Code == messages.Unavailable:
		return temporalFailure.because(r.Detail)
	case r.Field == messages.FieldText:
		return longText.because(r.Detail)
	case named:
		return misformed(name, r.Detail)
	}
	return notRoutable.because(r.Error())
}
