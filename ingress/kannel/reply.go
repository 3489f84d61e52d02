package kannel

import (
	"io"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

// reply is an answer in Kannel's exact words, which clients match on. What they leave unsaid goes in a header.
// The body is served as HTML, so it never holds anything from the request.
type reply struct {
	status       int
	body, detail string
	retryAfter   int // seconds
}

const allowSetting = "callbacks.allow"

var (
	textHTML  = []string{"text/html"}
	textPlain = []string{"text/plain"}
)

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
	longAccount     = badRequest("Account field misformed or too long, rejected")
	invalidType     = badRequest("Invalid content-type")
	unsupportedType = &reply{status: http.StatusUnsupportedMediaType, body: "Unsupported content-type, rejected"}

	// Kannel has no words for these, since it would cut the text, take any number of recipients and call any address.
	// The body is all that most clients log, so it names the setting.
	privateURL    = badRequest("DLR-URL field misformed, rejected: its address is not public, and is not listed in " + allowSetting)
	noCredit      = &reply{status: http.StatusPaymentRequired, body: "Not enough credit, rejected"}
	longText      = badRequest("Text is too long, rejected")
	manyReceivers = badRequest("Too many receivers, rejected")
)

func badRequest(body string) *reply { return &reply{status: http.StatusBadRequest, body: body} }

func misformed(field, detail string) *reply {
	return badRequest(field + " field misformed, rejected").because(detail)
}

func (r *reply) because(detail string) *reply {
	return &reply{status: r.status, body: r.body, detail: detail}
}

// write goes past echo's Response to the writer below it, which takes a string without copying it.
func (r *reply) write(w *echo.Response, contentType []string) error {
	header := w.Header()
	header[echo.HeaderContentType] = contentType
	listener.AdviseRetry(header, r.status, r.retryAfter)
	if r.detail != "" {
		header.Set("X-Error-Detail", r.detail)
	}
	w.WriteHeader(r.status)
	_, err := io.WriteString(w.Writer, r.body)
	return err
}

// fieldNames are Kannel's, for the fields that the gate can refuse.
var fieldNames = map[messages.Field]string{
	messages.FieldUDH: "UDH", messages.FieldCallbackURL: "DLR-URL", messages.FieldPriority: "Priority",
	messages.FieldValidity: "Validity", messages.FieldSendAt: "Deferred", messages.FieldTLVs: "Meta-Data",
}

func replyTo(r *messages.Refusal) *reply {
	answer := wordsFor(r)
	if answer.retryAfter = listener.ProblemOf(r).RetryAfter; r.Step != "" {
		answer.detail += " (" + string(r.Code) + ", at the step " + string(r.Step) + ")"
	}
	return answer
}

func wordsFor(r *messages.Refusal) *reply {
	switch name, named := fieldNames[r.Field]; {
	case r.Code.Passing():
		return temporalFailure.because(r.Detail)
	case r.Code == messages.RecipientNotAllowed || r.Code == messages.OptedOut:
		return deniedReceiver.because(r.Detail)
	case r.Code == messages.SenderNotAllowed:
		return misformed("From", r.Detail)
	case r.Code == messages.NoCredit:
		return noCredit.because(r.Detail)
	case r.Field == messages.FieldText:
		return longText.because(r.Detail)
	case r.Field == messages.FieldCallbackURL && strings.Contains(r.Detail, allowSetting):
		return privateURL.because(r.Detail)
	case named:
		return misformed(name, r.Detail)
	}
	return notRoutable.because(r.Error())
}
