package listener

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
)

// Code is the stable name of a problem. Every messages.RefusalCode is one too.
type Code string

// The codes of problems that arise before the gate.
const (
	Unauthorized     Code = "unauthorized"
	Slowed           Code = "too_many_attempts"
	NotFound         Code = "not_found"
	MethodNotAllowed Code = "method_not_allowed"
	RequestTimeout   Code = "request_timeout"
	CursorGone       Code = "cursor_gone"
	TooLarge         Code = "too_large"
	UnsupportedMedia Code = "unsupported_media_type"
	Internal         Code = "internal"
	NotReady         Code = "not_ready"
)

// The codes of the WebSocket API's own problems.
const (
	UpgradeRequired    Code = "upgrade_required"
	UnknownProtocol    Code = "unknown_subprotocol"
	OriginNotAllowed   Code = "origin_not_allowed"
	TooManyConnections Code = "too_many_connections"
	TooManyInFlight    Code = "too_many_in_flight"
	IDInUse            Code = "id_in_use"
	TimedOut           Code = "timed_out"
)

var statuses = map[Code]int{
	Code(messages.Invalid):     http.StatusBadRequest,
	Code(messages.NoRoute):     http.StatusUnprocessableEntity,
	Code(messages.KeyReused):   http.StatusUnprocessableEntity,
	Code(messages.TooLate):     http.StatusConflict,
	Code(messages.QueueFull):   http.StatusServiceUnavailable,
	Code(messages.Unavailable): http.StatusServiceUnavailable,

	Code(messages.LanePaused):     http.StatusServiceUnavailable,
	Code(messages.RateLimited):    http.StatusTooManyRequests,
	Code(messages.UntrustedRoute): http.StatusServiceUnavailable,
	Code(messages.TypeNotAllowed): http.StatusUnprocessableEntity,
	Code(messages.NoCredit):       http.StatusPaymentRequired,

	Unauthorized:     http.StatusUnauthorized,
	Slowed:           http.StatusTooManyRequests,
	NotFound:         http.StatusNotFound,
	MethodNotAllowed: http.StatusMethodNotAllowed,
	RequestTimeout:   http.StatusRequestTimeout,
	CursorGone:       http.StatusGone,
	TooLarge:         http.StatusRequestEntityTooLarge,
	UnsupportedMedia: http.StatusUnsupportedMediaType,
	Internal:         http.StatusInternalServerError,
	NotReady:         http.StatusServiceUnavailable,

	UpgradeRequired:    http.StatusUpgradeRequired,
	UnknownProtocol:    http.StatusBadRequest,
	OriginNotAllowed:   http.StatusForbidden,
	TooManyConnections: http.StatusTooManyRequests,
	TooManyInFlight:    http.StatusTooManyRequests,
	IDInUse:            http.StatusConflict,
	TimedOut:           http.StatusServiceUnavailable,
}

// Problem is an RFC 9457 problem document. It has no type, so its title is that of its status (section 4.2.1).
type Problem struct {
	Title      string         `json:"title"`
	Status     int            `json:"status"`
	Code       Code           `json:"code"`
	Step       messages.Step  `json:"step,omitempty"`
	Field      messages.Field `json:"field,omitempty"`
	Detail     string         `json:"detail"`
	RetryAfter int            `json:"retry_after,omitzero"` // seconds

	cause error // for the log, not for the client
}

// NewProblem gives a code its status. The refusals of the writers step are a 403, and so is a code that an embedding program's filter made up.
func NewProblem(code Code, detail string) *Problem {
	status, known := statuses[code]
	if !known {
		status = http.StatusForbidden
	}
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// StoreFailed is the problem of a read that the store could not serve.
func StoreFailed(err error) *Problem {
	p := NewProblem(Code(messages.Unavailable), "the store is not available")
	p.cause = err
	return p
}

// ProblemOf words any error for a client. One that is not meant for clients becomes a 500 that tells nothing.
func ProblemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*messages.Refusal](err); ok {
		p := NewProblem(Code(refusal.Code), refusal.Error())
		p.Step, p.Field, p.RetryAfter = refusal.Step, refusal.Field, int((refusal.RetryAfter+time.Second-1)/time.Second)
		return p
	}
	switch {
	case errors.Is(err, accounts.ErrSlowed):
		return NewProblem(Slowed, err.Error())
	case errors.Is(err, echo.ErrNotFound):
		return NewProblem(NotFound, "there is nothing at this path")
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return NewProblem(MethodNotAllowed, "this path takes only the methods in the Allow header")
	}
	p := NewProblem(Internal, "the gateway failed on this request")
	p.cause = err
	return p
}

// Challenge asks for credentials of a scheme, such as Basic.
func Challenge(c echo.Context, scheme, detail string) error {
	c.Response().Header().Set(echo.HeaderWWWAuthenticate, scheme+` realm="baton"`)
	return NewProblem(Unauthorized, detail)
}

func passes(status int) bool {
	return status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests
}

// Passes reports whether the same request may succeed later.
func (p *Problem) Passes() bool { return passes(p.Status) }

// AdviseRetry sets Retry-After, if the status is one that passes.
func AdviseRetry(header http.Header, status, seconds int) {
	if passes(status) {
		header.Set(echo.HeaderRetryAfter, strconv.Itoa(max(seconds, 1)))
	}
}
