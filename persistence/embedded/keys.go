package embedded

import (
	"encoding/binary"
	"math/bits"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// table is the first byte of a key. The letters are stored.
type table byte

const (
	nodeTable   table = 'N'
	originTable table = 'O'
	depthTable  table = 'Q'
	streamTable table = 'S'

	archiveTable  table = 'a'
	eventTable    table = 'b'
	ledgerTable   table = 'c'
	counterTable  table = 'd'
	carrierTable  table = 'i'
	claimTable    table = 'k'
	liveTable     table = 'm'
	noticeTable   table = 'n'
	queueTable    table = 'q'
	rowTable      table = 'r'
	deadlineTable table = 't'
	expiryTable   table = 'x'
	lapseTable    table = 'y'

	endOfTables table = 'z'
)

// key starts a key in buf, which may be nil. So does each function below.
func (t table) key(buf []byte) tuple { return append(buf[:0], byte(t)) }

// all returns the bounds of the table.
func (t table) all() (from, to tuple) { return t.key(nil), (t + 1).key(nil) }

func liveKey(buf []byte, id messages.SourceID) tuple { return liveTable.key(buf).id(id) }

func archiveKey(buf []byte, shelf messages.Instant, id messages.SourceID) tuple {
	return archiveTable.key(buf).instant(shelf).id(id)
}

func deadlineKey(buf []byte, p messages.Position) tuple { return deadlineTable.key(buf).position(p) }

// queueKey is for queueTable and noticeTable.
func queueKey(buf []byte, t table, q queueNumber, p messages.Position) tuple {
	return t.key(buf).uint(uint64(q)).position(p)
}

func depthKey(buf []byte, q queueNumber) tuple { return depthTable.key(buf).uint(uint64(q)) }

// carrierPrefix is followed by the id of a message. It is one text, holding the provider as a text and then the id.
func carrierPrefix(buf []byte, k messages.CarrierKey) tuple {
	size := varintSize(len(k.Provider)) + len(k.Provider) + len(k.ID)
	return append(carrierTable.key(buf).varint(uint64(size)).text(string(k.Provider)), k.ID...)
}

func varintSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

func eventKey(buf []byte, account messages.AccountName, last messages.Cursor) tuple {
	return eventTable.key(buf).text(string(account)).uint(uint64(last))
}

func streamKey(buf []byte, account messages.AccountName) tuple {
	return streamTable.key(buf).text(string(account))
}

func ledgerKey(buf []byte, node messages.NodeName, number uint64) tuple {
	return ledgerTable.key(buf).text(string(node)).uint(number)
}

func nodeKey(buf []byte, node messages.NodeName) tuple { return nodeTable.key(buf).text(string(node)) }

func claimKey(buf []byte, k persistence.ClaimKey) tuple { return append(claimTable.key(buf), k...) }

func expiryKey(buf []byte, expires messages.Instant, k persistence.ClaimKey) tuple {
	return append(expiryTable.key(buf).instant(expires), k...)
}

func counterKey(buf []byte, name persistence.CounterName) tuple {
	return append(counterTable.key(buf), name...)
}

func lapseKey(buf []byte, until messages.Instant, name persistence.CounterName) tuple {
	return append(lapseTable.key(buf).instant(until), name...)
}

func rowKey(buf []byte, k persistence.RowKey) tuple { return append(rowTable.key(buf), k...) }

// split tells Pebble how much of a key its Bloom filters hold: all of it, but for the message's id
// in the carrier index. Pebble also passes keys that it has cut short.
func split(key []byte) int {
	if len(key) > 0 && table(key[0]) == carrierTable {
		if size, n := binary.Uvarint(key[1:]); n > 0 && size < uint64(len(key)-1-n) {
			return 1 + n + int(size)
		}
	}
	return len(key)
}
