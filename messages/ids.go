// Package messages holds the message, its states and what actors send each other.
// It does no I/O and reads no clock.
package messages

import (
	"bytes"
	"time"

	"github.com/google/uuid"
)

// AccountName names a client of the gateway.
type AccountName string

// ProviderName names a carrier connection.
type ProviderName string

// LaneName names a class of traffic with rules of its own.
type LaneName string

// DefaultLane always exists.
const DefaultLane LaneName = "default"

// Country is an ISO 3166-1 alpha-2 code in capitals. It is empty for a number that belongs to none.
type Country string

// NodeName names one gateway process among those that share a store.
type NodeName string

// Generation counts an actor's starts, so that a word from its former self can be ignored.
type Generation uint64

// SourceID is the id that a client is given for its message: a UUIDv7, so that keys append.
type SourceID uuid.UUID

// ParseSourceID reads an id as String wrote it.
func ParseSourceID(s string) (SourceID, error) {
	id, err := uuid.Parse(s)
	return SourceID(id), err
}

func (id SourceID) String() string { return uuid.UUID(id).String() }

// Compare orders ids by the time they were issued.
func (id SourceID) Compare(other SourceID) int { return bytes.Compare(id[:], other[:]) }

// Issued is the time in the id, to the millisecond.
func (id SourceID) Issued() Instant { return At(time.Unix(uuid.UUID(id).Time().UnixTime())) }

// SelectionID counts the times that one message was taken from its queue, from 1.
type SelectionID uint32

// AttemptID names one selection of one message. A carrier's answer is taken by it.
type AttemptID struct {
	Source    SourceID
	Selection SelectionID
}

// EventID names an event. It is derived from the message, so a repeated event has the same id.
type EventID uuid.UUID

func (id EventID) String() string { return uuid.UUID(id).String() }

// eventID is the message's id as a version 8 UUID, varied by what is being told.
func eventID(source SourceID, variant byte) EventID {
	source[6] = source[6]&0x0F | 0x80
	source[15] ^= variant
	return EventID(source)
}

// Instant is a time in microseconds since 1970. Zero means none.
type Instant int64

// At converts a time.
func At(t time.Time) Instant { return Instant(t.UnixMicro()) }

// Time converts to UTC.
func (t Instant) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add returns t+d.
func (t Instant) Add(d time.Duration) Instant { return t + Instant(d.Microseconds()) }

// Sub returns t-earlier.
func (t Instant) Sub(earlier Instant) time.Duration {
	return time.Duration(t-earlier) * time.Microsecond
}
