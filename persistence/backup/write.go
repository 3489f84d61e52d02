package backup

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// kind is the first byte of a record. The letters are stored.
type kind byte

const (
	momentRecord   kind = 'O'
	nodeRecord     kind = 'N'
	blockRecord    kind = 'c'
	liveRecord     kind = 'm'
	archivedRecord kind = 'a'
	noticeRecord   kind = 'n'
	streamRecord   kind = 'S'
	eventsRecord   kind = 'b'
	claimRecord    kind = 'k'
	counterRecord  kind = 'd'
	rowRecord      kind = 'r'
)

// Write writes a backup of one moment, in memory that does not grow with the store.
func Write(ctx context.Context, to io.Writer, store persistence.Dumper) error {
	chunks, err := newChunkWriter(to)
	if err != nil {
		return err
	}
	w := &writer{chunks: chunks}
	if err = store.Dump(ctx, w); err == nil && len(w.chunk) > 0 {
		err = chunks.write(w.chunk)
	}
	if err != nil {
		return err
	}
	return chunks.write(nil)
}

// record is a chunk that ends with a record under construction.
type record []byte

func (r record) uint(n uint64) record               { return binary.AppendUvarint(r, n) }
func (r record) int(n int64) record                 { return binary.AppendVarint(r, n) }
func (r record) instant(at messages.Instant) record { return r.int(int64(at)) }
func (r record) cursor(c messages.Cursor) record    { return r.uint(uint64(c)) }
func (r record) text(s string) record               { return persistence.AppendText(r, s) }
func (r record) bytes(b []byte) record              { return append(r.uint(uint64(len(b))), b...) }

// writer is the persistence.Sink that makes a file.
type writer struct {
	chunks *chunkWriter
	chunk  record
	notice []byte
}

func (w *writer) begin(k kind) record { return append(w.chunk, byte(k)) }

func (w *writer) end(r record) error {
	if w.chunk = r; len(r) < chunkSize {
		return nil
	}
	w.chunk = r[:0]
	return w.chunks.write(r)
}

func (w *writer) Begin(m persistence.Moment) error {
	return w.end(w.begin(momentRecord).instant(m.At).cursor(m.Origin).cursor(m.Highest))
}

func (w *writer) Node(l messages.Lease) error {
	return w.end(w.begin(nodeRecord).text(string(l.Node)).uint(l.Epoch))
}

func (w *writer) Block(node messages.NodeName, b persistence.Block) error {
	r := w.begin(blockRecord).text(string(node)).uint(b.Number).instant(b.At).bytes(b.Entries)
	r = append(r, b.Hash[:]...).uint(uint64(len(b.Dropped)))
	for _, unit := range b.Dropped {
		r = r.uint(uint64(unit))
	}
	return w.end(r)
}

func (w *writer) Message(shelf persistence.Shelf, stored []byte) error {
	if shelf == persistence.Archived {
		return w.end(w.begin(archivedRecord).bytes(stored))
	}
	return w.end(w.begin(liveRecord).bytes(stored))
}

func (w *writer) Notice(n *messages.Notice) error {
	w.notice = n.AppendRecord(w.notice[:0])
	r := append(w.begin(noticeRecord), n.ID[:]...)
	return w.end(r.text(string(n.Place.Queue)).instant(n.Place.Due).cursor(n.Event.Cursor).bytes(w.notice))
}

func (w *writer) Stream(s persistence.Stream) error {
	return w.end(w.begin(streamRecord).text(string(s.Account)).cursor(s.Gone).cursor(s.Last))
}

func (w *writer) Events(e persistence.EventRun) error {
	return w.end(w.begin(eventsRecord).text(string(e.Account)).instant(e.At).cursor(e.Last).bytes(e.Block))
}

func (w *writer) Claim(c persistence.Claim) error {
	return w.end(w.begin(claimRecord).text(string(c.Key)).bytes(c.Value).instant(c.Expires))
}

func (w *writer) Counter(c persistence.Counter) error {
	return w.end(w.begin(counterRecord).text(string(c.Name)).int(c.Value).instant(c.KeptUntil))
}

func (w *writer) Row(r persistence.Row) error {
	return w.end(w.begin(rowRecord).text(string(r.Key)).bytes(r.Value))
}
