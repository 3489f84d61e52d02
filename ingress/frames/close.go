package frames

// CloseCode is a status of RFC 6455 section 7.4, or of IANA's registry of them.
type CloseCode int

// The codes with which the gateway closes.
const (
	GoingAway      CloseCode = 1001
	ProtocolError  CloseCode = 1002
	WrongKind      CloseCode = 1003 // text for binary, or the reverse
	Malformed      CloseCode = 1007
	Revoked        CloseCode = 1008
	TooBig         CloseCode = 1009
	ServiceRestart CloseCode = 1012
	TryAgainLater  CloseCode = 1013
)

// Closure is why a connection ends. A close frame has room for 123 bytes of reason.
type Closure struct {
	Code   CloseCode
	Reason string
}

// ErrTooDeep is for a frame beyond MaxNesting.
var ErrTooDeep = &Closure{TooBig, "the frame is nested more deeply than hello allows"}
