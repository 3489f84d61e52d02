package storetest

import (
	"bytes"
	"time"

	"github.com/baton/baton/persistence"
)

var rowCases = []contractCase{
	{"rows are in the order of their bytes, and the later put stands", putting},
	{"bills are kept whole, by the time of their commit", billing},
}

func putting(c *client) {
	are(c, "values in an empty table", c.values("a/1", "a/2"), nil, nil)
	long := row(persistence.RowKey("a/z"+noise(500)), noise(20_000))
	c.commit(put(row("a/\xfe", "1"), row("a/", "first"), row("a/gone", "2"), long), put(row("a/", "\x00"), row("a/\x00", "3"), row("a0", "4")))
	c.commit(put(row("a/gone", "again"), row("a/never", ""), row("a/\x00", "")), put(row("a/gone", ""), row("a/\x00", "5")))
	c.evenAfterRestart(func() {
		table := persistence.Under("a/")
		are(c, "table", c.rows(table, many), row("a/", "\x00"), row("a/\x00", "5"), long, row("a/\xfe", "1"))
		are(c, "page", c.rows(table.After("a/"), 1), row("a/\x00", "5"))
		are(c, "values", c.values("a0", "a/gone", "a/", "a0", "a/never"), []byte("4"), nil, []byte{0}, []byte("4"), nil)
		are(c, "one value", c.values("a0"), []byte("4"))
		are(c, "no values", c.values())
	})
}

func billing(c *client) {
	const size = 90
	var units []persistence.Unit
	var want, got []byte
	for i := range 200 {
		bill := bytes.Repeat([]byte{byte(i)}, size)
		units, want = append(units, persistence.Unit{Bills: bill}), append(want, bill...)
	}
	first := c.batch(units...)
	c.send(first)
	c.send(first)
	c.commit(persistence.Unit{Bills: []byte("same time")})
	c.peer(node + "2").commit(persistence.Unit{Bills: []byte("other node")})
	c.wait(time.Microsecond)
	c.commit(persistence.Unit{Bills: []byte("later")})

	rows := c.rows(persistence.BillsBetween(start, c.now), many)
	same(c, "number of rows", len(rows), 5)
	for _, r := range rows[:3] {
		same(c, "bytes of a bill that was cut", len(r.Value)%size, 0)
		got = append(got, r.Value...)
	}
	same(c, "bills", got, want)
	same(c, "the other commits' bills", string(rows[3].Value)+", "+string(rows[4].Value), "same time, other node")
	same(c, "later bills", string(c.rows(persistence.BillsBetween(c.now, c.now+1), many)[0].Value), "later")
}
