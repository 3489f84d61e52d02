package rabbitmq

import (
	"net"
	"sync/atomic"
	"time"
)

// socket judges the broker by what it says. The library renews its read deadline on the goroutine that writes heartbeats,
// so while a publish is stuck it would take a live broker for dead, and could not close the connection to a dead one.
type socket struct {
	net.Conn
	patience atomic.Int64 // the span of the library's last deadline
}

func (s *socket) SetReadDeadline(t time.Time) error {
	s.patience.Store(int64(max(time.Until(t), 0)))
	return s.Conn.SetReadDeadline(t)
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if patience := time.Duration(s.patience.Load()); err != nil {
		_ = s.Close()
	} else if patience > 0 {
		_ = s.Conn.SetReadDeadline(time.Now().Add(patience)) // fails only on a closed socket, as the next read will
	}
	return n, err
}
