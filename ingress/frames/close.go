package frames

import (
	"errors"
	"fmt"

	"github.com/baton/baton/ingress/listener"
)

// CloseCode is a status of RFC 6455 section 7.4, or of IANA's registry of them.
type CloseCode int

// The codes with which the gateway closes.
const (
	Normal         CloseCode = 1000
	GoingAway      CloseCode = 1001
	ProtocolError  CloseCode = 1002
	WrongKind      CloseCode = 1003 // text for binary, or the reverse
	Malformed      CloseCode = 1007
	Policy         CloseCode = 1008
	TooBig         CloseCode = 1009
	ServiceRestart CloseCode = 1012
	TryAgainLater  CloseCode = 1013
)

// Closure is why a connection ends. A close frame has room for 123 bytes of reason.
type Closure struct {
	Code   CloseCode
	Reason string
}

// The closures for a frame beyond its budgets.
var (
	ErrTooDeep = &Closure{TooBig, "the frame is nested more deeply than hello allows"}
	ErrTooBig  = &Closure{TooBig, "the frame is larger than websocket.max_frame"}
)

// Error lets a Closure stand where a problem can.
func (c *Closure) Error() string { return c.Reason }

// ClosureFor is for the protocols in which an error ends the connection. It tells the client whether to come back.
func ClosureFor(err error) *Closure {
	if closure, ok := errors.AsType[*Closure](err); ok {
		return closure
	}
	p := listener.ProblemOf(err)
	closure := &Closure{Policy, fmt.Sprintf("%.30s", p.Code)}
	if p.Passes() {
		closure.Code = TryAgainLater
	}
	return closure
}
