package websocket

import (
	"bytes"
	"sync"
	"sync/atomic"
)

// mostPooled keeps the rare large frame from swelling every buffer in time.
const mostPooled = 128 << 10

// pool lends buffers to the connections that are busy, and counts their bytes.
type pool struct {
	free sync.Pool
	lent atomic.Int64
}

type buffer struct {
	bytes.Buffer
	pool    *pool
	counted int
}

func (p *pool) get() *buffer {
	b, ok := p.free.Get().(*buffer)
	if !ok {
		b = &buffer{pool: p}
	}
	b.count()
	return b
}

// count is called when the buffer may have grown.
func (b *buffer) count() {
	if grown := b.Cap() - b.counted; grown != 0 {
		b.pool.lent.Add(int64(grown))
		b.counted += grown
	}
}

func (b *buffer) release() {
	b.pool.lent.Add(-int64(b.counted))
	if b.counted = 0; b.Cap() <= mostPooled {
		b.Reset()
		b.pool.free.Put(b)
	}
}
