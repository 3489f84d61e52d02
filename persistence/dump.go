package persistence

import (
	"context"
	"errors"

	"github.com/baton/baton/messages"
)

// Errors of a restore.
var (
	ErrNotEmpty     = errors.New("the store is not empty")
	ErrHalfRestored = errors.New("a restore into this store did not finish")
)

// Dumper is offered by a Store that can be backed up.
type Dumper interface {
	// Dump gives a sink all that was durable at one moment, while commits go on.
	Dump(ctx context.Context, to Sink) error
}

// Moment is where a store stood when it was dumped.
type Moment struct {
	At      messages.Instant
	Origin  messages.Cursor // what every stream's cursors start after
	Highest messages.Cursor // of any stream, or else the origin
}

// Sink takes a store's contents, without the indexes. Begin comes first, and no key comes twice.
// A node's blocks and an account's events come in order. Bytes are good only during the call.
type Sink interface {
	Begin(Moment) error

	// Node is a node's last lease, which has ended in the store that is filled.
	Node(messages.Lease) error
	Block(messages.NodeName, Block) error

	// Message is what messages.Message.AppendRecord wrote.
	Message(shelf Shelf, record []byte) error
	Notice(*messages.Notice) error

	Stream(Stream) error
	Events(EventRun) error

	Claim(Claim) error
	Counter(Counter) error
	Row(Row) error
}

// Stream is the extent of an account's events: those after Gone, up to Last, are kept.
type Stream struct {
	Account    messages.AccountName
	Gone, Last messages.Cursor
}

// EventRun is consecutive events of one account and commit.
type EventRun struct {
	Account messages.AccountName
	At      messages.Instant
	Last    messages.Cursor
	Block   []byte // see messages.ReadEvents
}

// Counter is a counter as it is stored.
type Counter struct {
	Name      CounterName
	Value     int64
	KeptUntil messages.Instant // zero for one that stays
}
