package campaign

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/go-json-experiment/json"

	"github.com/baton/baton/cmd/baton/recipients"
)

// Record is who has had what in one campaign. It is on disk, so memory does not grow with the list.
// Each message that was sent maps to the last run whose list held it.
type Record struct {
	db  *pebble.DB
	run []byte
}

// OpenRecord opens the record of an account's campaign under dir. Only one process can have it open.
func OpenRecord(dir, account, campaign string) (*Record, error) {
	path := filepath.Join(dir, fmt.Sprintf("%x", digest(account+"\x00"+campaign)))
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("%w; name a directory for the record of what is sent with --state", err)
	}
	db, err := pebble.Open(path, &pebble.Options{Logger: quiet{pebble.DefaultLogger}})
	if err != nil {
		return nil, fmt.Errorf("the campaign's record %s cannot be opened; is another baton send at work on it? (%w)", path, err)
	}
	return &Record{db: db}, nil
}

// newRun makes every message one that the list has yet to be seen to hold.
func (r *Record) newRun() { r.run = []byte(rand.Text()[:12]) }

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

// Close releases the record.
func (r *Record) Close() error { return r.db.Close() }

const digestSize = 16

func digest(s string) []byte {
	sum := sha256.Sum256([]byte(s))
	return sum[:digestSize]
}

// keyOf leaves out the plus and the leading zeros, which a spreadsheet drops when it saves the list again.
func keyOf(row recipients.Row) []byte {
	return slices.Concat(digest(strings.TrimLeft(row.To, "+0")), digest(row.Text))
}

func (r *Record) has(key []byte) (bool, error) {
	_, closer, err := r.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, closer.Close()
}

// notice notes that this run's list still holds a message, if that was sent.
func (r *Record) notice(key []byte) error {
	sent, err := r.has(key)
	if sent {
		return r.db.Set(key, r.run, pebble.NoSync)
	}
	return err
}

// reworded reports whether the recipient has had a text that the list no longer holds, so that this may be the same message.
func (r *Record) reworded(key []byte) (bool, error) {
	recipient := key[:digestSize:digestSize]
	texts, err := r.db.NewIter(&pebble.IterOptions{LowerBound: recipient, UpperBound: append(recipient, slices.Repeat([]byte{0xff}, digestSize+1)...)})
	if err != nil {
		return false, err
	}
	for texts.First(); texts.Valid() && slices.Equal(texts.Value(), r.run); {
		texts.Next()
	}
	found := texts.Valid()
	return found, texts.Close()
}

// batch is one request. It is recorded before it is made, so that a later run can repeat it under the same key.
type batch struct {
	Key   string
	Since time.Time
	Items []item
}

type item struct {
	Line    int
	Key     []byte
	Message []byte
}

var openBatch = []byte("open")

func (r *Record) begin(b *batch) error {
	value, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return r.db.Set(openBatch, value, pebble.Sync)
}

// unsettled returns the batch whose answer an earlier run did not get, or nil.
func (r *Record) unsettled() (*batch, error) {
	value, closer, err := r.db.Get(openBatch)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer closer.Close()
	b := new(batch)
	return b, json.Unmarshal(value, b)
}

// settle closes the open batch, of which these were sent.
func (r *Record) settle(sent []item) error {
	changes := r.db.NewBatch()
	defer changes.Close()
	err := changes.Delete(openBatch, nil)
	for _, i := range sent {
		err = errors.Join(err, changes.Set(i.Key, r.run, nil))
	}
	if err != nil {
		return err
	}
	return changes.Commit(pebble.Sync)
}
