package dialogue

import "sync/atomic"

// Chore is work that has a goroutine only while there is some to do, so that an idle connection holds no stack for it.
type Chore struct {
	Go    func(func())
	Work  func()
	wakes atomic.Int64
}

// Wake has Work begin after this call, but never twice at once. It does not block.
func (c *Chore) Wake() {
	if c.wakes.Add(1) == 1 {
		c.Go(c.run)
	}
}

func (c *Chore) run() {
	for seen := c.wakes.Load(); seen > 0; seen = c.wakes.Add(-seen) {
		c.Work()
	}
}
