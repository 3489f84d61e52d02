package embedded

import (
	"bytes"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// cuts tells Pebble where to end a file. A compaction rewrites everything that lies under the files it takes,
// so a file should not reach across rows that it does not touch.
//
// A file ends with its table, which lets the tables that only grow sink to the last level unread. It also ends
// at a few keys between the head that is being emptied and the tail that is being filled, to spare all that
// lies between: keys that were written a little while ago, or the ends of what was last trimmed.
type cuts struct {
	mu     sync.Mutex
	tables [endOfTables]struct {
		keys [][]byte
		rows int // written since the last key was taken
	}
}

const (
	cutsPerTable = 8
	rowsPerCut   = 1 << 15
)

// endOfTable takes each of the gateway's own tables of rows for a table too: some only grow, and some change with every commit.
func endOfTable(key []byte) []byte {
	if name := bytes.IndexAny(key, "/:"); table(key[0]) == rowTable && name > 0 {
		return append(slices.Clip(key[:name]), key[name]+1)
	}
	_, end := table(key[0]).all()
	return end
}

// take notes the cuts that a write suggests.
func (c *cuts) take(r *rows) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range [...]table{carrierTable, liveTable, noticeTable, queueTable, deadlineTable} {
		t, written := &c.tables[name], r.tables[name]
		if t.rows += len(written); t.rows >= rowsPerCut {
			t.keys = append(t.keys[max(0, len(t.keys)+1-cutsPerTable):], bytes.Clone(r.keyOf(written[len(written)-1])))
			t.rows = 0
		}
	}
	for _, name := range [...]table{archiveTable, eventTable, ledgerTable, expiryTable, lapseTable} {
		if ends := r.rangeEnds(name); len(ends) > 0 {
			c.tables[name].keys = ends[:min(len(ends), cutsPerTable)]
		}
	}
}

func (r *rows) rangeEnds(t table) (ends [][]byte) {
	for _, row := range r.tables[t] {
		if row.kind == pebble.InternalKeyKindRangeDelete {
			ends = append(ends, bytes.Clone(r.valueOf(row)))
		}
	}
	return ends
}

// after is a pebble.SpanPolicyFunc.
func (c *cuts) after(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	if len(start) == 0 || table(start[0]) < archiveTable {
		return pebble.SpanPolicy{}, archiveTable.key(nil), nil // the small tables share a file
	}
	if table(start[0]) >= endOfTables {
		return pebble.SpanPolicy{}, nil, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	end = endOfTable(start)
	for _, cut := range c.tables[start[0]].keys {
		if bytes.Compare(start, cut) < 0 && bytes.Compare(cut, end) < 0 {
			end = cut
		}
	}
	return pebble.SpanPolicy{}, end, nil
}
