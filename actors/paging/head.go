// Package paging keeps the front of a durable queue in memory, so that memory does not grow with the backlog.
package paging

import (
	"slices"

	"github.com/baton/baton/messages"
)

const firstPage = 64

// Row is a message or a notice.
type Row interface{ Position() messages.Position }

// Head is the first rows of one queue. The zero Head is that of an empty queue.
//
// Its owner must hear of added rows and of pages in the order that the store saw them,
// which the journal ensures by running reads between commits.
type Head[T Row] struct {
	rows    []T                            // in order
	taken   map[messages.Position]struct{} // still on disk, but being dealt with
	more    bool                           // the disk may have rows beyond the horizon
	horizon messages.Position              // while more: every row up to here is in rows or taken
	paging  bool
	stale   bool // the page that is being read must be dropped
}

// Add notes a committed row. Beyond limit rows, the last are left to be paged in.
func (h *Head[T]) Add(row T, limit int) {
	at := row.Position()
	if h.more && at.Compare(h.horizon) > 0 {
		return
	}
	i := len(h.rows)
	if i > 0 && at.Compare(h.rows[i-1].Position()) <= 0 {
		var known bool
		if i, known = slices.BinarySearchFunc(h.rows, at, func(r T, p messages.Position) int { return r.Position().Compare(p) }); known {
			h.rows[i] = row
			return
		}
	}
	h.rows = slices.Insert(h.rows, i, row)
	if len(h.rows) > limit {
		h.rows = slices.Delete(h.rows, limit, len(h.rows))
		h.more, h.horizon = true, h.rows[limit-1].Position()
	}
}

// Peek returns the first row that has not been taken.
func (h *Head[T]) Peek() (row T, ok bool) {
	if len(h.rows) == 0 {
		return row, false
	}
	return h.rows[0], true
}

// Take removes the row that Peek returned. No page brings it back until Done.
func (h *Head[T]) Take() T {
	var none T
	row := h.rows[0]
	h.rows[0], h.rows = none, h.rows[1:]
	if h.taken == nil {
		h.taken = map[messages.Position]struct{}{}
	}
	h.taken[row.Position()] = struct{}{}
	return row
}

// Done notes that a taken row has left the disk. If it has not, Add or Rewind brings it back.
func (h *Head[T]) Done(row T) { delete(h.taken, row.Position()) }

// Rewind forgets the rows in memory, and reads the queue again from its start.
func (h *Head[T]) Rewind() { h.rows, h.more, h.horizon = nil, true, messages.Position{} }

// Clear notes that the queue has no rows. A page that is being read is then out of date.
func (h *Head[T]) Clear() { h.rows, h.more, h.stale = nil, false, h.paging }

// Reconcile rewinds the head if another node may have added rows that it cannot have heard of: when the
// queue's depth shows rows beyond all that it knows, or when it is waiting, and an earlier row would not be.
func (h *Head[T]) Reconcile(depth int64, waitingOnForeign bool) {
	if !h.paging && (h.more && waitingOnForeign || !h.more && depth > int64(len(h.rows)+len(h.taken))) {
		h.Rewind()
	}
}

// Page is a read of up to Limit rows after a position.
type Page[T Row] struct {
	After messages.Position
	Limit int
	Rows  []T
}

// NextPage returns the page to read now, or nil. Fill must follow.
// While the first row is not due there is no hurry, so a queue of scheduled rows costs only firstPage.
func (h *Head[T]) NextPage(limit int, now messages.Instant) *Page[T] {
	if !h.more || h.paging || len(h.rows) > limit/2 || len(h.rows) > 0 && h.rows[0].Position().Due > now {
		return nil
	}
	if h.paging = true; h.horizon == (messages.Position{}) {
		limit = min(limit, firstPage)
	}
	return &Page[T]{After: h.horizon, Limit: limit}
}

// Fill takes a page that has been read.
func (h *Head[T]) Fill(page *Page[T]) {
	stale := h.stale || page.After != h.horizon // if the horizon has moved back, the page would leave a gap
	if h.paging, h.stale = false, false; stale {
		return
	}
	for _, row := range page.Rows {
		h.horizon = row.Position()
		if _, taken := h.taken[h.horizon]; !taken {
			h.rows = append(h.rows, row)
		}
	}
	h.more = len(page.Rows) >= page.Limit
}

// Len is the number of rows in memory that have not been taken.
func (h *Head[T]) Len() int { return len(h.rows) }

// Taken is the number of rows between Take and Done.
func (h *Head[T]) Taken() int { return len(h.taken) }

// Exhausted reports whether no row is known to wait, in memory or on disk.
func (h *Head[T]) Exhausted() bool { return len(h.rows) == 0 && !h.more && !h.paging }
