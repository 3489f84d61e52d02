package messages

import "time"

// This file holds the mail by which a message changes hands:
//
//	coordinator ──Dispatch──▶ worker ──Handoff──▶ DLR batcher
//	coordinator ◀──Cleanup─── worker ◀─HandedOver─ DLR batcher, after its commit

// Grant says how many parts a worker may hold. It replaces the last one.
type Grant struct {
	Provider ProviderName
	Worker   Generation
	Credit   int  // 0 when the provider cannot send
	Probe    bool // the credit is for one trial message; the rest should fail over
	Retired  bool // the provider has left the configuration
}

// RollCall asks a worker what it holds. The coordinator sends it when either of them has restarted.
type RollCall struct{ Coordinator Generation }

// Roll answers a RollCall. Whatever is Routed to the provider and not in Holding is in doubt.
type Roll struct {
	Grant
	Coordinator Generation
	Holding     map[AttemptID]int // parts
}

// Dispatch passes Routed messages to a worker, oldest first.
type Dispatch struct {
	Worker   Generation
	Epoch    uint64 // of the lease that they were Routed under; once it has ended they must not be sent
	Messages []*Message
}

// Cleanup returns the credit of attempts whose end is on disk.
type Cleanup struct {
	Provider ProviderName
	Worker   Generation
	Attempts []AttemptID
}

// HandoffID numbers a worker's handoffs.
type HandoffID uint64

// Handoff passes what a carrier said to the DLR batcher. The worker keeps it until HandedOver,
// and offers it again to a restarted batcher, so that a failed handoff never repeats a submit.
type Handoff struct {
	ID       HandoffID
	Provider ProviderName
	Worker   Generation
	Batcher  Generation
	Answers  []Answer
	Receipts []Receipt
	Inbound  []Inbound
}

// HandedOver tells a worker that a handoff is on disk.
type HandedOver struct {
	Worker Generation
	ID     HandoffID
}

// Reoffer asks a worker for the handoffs that an earlier batcher did not confirm.
type Reoffer struct{}

// Answer is a carrier's answer with the retry policy applied.
type Answer struct {
	Message *Message // as dispatched, which names the attempt
	Verdict Verdict

	Part, Of  int    // Taken: its index, and the number of parts
	CarrierID string // Taken
	Code      string // the carrier's refusal
	After     time.Duration
}

// Verdict is what becomes of a Routed message. Each but Taken ends the attempt.
type Verdict uint8

// The verdicts.
const (
	Taken    Verdict = iota + 1 // the carrier took one part
	Release                     // back to the queue, After a while, with nothing counted
	Defer                       // throttled: back to the queue
	Retry                       // a passing error: back to the queue
	Resend                      // in doubt through the carrier's fault: back to the queue
	Recover                     // in doubt through our own restart: back to the queue, with no resend used up
	Delegate                    // on to the next provider, if there is one
	Reject
	GiveUp // in doubt, and not to be sent again
	Expire
	Quarantine // it keeps crashing its holder
)
