package messages

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
)

// QueueName names a durable list of messages or notices. To a store it is opaque text.
type QueueName string

// Place is a row's queue and its turn in it. The zero Place is in no queue.
type Place struct {
	Queue QueueName
	Due   Instant
}

// Position orders the rows of a queue. The zero Position is before every row.
type Position struct {
	Due Instant
	ID  [16]byte
}

// Compare orders by due time, then by the bytes of the id.
func (p Position) Compare(q Position) int {
	if p.Due != q.Due {
		return cmp.Compare(p.Due, q.Due)
	}
	return bytes.Compare(p.ID[:], q.ID[:])
}

// Lease is a node's right to commit and to send. Each acquisition has a higher epoch.
type Lease struct {
	Node  NodeName
	Epoch uint64
}

// QueueKind is the first element of a queue's name.
type QueueKind string

// The kinds of queue.
const (
	GatheringQueue QueueKind = "gathering" // clients' pieces; it is only counted
	PendingQueue   QueueKind = "pending"   // messages in order of arrival
	DeferredQueue  QueueKind = "deferred"  // messages scheduled, or to be tried again; apart, so that no backlog stands before them
	RoutedQueue    QueueKind = "routed"    // messages with a worker
	CallbackQueue  QueueKind = "callback"  // notices for one HTTP origin
	DeliverQueue   QueueKind = "deliver"   // notices for an account's SMPP binds
	ParkedQueue    QueueKind = "parked"    // receipts that may have overtaken their answer
	UnmatchedQueue QueueKind = "unmatched" // receipts that matched nothing
	UnclaimedQueue QueueKind = "unclaimed" // inbound messages that no account takes
)

// Queue is the meaning of a QueueName. Only the node that it names adds rows to a queue.
type Queue struct {
	Kind     QueueKind
	Node     NodeName
	Account  AccountName
	Epoch    uint64   // RoutedQueue: the lease under which its messages were sent
	Priority Priority // PendingQueue, DeferredQueue
	Route    Route    // those two, and RoutedQueue with its one provider
	Origin   string   // CallbackQueue: scheme://host:port
}

// Name spells the queue. Names of nodes, accounts and providers hold no slash or comma.
func (q *Queue) Name() QueueName {
	b := make([]byte, 0, 128)
	for _, s := range [...]string{string(q.Kind), string(q.Node), string(q.Account), string(q.Route.Strategy)} {
		b = append(append(b, s...), '/')
	}
	b = append(strconv.AppendUint(b, q.Epoch, 10), '/', '0'+byte(q.Priority), '/')
	for i, p := range q.Route.Providers {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, p...)
	}
	return QueueName(append(append(b, '/'), q.Origin...))
}

// Kind reads the kind without parsing the rest.
func (n QueueName) Kind() QueueKind {
	kind, _, _ := strings.Cut(string(n), "/")
	return QueueKind(kind)
}

// Parse is the inverse of Queue.Name.
func (n QueueName) Parse() Queue {
	var f [8]string
	copy(f[:], strings.SplitN(string(n), "/", len(f)))
	epoch, _ := strconv.ParseUint(f[4], 10, 64)
	priority, _ := strconv.ParseUint(f[5], 10, 8)
	q := Queue{
		Kind: QueueKind(f[0]), Node: NodeName(f[1]), Account: AccountName(f[2]),
		Route: Route{Strategy: Strategy(f[3])}, Epoch: epoch, Priority: Priority(priority), Origin: f[7],
	}
	for p := range strings.FieldsFuncSeq(f[6], func(r rune) bool { return r == ',' }) {
		q.Route.Providers = append(q.Route.Providers, ProviderName(p))
	}
	return q
}

// HoldsMessages reports whether the kind's rows count against the pending limits.
func (k QueueKind) HoldsMessages() bool {
	return k == GatheringQueue || k == PendingQueue || k == DeferredQueue || k == RoutedQueue
}
