package messages

import "time"

// Admission carries what one request or one socket read brought, from an ingress to the coordinator.
type Admission struct {
	Requests []*Request
	Keys     []IdempotencyKey // none, or one for each request
	Together bool             // all are admitted or none; they share an account and have no keys

	// Answer is called once, after the commit, with a decision for each request. It must not block.
	Answer func([]Decision)
}

// IdempotencyKey makes a repeated request give the first one's id.
type IdempotencyKey struct {
	Key         string
	Fingerprint [16]byte // of the content, to tell a repeat from a reused key
}

// Decision is the gateway's answer to one request.
type Decision struct {
	ID       SourceID
	ShortID  string // if the request has an IDFormat
	Segments int
	Refusal  *Refusal // nil when the message is on disk
}

// Refusal says why a request was not admitted. Each ingress spells it in its own protocol.
type Refusal struct {
	Code   RefusalCode
	Step   Step  // of the gate, if one refused it
	Field  Field // that is at fault, if one is
	Detail string

	RetryAfter time.Duration // if it is known when the request could pass
}

func (r *Refusal) Error() string {
	if r.Field != "" {
		return string(r.Field) + ": " + r.Detail
	}
	return r.Detail
}

// RefusalCode is the stable code of a refusal, as the JSON API shows it.
type RefusalCode string

// The refusal codes.
const (
	Invalid     RefusalCode = "invalid"
	NoRoute     RefusalCode = "no_route"
	QueueFull   RefusalCode = "queue_full"
	Unavailable RefusalCode = "unavailable" // the store is failing, or the gateway is shutting down
	NotFound    RefusalCode = "not_found"
	TooLate     RefusalCode = "too_late" // the message can no longer be changed
	KeyReused   RefusalCode = "idempotency_key_reused"

	LanePaused          RefusalCode = "lane_paused"
	NotAWriter          RefusalCode = "not_a_writer"
	SenderNotAllowed    RefusalCode = "sender_not_allowed"
	RecipientNotAllowed RefusalCode = "recipient_not_allowed"
	OptedOut            RefusalCode = "opted_out"
	RateLimited         RefusalCode = "rate_limited"
	UntrustedRoute      RefusalCode = "untrusted_route"
	TypeNotAllowed      RefusalCode = "type_not_allowed"
	NoCredit            RefusalCode = "no_credit"
)

// Passing reports whether the same request may be admitted if it is only sent again later.
func (c RefusalCode) Passing() bool {
	return c == QueueFull || c == Unavailable || c == LanePaused || c == RateLimited || c == UntrustedRoute
}

// Step is one of the gate's.
type Step string

// The steps that can refuse, in their order.
const (
	StepPaused     Step = "paused"
	StepWriters    Step = "writers"
	StepRate       Step = "rate"
	StepTrust      Step = "trust"
	StepType       Step = "type"
	StepCommitment Step = "commitment"
)

// Field names a part of a request, as the JSON API spells it.
type Field string

// The fields that the gate can refuse.
const (
	FieldText        Field = "text"
	FieldUDH         Field = "udh"
	FieldTLVs        Field = "tlvs"
	FieldCallbackURL Field = "callback_url"
	FieldReference   Field = "reference"
	FieldPriority    Field = "priority"
	FieldValidity    Field = "validity"
	FieldSendAt      Field = "send_at"
	FieldLane        Field = "lane"
	FieldReplaceKey  Field = "replace_key"
)

// RefuseAll gives n decisions with one refusal.
func RefuseAll(n int, refusal *Refusal) []Decision {
	decisions := make([]Decision, n)
	for i := range decisions {
		decisions[i].Refusal = refusal
	}
	return decisions
}
