package simulator

import (
	"cmp"
	"crypto/tls"
	"math/rand/v2"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// DefaultBacklog is what a zero Options.Backlog stands for.
const DefaultBacklog = 1_000_000

// Options say how a carrier behaves. The zero value takes any login, accepts everything and reports it delivered.
type Options struct {
	SystemID, Password string // each is required if it is set

	Latency         time.Duration // before a submit is answered
	ReceiptDelay    time.Duration // from the answer to the receipt
	ReceiptFirst    bool          // receipts overtake their answers, and are not delayed
	SiblingReceipts bool          // a receipt takes another bind than its submit did, if there is one
	DropEvery       int           // each submit whose number is a multiple of this drops its link instead of being answered

	// Links.
	TLS           *tls.Config
	Version33     bool          // SMPP 3.3: no transceiver, data_sm or TLVs, and ids of eight digits
	SeparateBinds bool          // refuses a transceiver
	IgnoreBinds   int           // this many, the first, are never answered
	SilentEvery   int           // like DropEvery, but the link stays open and never speaks again
	FirstSequence smpp.Sequence // of the requests on each link; zero is 1

	// Answers.
	LateEvery  int // each submit whose number is a multiple of this is answered later by LateBy
	LateBy     time.Duration
	Rate       int         // submits in one second, over all links, above which it throttles
	RefuseWith smpp.Status // for the share Refused; zero is ESME_RINVDSTADR
	ErrorShape ErrorShape

	// Ids.
	IDs      IDStyle
	FirstID  int64 // ids count up from the one after this; zero takes the clock
	ReuseIDs int   // there are only this many, used in turn

	// Receipts.
	Dialect        Dialect
	Intermediate   Intermediate
	Reports        Reports
	RepeatReceipts int  // further copies of each final one
	StrayReceipts  bool // each comes with a failure for an id that was never given

	// Shares of all submits, from 0 to 1 together.
	Throttled   float64 // answered ESME_RTHROTTLED
	Refused     float64 // answered RefuseWith
	Unanswered  float64
	Undelivered float64 // accepted, and reported UNDELIV
	Seed        uint64  // the same seed gives the nth submit the same fate

	// Backlog bounds the answers and receipts that wait. When it is full, submits are throttled and OnSubmit sees none.
	Backlog int

	// OnSubmit decides in place of the options above; to keep to them it returns the submit's Planned.
	// It runs on the goroutine that reads the link, so on several at once, and may call any method but Close.
	OnSubmit func(*Submit) Verdict
}

// Submit is a submit_sm or data_sm that reached the carrier. It may be kept, but not changed.
type Submit struct {
	smpp.ShortMessage
	N        int // counts submits over all links, from 1
	At       time.Time
	SystemID string
	Planned  Verdict

	session *session
	request smpp.Header
	id      string // guarded by the carrier's lock, since a verdict may replace it
}

// Verdict is what to do with a submit. The zero Verdict accepts it and reports it delivered.
type Verdict struct {
	Status   smpp.Status // refuses it, if not ESME_ROK
	NoAnswer bool        // does nothing, until Carrier.Answer if ever
	Drop     bool        // closes its link without an answer
	Silence  bool        // its link stays open, and never speaks again
	Late     bool        // waits for Options.LateBy too
	ID       string      // in place of the carrier's own

	State        messages.State // of its receipt; zero is Delivered, and Sent is intermediate
	Code         string         // the receipt's err field
	NoReceipt    bool           // although registered_delivery asked for one
	ReceiptFirst bool
}

// plan gives the verdict for a submit.
func (o *Options) plan(s *Submit, random *rand.Rand) Verdict {
	every := func(n int) bool { return n > 0 && s.N%n == 0 }
	v := Verdict{
		ReceiptFirst: o.ReceiptFirst, NoReceipt: !o.Reports.covers(&s.Content),
		Drop: every(o.DropEvery), Silence: every(o.SilentEvery), Late: every(o.LateEvery),
	}
	switch draw := random.Float64(); {
	case draw < o.Throttled:
		v.Status = data.ESME_RTHROTTLED
	case draw < o.Throttled+o.Refused:
		v.Status = cmp.Or(o.RefuseWith, data.ESME_RINVDSTADR)
	case draw < o.Throttled+o.Refused+o.Unanswered:
		v.NoAnswer = true
	case draw < o.Throttled+o.Refused+o.Unanswered+o.Undelivered:
		v.State, v.Code = messages.Failed, "001"
	}
	return v
}

// wantsReceipt reads registered_delivery (SMPP 3.4 section 5.2.17).
func (s *Submit) wantsReceipt(state messages.State) bool {
	asked := s.RegisteredDelivery & data.SM_SMSC_RECEIPT_MASK
	return asked == data.SM_SMSC_RECEIPT_REQUESTED || asked == data.SM_SMSC_RECEIPT_ON_FAILURE && state != messages.Delivered
}
