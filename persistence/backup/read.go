package backup

import (
	"context"
	"io"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Summary says what a backup holds.
type Summary struct {
	Taken    time.Time `json:"taken_at"`
	Live     int       `json:"live_messages"`
	Archived int       `json:"finished_messages"`
	Notices  int       `json:"notices"`
	Events   int       `json:"events"`
	Blocks   int       `json:"ledger_blocks"`
	Bytes    int       `json:"bytes"`
}

// File is a backup that is read once, from its start.
type File struct {
	chunks  *chunkReader
	summary Summary
}

// Open reads only enough to know that this release can read the rest.
func Open(from io.Reader) (*File, error) {
	chunks, err := newChunkReader(from)
	if err != nil {
		return nil, err
	}
	return &File{chunks: chunks}, nil
}

// Check reads a backup to its end.
func Check(ctx context.Context, from io.Reader) (Summary, error) {
	f, err := Open(from)
	if err != nil {
		return Summary{}, err
	}
	err = f.Dump(ctx, discard{})
	return f.Summary(), err
}

// Summary counts what has been read.
func (f *File) Summary() Summary { return f.summary }

// Dump implements persistence.Dumper. Only its return shows that the sink has had everything.
func (f *File) Dump(ctx context.Context, to persistence.Sink) error {
	for ctx.Err() == nil {
		chunk, err := f.chunks.next()
		if f.summary.Bytes = f.chunks.offset; err != nil {
			return err
		} else if len(chunk) == 0 && f.summary.Taken.IsZero() {
			return f.chunks.damaged("it holds nothing")
		} else if len(chunk) == 0 {
			return nil
		}
		if err := f.replay(&fields{persistence.Fields{Rest: chunk}}, to); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (f *File) replay(in *fields, to persistence.Sink) error {
	for len(in.Rest) > 0 {
		k := kind(in.Byte())
		if (k == momentRecord) != f.summary.Taken.IsZero() {
			return f.chunks.damaged("its records are out of order")
		}
		if err := f.replayOne(k, in, to); in.Err != nil {
			return f.chunks.damaged("a record cannot be read")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) replayOne(k kind, in *fields, to persistence.Sink) error {
	switch k {
	case momentRecord:
		m := persistence.Moment{At: in.instant(), Origin: in.cursor(), Highest: in.cursor()}
		f.summary.Taken = m.At.Time()
		return to.Begin(m)
	case nodeRecord:
		return to.Node(messages.Lease{Node: messages.NodeName(in.Text()), Epoch: in.Uint()})
	case blockRecord:
		f.summary.Blocks++
		return to.Block(messages.NodeName(in.Text()), in.block())
	case liveRecord:
		f.summary.Live++
		return to.Message(persistence.Live, in.Bytes())
	case archivedRecord:
		f.summary.Archived++
		return to.Message(persistence.Archived, in.Bytes())
	case noticeRecord:
		f.summary.Notices++
		return to.Notice(in.notice())
	case streamRecord:
		s := persistence.Stream{Account: messages.AccountName(in.Text()), Gone: in.cursor(), Last: in.cursor()}
		f.summary.Events += int(s.Last - s.Gone)
		return to.Stream(s)
	case eventsRecord:
		return to.Events(persistence.EventRun{Account: messages.AccountName(in.Text()), At: in.instant(), Last: in.cursor(), Block: in.Bytes()})
	case claimRecord:
		return to.Claim(persistence.Claim{Key: persistence.ClaimKey(in.Text()), Value: in.Bytes(), Expires: in.instant()})
	case counterRecord:
		return to.Counter(persistence.Counter{Name: persistence.CounterName(in.Text()), Value: in.Int(), KeptUntil: in.instant()})
	case rowRecord:
		return to.Row(persistence.Row{Key: persistence.RowKey(in.Text()), Value: in.Bytes()})
	}
	return f.chunks.damaged("a record is of no known kind")
}

type fields struct{ persistence.Fields }

func (f *fields) instant() messages.Instant { return messages.Instant(f.Int()) }
func (f *fields) cursor() messages.Cursor   { return messages.Cursor(f.Uint()) }

func (f *fields) block() persistence.Block {
	b := persistence.Block{Number: f.Uint(), At: f.instant(), Entries: f.Bytes()}
	f.Fill(b.Hash[:])
	for n := f.Uint(); n > 0 && f.Err == nil; n-- {
		b.Dropped = append(b.Dropped, int(f.Uint()))
	}
	return b
}

func (f *fields) notice() *messages.Notice {
	var id messages.EventID
	f.Fill(id[:])
	place, cursor := messages.Place{Queue: messages.QueueName(f.Text()), Due: f.instant()}, f.cursor()
	n, err := messages.ReadNotice(f.Bytes(), id, place, cursor)
	if err != nil {
		f.Err = err
	}
	return n
}

type discard struct{}

func (discard) Begin(persistence.Moment) error                   { return nil }
func (discard) Node(messages.Lease) error                        { return nil }
func (discard) Block(messages.NodeName, persistence.Block) error { return nil }
func (discard) Message(persistence.Shelf, []byte) error          { return nil }
func (discard) Notice(*messages.Notice) error                    { return nil }
func (discard) Stream(persistence.Stream) error                  { return nil }
func (discard) Events(persistence.EventRun) error                { return nil }
func (discard) Claim(persistence.Claim) error                    { return nil }
func (discard) Counter(persistence.Counter) error                { return nil }
func (discard) Row(persistence.Row) error                        { return nil }
