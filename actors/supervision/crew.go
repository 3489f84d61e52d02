package supervision

import "sync"

// mostIdle goroutines wait for work, with the stacks that their last work grew.
const mostIdle = 512

// crew runs functions on goroutines that it keeps. A new one for each turn of a mailbox or each commit
// spends a twentieth of the gateway's time on growing its stack again.
type crew struct {
	mu        sync.Mutex
	idle      []chan func() // the last to finish is the first to be used, while its stack is warm
	dismissed bool
}

// Schedule implements protoactor's Dispatcher. It never waits.
func (c *crew) Schedule(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		c.idle[last] <- work
		c.idle = c.idle[:last]
	} else {
		go c.serve(work)
	}
}

// Throughput is how much mail an actor takes before it lets others run.
func (*crew) Throughput() int { return 300 }

func (c *crew) serve(work func()) {
	next := make(chan func(), 1)
	for ; work != nil; work = <-next {
		if work(); !c.rest(next) {
			return
		}
	}
}

func (c *crew) rest(next chan func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dismissed || len(c.idle) >= mostIdle {
		return false
	}
	c.idle = append(c.idle, next)
	return true
}

// dismiss ends the idle goroutines, and each of the others when its work is done.
func (c *crew) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, next := range c.idle {
		close(next)
	}
	c.idle, c.dismissed = nil, true
}
