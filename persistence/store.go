// Package persistence is the contract between the gateway and its store.
// A back end stores and indexes; it holds no gateway logic. Package storetest checks one against this contract.
package persistence

import (
	"context"
	"errors"

	"github.com/baton/baton/messages"
)

// Errors that callers tell apart. A back end wraps them with what the operator needs to know.
var (
	ErrFenced      = errors.New("the node's lease has passed to a later epoch")
	ErrOutOfOrder  = errors.New("the commit number is neither the last nor the next")
	ErrCursorGone  = errors.New("events after this cursor are no longer kept, or it is not from this stream")
	ErrFull        = errors.New("the store is nearly full")
	ErrInUse       = errors.New("the store is in use by another process")
	ErrNewerFormat = errors.New("the store was written by a newer release")
)

// Store keeps everything that the gateway has acknowledged. It is safe for concurrent use,
// though each node runs one Commit at a time.
type Store interface {
	// Acquire starts a new epoch for the node, which fences the commits of its earlier ones.
	// It returns the node's last block; its Number is 0 if there is none.
	Acquire(ctx context.Context, node messages.NodeName) (messages.Lease, Block, error)

	// Commit applies the batch atomically, less the units whose preconditions fail, and returns once
	// that is durable. After an error the outcome is unknown, and the same batch may be committed again:
	// the number of the node's last commit applies nothing and returns that commit's Outcome.
	Commit(ctx context.Context, batch *Batch) (Outcome, error)

	Reader
	Rewriter

	// Trim removes what has outlived its retention. It never touches a live message or a notice.
	Trim(ctx context.Context, before Cutoffs) error

	// Check returns ErrFull when admission should stop, so that what is held can still finish.
	Check(ctx context.Context) error

	Close() error
}

// Reader reads what has been committed.
type Reader interface {
	// Messages returns, for each id, the live or archived message, or nil.
	Messages(ctx context.Context, ids []messages.SourceID) ([]*messages.Message, error)

	// Scan returns the first live or archived messages after a bookmark, and the bookmark of the last; none, at the end.
	// The order is the store's own. Scanning Live and then Archived meets every message, some perhaps twice.
	Scan(ctx context.Context, shelf Shelf, after Bookmark, limit int) ([]*messages.Message, Bookmark, error)

	// Queued returns a queue's first messages after a position, in order.
	Queued(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Message, error)

	// Overdue returns the messages whose Deadline is set and not after now, earliest first.
	Overdue(ctx context.Context, now messages.Instant, limit int) ([]*messages.Message, error)

	// Awaiting returns, once each and in any order, the messages that have one of these among their CarrierKeys.
	// For each key it may stop at MaxPerCarrierKey messages.
	Awaiting(ctx context.Context, keys []messages.CarrierKey) ([]*messages.Message, error)

	// Notices returns a queue's first notices after a position, in order.
	Notices(ctx context.Context, queue messages.QueueName, after messages.Position, limit int) ([]*messages.Notice, error)

	// Depths returns the number of rows in each queue that has any, without counting them.
	Depths(ctx context.Context) (Depths, error)

	// Events returns an account's durable events after a cursor, oldest first; after 0, from the oldest kept.
	// It returns ErrCursorGone if an event after the cursor was trimmed, or if the stream has not reached it.
	//
	// Cursors of an account are consecutive. They start from the time, in microseconds, at which
	// the store was made or restored, so that the cursors of a store that it replaces are refused.
	Events(ctx context.Context, account messages.AccountName, after messages.Cursor, limit int) ([]messages.Event, error)

	// StreamEnds returns, for each account, the cursor of its last event, or the one that its first will follow.
	StreamEnds(ctx context.Context, accounts []messages.AccountName) ([]messages.Cursor, error)

	// Streams returns, in any order, the accounts that have ever had an event.
	Streams(ctx context.Context) ([]messages.AccountName, error)

	// Claims returns, for each key, the value of its claim if that expires after now, or nil.
	Claims(ctx context.Context, keys []ClaimKey, now messages.Instant) ([][]byte, error)

	// Counters returns each counter's value. One that was never adjusted is 0.
	Counters(ctx context.Context, names []CounterName) ([]int64, error)

	// Rows returns the first rows of a span, in order.
	Rows(ctx context.Context, span Span, limit int) ([]Row, error)

	// Values returns, for each key, the value of its row, or nil.
	Values(ctx context.Context, keys []RowKey) ([][]byte, error)

	// Ledger returns a node's first blocks after a commit number, in order.
	Ledger(ctx context.Context, node messages.NodeName, after uint64, limit int) ([]Block, error)

	// Chains returns the nodes that have blocks, in the order of their names.
	Chains(ctx context.Context) ([]messages.NodeName, error)
}

// Rewriter changes, in place and durably, what no commit changes any more. It passes over what is not there.
// No edit undoes another, from whichever node; to that end one may be applied again, to its own result.
// Commits may wait for a call, so each should name no more than a page.
type Rewriter interface {
	// RewriteArchived edits finished messages. The edit leaves their ids, stages and histories alone.
	RewriteArchived(ctx context.Context, ids []messages.SourceID, edit func(*messages.Message)) error

	// RewriteEvents edits an account's events from one cursor to another, inclusive. They keep their cursors.
	RewriteEvents(ctx context.Context, account messages.AccountName, first, last messages.Cursor, edit func(*messages.Event)) error

	// RewriteRows gives rows the values that edit returns, which are not empty. The edit may change its argument.
	RewriteRows(ctx context.Context, keys []RowKey, edit func([]byte) []byte) error
}

// Shelf is where a message is kept.
type Shelf uint8

// The shelves.
const (
	Live Shelf = iota
	Archived
)

// Bookmark is a place in a Scan, in bytes that mean something only to the store. The empty one is the start.
type Bookmark string

// MaxPerCarrierKey bounds a look-up on a carrier that gives every message the same id.
const MaxPerCarrierKey = 256

// Depths maps queues to a number of rows, or to a change in it.
type Depths map[messages.QueueName]int64

// Cutoffs say what Trim removes: whatever is older than each.
type Cutoffs struct {
	// Messages is compared with the time at which a message finished. To trim by range, a back end may
	// keep a message longer, by up to 5 s or a quarter of the time that it was live.
	Messages messages.Instant
	Events   messages.Instant // by the time of their commit
	Claims   messages.Instant // by their expiry
	Ledger   messages.Instant // by the block's time; a node's last block stays for as long as the node is remembered
	Counters messages.Instant // by Adjustment.KeptUntil; one that never had an expiry stays
	Rows     []Span           // removed whole
}
