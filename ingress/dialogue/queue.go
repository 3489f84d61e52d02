package dialogue

import (
	"sync"

	"github.com/baton/baton/ingress/frames"
)

// Queue holds a connection's frames, in order, until they are written. It is bounded by those who fill it:
// events wait in the store once it is half full, and the client is not read while it is full.
// Only the answers to submits in flight, which have their own budget, can go beyond that.
type Queue struct {
	wake func() // the writer

	mu      sync.Mutex
	room    sync.Cond
	waiting *[]frames.Server // nil when there are none
	status  QueueStatus
	resume  func() // the stream, if it is paused
	closed  bool
	closure *frames.Closure // for the writer, after the last frame
}

// QueueStatus describes a Queue.
type QueueStatus struct {
	Depth     int   `json:"depth"` // with the frames that are being written
	Limit     int   `json:"limit"`
	Peak      int   `json:"peak"`
	Written   int64 `json:"written"`
	Dropped   int64 `json:"dropped"`   // statistics, which are meant to give way
	Overflows int64 `json:"overflows"` // times that the stream or the client was paused, with nothing lost
	Paused    bool  `json:"paused"`    // the stream is, now
}

var bursts = sync.Pool{New: func() any { return new([]frames.Server) }}

// NewQueue makes a Queue that calls wake, which must not block, when there is something to Drain.
func NewQueue(limit int, wake func()) *Queue {
	q := &Queue{wake: wake, status: QueueStatus{Limit: limit}}
	q.room.L = &q.mu
	return q
}

// Push adds a frame that may not be dropped.
func (q *Queue) Push(f frames.Server) { q.PushEach(1, func(int) frames.Server { return f }) }

// PushEach adds n frames, which the writer will find together. After Close they go nowhere.
func (q *Queue) PushEach(n int, frame func(int) frames.Server) {
	defer q.wake()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return
	}
	if q.waiting == nil {
		q.waiting = bursts.Get().(*[]frames.Server)
	}
	for i := range n {
		*q.waiting = append(*q.waiting, frame(i))
	}
	q.status.Depth += n
	q.status.Peak = max(q.status.Peak, q.status.Depth)
}

// Offer adds a frame of statistics, or drops it if the client is behind.
func (q *Queue) Offer(f frames.Server) {
	q.mu.Lock()
	behind := q.spare() <= 0
	if behind {
		q.status.Dropped++
	}
	q.mu.Unlock()
	if !behind {
		q.Push(f)
	}
}

// spare keeps half of the queue for answers, so that a long replay does not shut the client out.
func (q *Queue) spare() int { return (q.status.Limit+1)/2 - q.status.Depth }

// RoomForEvents says how many may be pushed. If none, resume is called when that has changed.
func (q *Queue) RoomForEvents(resume func()) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return 0
	}
	if q.spare() <= 0 && q.resume == nil {
		q.resume = resume
		q.status.Overflows++
	}
	return max(q.spare(), 0)
}

// Full reports whether AwaitRoom would wait.
func (q *Queue) Full() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.full()
}

func (q *Queue) full() bool { return q.status.Depth >= q.status.Limit && !q.closed }

// AwaitRoom returns when the Queue is not full, or is closed.
func (q *Queue) AwaitRoom() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.full() {
		q.status.Overflows++
	}
	for q.full() {
		q.room.Wait()
	}
}

// Close takes no more frames. The writer gets the reason after those that wait; nil is for a client that has gone.
func (q *Queue) Close(why *frames.Closure) {
	q.mu.Lock()
	if !q.closed {
		q.closed, q.closure = true, why
	}
	q.mu.Unlock()
	q.room.Broadcast()
	q.wake()
}

// Drain passes what waits to write, and frees its room when that returns. After the last frame it gives, once,
// the reason to close. It has one caller at a time.
func (q *Queue) Drain(write func([]frames.Server)) *frames.Closure {
	q.mu.Lock()
	burst, closure := q.waiting, q.closure
	q.waiting, q.closure = nil, nil
	q.mu.Unlock()
	if burst != nil {
		write(*burst)
		q.release(len(*burst))
		clear(*burst)
		*burst = (*burst)[:0]
		bursts.Put(burst)
	}
	return closure
}

func (q *Queue) release(n int) {
	var resume func()
	q.mu.Lock()
	q.status.Written += int64(n)
	if q.status.Depth -= n; q.spare() > 0 {
		resume, q.resume = q.resume, nil
	}
	q.mu.Unlock()
	if q.room.Broadcast(); resume != nil {
		resume()
	}
}

// Status describes the Queue at this moment.
func (q *Queue) Status() QueueStatus {
	q.mu.Lock()
	defer q.mu.Unlock()
	status := q.status
	status.Paused = q.resume != nil
	return status
}
