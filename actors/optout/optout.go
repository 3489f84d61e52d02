// Package optout reads STOP and START replies, and names the rows that record them.
package optout

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// The words that an account listens for, unless it names its own.
var (
	DefaultStop  = []string{"STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "OPTOUT", "REVOKE"}
	DefaultStart = []string{"START", "UNSTOP"}
)

// Words are the replies that end and resume an account's messages to a handset.
type Words struct{ Stop, Start []string }

// longestReply is in bytes. Anything longer is a sentence.
const longestReply = 64

// Row is what a reply changes, if it is one of the words. Letter case, spaces and punctuation do not count.
func (w *Words) Row(account messages.AccountName, digits, reply string, now messages.Instant) (persistence.Row, bool) {
	if len(reply) > longestReply {
		return persistence.Row{}, false
	}
	reply = letters(reply)
	said := func(word string) bool { return strings.EqualFold(letters(word), reply) }
	stop := slices.ContainsFunc(w.Stop, said)
	return Row(account, digits, stop, now), reply != "" && (stop || slices.ContainsFunc(w.Start, said))
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}

// Key is present while the number has opted out. With no digits it is the prefix of all the account's keys.
func Key(account messages.AccountName, digits string) persistence.RowKey {
	return persistence.RowKey("optout/" + string(account) + "/" + digits)
}

// Row opts a number out, or in again.
func Row(account messages.AccountName, digits string, out bool, now messages.Instant) persistence.Row {
	row := persistence.Row{Key: Key(account, digits)}
	if out {
		row.Value = binary.BigEndian.AppendUint64(nil, uint64(now))
	}
	return row
}

// Entry is a number that has opted out.
type Entry struct {
	Digits string
	Since  messages.Instant
}

// Read is the inverse of Row.
func Read(row persistence.Row) Entry {
	return Entry{string(row.Key[strings.LastIndexByte(string(row.Key), '/')+1:]), messages.Instant(binary.BigEndian.Uint64(row.Value))}
}
