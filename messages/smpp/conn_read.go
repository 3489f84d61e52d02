package smpp

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/linxGnu/gosmpp/data"
)

const (
	idleBufferSize = 512
	idleAfter      = time.Second // of silence, before a grown buffer is given up
)

// inbox is the reading side of a Conn.
type inbox struct {
	buf   []byte    // what has arrived of the next PDU; it grows only when reads fill it
	begun time.Time // when that PDU was first waited for
	held  []PDU     // read during Bind
	err   error     // from the socket, to be returned after the PDUs that came with it

	peerVersion byte
}

// Read waits for at least one PDU, and returns all that have arrived whole. They belong to the caller.
//
// An error is final, and says why the link ended. An impossible command_length is nacked and ends the link,
// since the next PDU cannot be found. After the peer's EOF, answers can still be sent until Close.
func (c *Conn) Read() ([]PDU, error) {
	if held := c.in.held; len(held) > 0 {
		c.in.held = nil
		return held, nil
	}
	for c.in.err == nil {
		c.in.err = c.fill()
		if pdus := c.in.takeWhole(); len(pdus) > 0 {
			c.traceRead(pdus)
			return pdus, nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return nil, cmp.Or(c.cause, c.in.err)
}

// fill reads from the socket once.
func (c *Conn) fill() error {
	in := &c.in
	if err := c.checkLength(); err != nil {
		return err
	}
	if in.buf == nil {
		in.buf = make([]byte, 0, idleBufferSize)
	}
	_ = c.socket.SetReadDeadline(in.deadline(time.Now(), c.limits.PDUTimeout)) // fails only as the read then will
	n, err := c.socket.Read(in.buf[len(in.buf):cap(in.buf)])
	if in.buf = in.buf[:len(in.buf)+n]; len(in.buf) == cap(in.buf) && cap(in.buf) < MaxPDUSize {
		in.buf = append(make([]byte, 0, min(4*cap(in.buf), MaxPDUSize)), in.buf...)
	}
	switch {
	case !errors.Is(err, os.ErrDeadlineExceeded):
		return err
	case len(in.buf) > 0:
		return ErrUnfinished
	}
	in.buf = nil
	return nil
}

func (c *Conn) checkLength() error {
	size, valid := nextSize(c.in.buf)
	if valid || len(c.in.buf) < 4 {
		return nil
	}
	var header [headerSize]byte // if it is incomplete, the nack has sequence number 0 (section 4.3.1)
	copy(header[:], c.in.buf)
	err := &Error{data.ESME_RINVCMDLEN, "command_length", fmt.Sprintf("is %d, not from %d to %d", size, headerSize, MaxPDUSize)}
	c.Nack(readHeader(header[:]), err.Status)
	c.Shutdown(err)
	return err
}

func (in *inbox) deadline(now time.Time, pduTimeout time.Duration) time.Time {
	switch {
	case len(in.buf) > 0:
		in.begun = cmp.Or(in.begun, now)
		return in.begun.Add(pduTimeout)
	case cap(in.buf) > idleBufferSize:
		return now.Add(idleAfter)
	}
	return time.Time{}
}

// takeWhole moves the whole PDUs out of the buffer, in two allocations however many they are.
func (in *inbox) takeWhole() []PDU {
	end, count := 0, 0
	for ; ; count++ {
		size, valid := nextSize(in.buf[end:])
		if !valid || end+int(size) > len(in.buf) {
			break
		}
		end += int(size)
	}
	if count == 0 {
		return nil
	}
	whole, pdus := bytes.Clone(in.buf[:end]), make([]PDU, count)
	for i := range pdus {
		size, _ := nextSize(whole)
		pdus[i], whole = PDU{readHeader(whole), whole[headerSize:size:size]}, whole[size:]
	}
	in.buf, in.begun = append(in.buf[:0], in.buf[end:]...), time.Time{}
	return pdus
}

func nextSize(b []byte) (size uint32, valid bool) {
	if len(b) >= 4 {
		size = binary.BigEndian.Uint32(b)
	}
	return size, size >= headerSize && size <= MaxPDUSize
}
