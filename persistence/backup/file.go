// Package backup writes a store's contents to a file that any store can be filled from. docs/backup.md has the format.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Errors of a file.
var (
	ErrNotBackup = errors.New("this is not a file that baton backup wrote")
	ErrNewer     = errors.New("the backup was written by a newer release")
	ErrTruncated = errors.New("the backup is cut short")
	ErrDamaged   = errors.New("the backup is damaged")
)

const (
	magic = "baton backup "

	// version rises with any change that an earlier release would misread, or read only in part.
	version = 1

	chunkSize = 1 << 20  // past which a chunk ends
	maxChunk  = 64 << 20 // compressed or not
)

func firstLine() string { return magic + strconv.Itoa(version) + "\n" }

// chunkWriter ends each chunk with the hash of the file so far. So a reader uses nothing that it has
// not checked, and notices a chunk that is missing or out of place.
type chunkWriter struct {
	to      io.Writer
	sum     hash.Hash
	zstd    *zstd.Encoder
	pending []byte
}

func newChunkWriter(to io.Writer) (*chunkWriter, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	return &chunkWriter{to: to, sum: sha256.New(), zstd: encoder, pending: []byte(firstLine())}, err
}

// write ends the file when it is given nothing.
func (w *chunkWriter) write(plain []byte) error {
	start, out := len(w.pending), binary.BigEndian.AppendUint32(w.pending, 0)
	if len(plain) > 0 {
		out = w.zstd.EncodeAll(plain, out)
	}
	size := len(out) - start - 4
	if max(size, len(plain)) > maxChunk {
		return fmt.Errorf("the store holds a row of about %d bytes, which is more than a backup can", len(plain))
	}
	binary.BigEndian.PutUint32(out[start:], uint32(size))
	w.sum.Write(out)
	out = w.sum.Sum(out)
	w.pending = out[:0]
	_, err := w.to.Write(out)
	return err
}

type chunkReader struct {
	from          *bufio.Reader
	sum           hash.Hash
	zstd          *zstd.Decoder
	offset        int
	packed, plain []byte
}

func newChunkReader(from io.Reader) (_ *chunkReader, err error) {
	r := &chunkReader{from: bufio.NewReader(from), sum: sha256.New()}
	if err = r.readFirstLine(); err != nil {
		return nil, err
	}
	r.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxChunk))
	return r, err
}

func (r *chunkReader) readFirstLine() error {
	line, err := r.from.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return err
	}
	number, ours := strings.CutPrefix(string(line), magic)
	if found, _ := strconv.Atoi(strings.TrimSuffix(number, "\n")); ours && found > version {
		return fmt.Errorf("%w: its format is %d and this release reads %d; use that release", ErrNewer, found, version)
	} else if string(line) != firstLine() {
		return ErrNotBackup
	}
	r.sum.Write(line)
	r.offset = len(line)
	return nil
}

// next returns a chunk, which is good until the next call. At the file's proper end it is empty.
func (r *chunkReader) next() (_ []byte, err error) {
	packed, err := r.checked()
	if err != nil {
		return nil, err
	} else if len(packed) == 0 {
		return nil, r.atEnd()
	}
	if r.plain, err = r.zstd.DecodeAll(packed, r.plain[:0]); err != nil || len(r.plain) == 0 {
		return nil, r.damaged("a chunk cannot be unpacked")
	}
	return r.plain, nil
}

func (r *chunkReader) checked() ([]byte, error) {
	head, err := r.take(4)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head)
	if r.sum.Write(head); size > maxChunk {
		return nil, r.damaged("a chunk's length is impossible")
	}
	chunk, err := r.take(int(size) + sha256.Size)
	if err != nil {
		return nil, err
	}
	if r.sum.Write(chunk[:size]); !bytes.Equal(r.sum.Sum(nil), chunk[size:]) {
		return nil, r.damaged("a checksum does not match")
	}
	return chunk[:size], nil
}

func (r *chunkReader) take(size int) ([]byte, error) {
	r.packed = append(r.packed[:0], make([]byte, size)...)
	n, err := io.ReadFull(r.from, r.packed)
	if r.offset += n; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: it ends after %d bytes", ErrTruncated, r.offset)
	}
	return r.packed, err
}

func (r *chunkReader) atEnd() error {
	switch _, err := r.from.ReadByte(); {
	case err == nil:
		return r.damaged("more follows its end")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (r *chunkReader) damaged(why string) error {
	return fmt.Errorf("%w: %s, near byte %d", ErrDamaged, why, r.offset)
}
