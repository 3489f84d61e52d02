package websocket

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// ownBuffer is what the library keeps for each direction. A control frame fits, and so reaches Write whole.
	ownBuffer = 256

	readAhead    = 32 << 10
	gatherAtMost = 48 << 10
	busyFor      = 50 * time.Millisecond // how long a read may wait with a pooled buffer
	writeWithin  = 30 * time.Second
)

// wire lies between the library and the socket. The library would make a system call for each frame, or else hold
// large buffers for good. This reads and writes many frames at once, with buffers that it has only while it is busy.
type wire struct {
	net.Conn
	pool       *pool
	beforeWait func()       // all that had arrived has been read
	heard      atomic.Int64 // when, as a time since opened
	opened     time.Time
	deaf       atomic.Bool // reading has failed or been stopped

	in     *buffer
	unread []byte

	writing sync.Mutex
	out     *buffer // set while frames are gathered
}

// hijacker gives the library a wire in place of the socket.
type hijacker struct {
	http.ResponseWriter
	wire *wire
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	socket, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // cannot fail
	w := h.wire
	w.Conn, w.unread, w.opened = socket, append([]byte(nil), early...), time.Now()
	return w, bufio.NewReadWriter(bufio.NewReaderSize(bytes.NewReader(nil), ownBuffer), bufio.NewWriterSize(w, ownBuffer)), nil
}

func (w *wire) Read(p []byte) (int, error) {
	if len(w.unread) == 0 {
		w.unread = nil
		if w.beforeWait(); w.in != nil {
			w.readAhead()
		}
	}
	if len(w.unread) > 0 {
		n := copy(p, w.unread)
		w.unread = w.unread[n:]
		return n, nil
	}
	n, err := w.receive(p, time.Time{})
	if n == len(p) { // more is likely to wait
		w.in = w.pool.get()
		w.in.Grow(readAhead)
		w.in.count()
	}
	return n, err
}

// readAhead leaves any error for the next read to find.
func (w *wire) readAhead() {
	room := w.in.AvailableBuffer()[:readAhead]
	if n, _ := w.receive(room, time.Now().Add(busyFor)); n > 0 {
		w.unread = room[:n]
	} else {
		w.releaseInput()
	}
}

func (w *wire) releaseInput() {
	if w.in != nil {
		w.in.release()
	}
	w.in, w.unread = nil, nil
}

// receive looks at deaf after it sets the deadline, which would otherwise undo a Close.
func (w *wire) receive(p []byte, deadline time.Time) (int, error) {
	if _ = w.SetReadDeadline(deadline); w.deaf.Load() {
		return 0, net.ErrClosed
	}
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.heard.Store(int64(time.Since(w.opened)))
		return n, nil // TLS may give its end with the last bytes, and gives it again
	}
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		w.deaf.Store(true)
	}
	return 0, err
}

func (w *wire) silence(now time.Time) time.Duration {
	return now.Sub(w.opened) - time.Duration(w.heard.Load())
}

func (w *wire) Write(p []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.out == nil {
		return w.send(p)
	}
	w.out.Write(p)
	if w.out.count(); w.out.Len() < gatherAtMost {
		return len(p), nil
	}
	return len(p), w.sendGathered()
}

func (w *wire) send(p []byte) (int, error) {
	_ = w.SetWriteDeadline(time.Now().Add(writeWithin)) // fails only on a closed socket, as Write then will
	return w.Conn.Write(p)
}

func (w *wire) sendGathered() (err error) {
	if w.out.Len() > 0 {
		_, err = w.send(w.out.Bytes())
		w.out.Reset()
	}
	return err
}

// gather holds back what is written until flush.
func (w *wire) gather() {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.out = w.pool.get()
}

func (w *wire) flush() error {
	w.writing.Lock()
	defer w.writing.Unlock()
	if w.out == nil {
		return nil
	}
	err := w.sendGathered()
	w.out.release()
	w.out = nil
	return err
}

// ping sends an empty ping (RFC 6455 section 5.5.2) between two messages. The library's own would hold a goroutine until the pong.
func (w *wire) ping() error {
	_, err := w.Write([]byte{0x89, 0})
	return err
}

// Close is the library's, and only stops the reading: its close frame may still be among those gathered.
func (w *wire) Close() error {
	w.deaf.Store(true)
	return w.SetReadDeadline(time.Unix(1, 0))
}

// cut closes the socket at once, under TLS, whose own farewell could wait for the client.
func (w *wire) cut() {
	socket := w.Conn
	if secure, ok := socket.(*tls.Conn); ok {
		socket = secure.NetConn()
	}
	_ = socket.Close()
}
