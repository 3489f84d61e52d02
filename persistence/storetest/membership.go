package storetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Shared sets a place aside for one empty store that several nodes open at once, until t ends.
// The stores implement persistence.Membership. age brings every lease that much nearer to running out.
type Shared func(t *testing.T) (open Opener, age func(time.Duration))

var membershipCases = []struct {
	name string
	run  func(*cluster)
}{
	{"members are listed by name, with their latest presence", listing},
	{"a lease that has ended never comes back", ending},
	{"running out does not end a lease, and eviction does", evicting},
	{"of two renewals, the later sees the earlier", renewalOrder},
	{"no commit lands after its lease has ended", lateCommits},
	{"a commit that races its own repeats applies once", racingRepeats},
	{"nodes that race for messages, notices and claims win each once", racingNodes},
	{"nodes that take the same rows in opposite orders do not deadlock", oppositeOrders},
	{"nodes together cannot overdraw a counter", racingCounters},
	{"a stream that several nodes add to is read without a gap", racingStreams},
}

// RunMembership checks leases, and commits from several nodes at once.
func RunMembership(t *testing.T, backend Shared) {
	for _, mc := range membershipCases {
		t.Run(mc.name, func(t *testing.T) {
			open, age := backend(t)
			k := &cluster{t: t, age: age}
			for i, name := range []messages.NodeName{"a", "B", "a-1"} {
				c := &client{reporter: t, now: start, serial: uint64(i) << 32}
				c.store = must(open())(c)
				defer c.close()
				c.acquire(name)
				k.nodes = append(k.nodes, c)
			}
			mc.run(k)
		})
	}
}

// cluster is three nodes, each with a store of its own on the same data.
type cluster struct {
	t     *testing.T
	nodes []*client
	age   func(time.Duration)
}

// atOnce runs every node on a goroutine of its own. A node that fails ends only that, so the test ends here.
func (k *cluster) atOnce(run func(i int, c *client)) {
	var running sync.WaitGroup
	for i, c := range k.nodes {
		running.Go(func() { run(i, c) })
	}
	if running.Wait(); k.t.Failed() {
		k.t.FailNow()
	}
}

func (c *client) membership() persistence.Membership { return c.store.(persistence.Membership) }

func (c *client) renew(presence string, evict bool) []persistence.Member {
	c.Helper()
	return must(c.membership().Renew(c.Context(), c.lease, []byte(presence), evict))(c)
}

func (c *client) members() []persistence.Member {
	c.Helper()
	return must(c.membership().Members(c.Context()))(c)
}

func (c *client) release(lease messages.Lease) {
	c.Helper()
	c.succeeds(c.membership().Release(c.Context(), lease))
}

func (c *client) fencedAt(lease messages.Lease) {
	c.Helper()
	batch := c.batch(admit(c.message(in(queueA, c.now))))
	batch.Lease = lease
	c.refuses(persistence.ErrFenced, batch)
	_, err := c.membership().Renew(c.Context(), lease, nil, true)
	c.fails(err, persistence.ErrFenced)
	same(c, "depths after a fenced commit", c.depths(), nil)
}

func leasesOf(members []persistence.Member) (leases []messages.Lease) {
	for _, m := range members {
		leases = append(leases, m.Lease)
	}
	return leases
}

func listing(k *cluster) {
	a, b, a1 := k.nodes[0], k.nodes[1], k.nodes[2]
	first := a.members()
	are(a, "members", leasesOf(first), b.lease, a.lease, a1.lease)
	for _, m := range first {
		same(a, "presence before a renewal", m.Presence, nil)
		same(a, "it was acquired just now", time.Since(m.Since.Time()).Abs() < time.Minute, true)
		same(a, "it lasts for at most a term", 0 < m.Left && m.Left <= persistence.LeaseTerm, true)
	}
	k.age(time.Hour)
	a.renew("replaced", false)
	for _, members := range [][]persistence.Member{a.renew("\x00\xff", false), b.members()} {
		are(a, "members", leasesOf(members), b.lease, a.lease, a1.lease)
		same(a, "presence", string(members[1].Presence), "\x00\xff")
		same(a, "a renewed lease's start", members[1].Since, first[1].Since)
		same(a, "it lasts for another term", 0 < members[1].Left && members[1].Left <= persistence.LeaseTerm, true)
	}
	a.acquire(a.lease.Node)
	same(a, "presence under a new lease", b.members()[1].Presence, nil)
}

func ending(k *cluster) {
	a, b, a1 := k.nodes[0], k.nodes[1], k.nodes[2]
	a.commit()
	released, last := a.lease, a.last
	a.release(released)
	a.release(released)
	a.fencedAt(released)
	are(a, "members", leasesOf(b.members()), b.lease, a1.lease)

	a.acquire(released.Node)
	superseded := a.lease
	sameBlocks(a, []persistence.Block{a.last}, last)
	a.acquire(released.Node)
	same(a, "epochs rise", released.Epoch < superseded.Epoch && superseded.Epoch < a.lease.Epoch, true)
	for _, ended := range []messages.Lease{released, superseded, {Node: "stranger", Epoch: a.lease.Epoch}} {
		a.fencedAt(ended)
		a.release(ended)
	}
	are(a, "members", leasesOf(a.renew("", false)), b.lease, a.lease, a1.lease)
	a.commit()
}

func evicting(k *cluster) {
	a, b, a1 := k.nodes[0], k.nodes[1], k.nodes[2]
	same(a, "members while all are in time", len(a.renew("", true)), 3)
	k.age(persistence.LeaseTerm)
	members := a1.renew("", false)
	are(a, "members that have run out", leasesOf(members), b.lease, a.lease, a1.lease)
	same(a, "their time left is negative", members[0].Left < 0 && members[1].Left < 0, true)
	batch := b.batch()
	b.send(batch)

	are(a, "members after an eviction by one that had run out", leasesOf(a.renew("", true)), a.lease, a1.lease)
	b.refuses(persistence.ErrFenced, batch)
	k.age(persistence.LeaseTerm)
	b.fencedAt(b.lease)
	are(a, "members after a fenced node tried to evict", leasesOf(b.members()), a.lease, a1.lease)

	b.acquire(b.lease.Node)
	batch.Lease = b.lease
	b.send(batch)
	sameBlocks(b, b.ledger(0, many), b.last)
}

func renewalOrder(k *cluster) {
	for round := range 30 {
		presence := strconv.Itoa(round)
		seen := make([]int, len(k.nodes))
		k.atOnce(func(i int, c *client) {
			for _, m := range c.renew(presence, true) {
				if string(m.Presence) == presence {
					seen[i]++
				}
			}
		})
		slices.Sort(seen)
		are(k.t, "presences of this round that each renewal saw", seen, 1, 2, 3)
	}
}

func lateCommits(k *cluster) {
	writer, other := k.nodes[0], k.nodes[1]
	for _, end := range []func(){
		func() { other.release(writer.lease) },
		func() { k.age(persistence.LeaseTerm); other.renew("", true) },
		func() { other.peer(writer.lease.Node) },
	} {
		for range 4 {
			writer.acquire(writer.lease.Node)
			begun, fenced := make(chan struct{}), make(chan error)
			go func() { fenced <- writer.commitUntilError(sync.OnceFunc(func() { close(begun) })) }()
			<-begun
			end()
			depths := other.depths()
			other.fails(<-fenced, persistence.ErrFenced)
			same(other, "depths, compared with when the lease ended", other.depths(), depths)
		}
	}
}

func (c *client) commitUntilError(tried func()) error {
	for {
		ms := make([]*messages.Message, 100)
		for i := range ms {
			ms[i] = c.message(in(queueA, c.now))
		}
		batch := c.batch(admit(ms...))
		_, err := c.store.Commit(c.Context(), batch)
		if tried(); err != nil {
			return err
		}
		c.last = batch.Block
	}
}

func racingRepeats(k *cluster) {
	const rounds = 20
	c := k.nodes[0]
	for range rounds {
		batch := c.batch(together(admit(c.message(in(queueA, c.now))), tell(c.event(account)), adjust("credit", 1)), adjust("empty", -1))
		outcomes := make([]persistence.Outcome, len(k.nodes))
		k.atOnce(func(i int, via *client) { outcomes[i] = must(via.store.Commit(via.Context(), batch))(via) })
		want := c.send(batch)
		for _, outcome := range outcomes {
			sameOutcome(c, outcome, want)
		}
	}
	same(c, "depths", c.depths(), persistence.Depths{queueA: rounds})
	same(c, "events", len(c.events(account, 0, many)), rounds)
	are(c, "counter", c.counters("credit"), rounds)
}

// racingNodes has every node try the same units, each in another order.
func racingNodes(k *cluster) {
	const rounds, each = 10, 40
	c := k.nodes[0]
	want := persistence.Depths{}
	for round := range rounds {
		var before, contested []persistence.Unit
		for i := range each {
			name := fmt.Sprint(round, "/", i)
			from, to := messages.QueueName(fmt.Sprint(queueA, i%7)), messages.QueueName(fmt.Sprint(queueB, i%5))
			m, n := c.message(in(from, c.now)), c.notice(outboxA, c.now)
			before = append(before, together(admit(m), post(n)))
			contested = append(contested, change(m, next(m, in(to, c.now))), settle(n), claim(persistence.ClaimKey(name), "value", c.now+1))
			want[to]++
		}
		c.commit(before...)
		wins := make([]atomic.Int32, len(contested))
		k.atOnce(func(i int, c *client) {
			order := rand.New(rand.NewPCG(uint64(round), uint64(i))).Perm(len(contested))
			for part := range slices.Chunk(order, len(order)/3) {
				var units []persistence.Unit
				for _, u := range part {
					units = append(units, together(contested[u], adjust(someCounters[u%2], 1), tell(c.event(someAccounts[u%2]))))
				}
				batch := c.batch(units...)
				for kept := range batch.Kept(c.send(batch).Dropped) {
					wins[part[kept]].Add(1)
				}
			}
		})
		for i := range wins {
			same(c, "nodes that won a unit", wins[i].Load(), 1)
		}
	}
	same(c, "depths", c.depths(), want)
	are(c, "counters", c.counters(someCounters...), rounds*each*3/2, rounds*each*3/2)
	for queue, depth := range want {
		same(c, "rows in a queue", len(c.queued(queue, front, many)), int(depth))
	}
}

// oppositeOrders tries one kind of row at a time, since waiting for one kind would keep nodes from meeting at the next.
func oppositeOrders(k *cluster) {
	const rows = 1000
	for _, unit := range []func(c *client, name string) persistence.Unit{
		func(c *client, name string) persistence.Unit {
			return claim(persistence.ClaimKey(name), "value", c.now)
		},
		func(_ *client, name string) persistence.Unit { return adjust(persistence.CounterName(name), 1) },
		func(c *client, name string) persistence.Unit { return tell(c.event(messages.AccountName(name))) },
		func(c *client, name string) persistence.Unit { return post(c.notice(messages.QueueName(name), c.now)) },
	} {
		k.atOnce(func(i int, c *client) {
			for range 3 {
				units := make([]persistence.Unit, rows)
				for row := range units {
					units[row] = unit(c, strconv.Itoa(row))
				}
				if i%2 == 1 {
					slices.Reverse(units)
				}
				c.commit(units...)
			}
		})
	}
}

func racingCounters(k *cluster) {
	const credit = 200
	k.nodes[0].commit(adjust(someCounters[0], credit), adjust(someCounters[1], credit))
	var spent atomic.Int64
	k.atOnce(func(i int, c *client) {
		spend := together(adjust(someCounters[i%2], -1), adjust(someCounters[1-i%2], -1))
		for range 20 {
			units := slices.Repeat([]persistence.Unit{spend}, 7)
			spent.Add(int64(len(units) - len(c.send(c.batch(units...)).Dropped)))
		}
	})
	same(k.t, "units that were kept", spent.Load(), credit)
	are(k.t, "counters", k.nodes[0].counters(someCounters...), 0, 0)
}

// racingStreams reads on from its last cursor after each commit, which would skip an event that committed out of turn.
func racingStreams(k *cluster) {
	told, read := make([][]messages.Event, len(k.nodes)), make([][]messages.Event, len(k.nodes))
	readOn := func(i int, c *client) {
		var after messages.Cursor
		if n := len(read[i]); n > 0 {
			after = read[i][n-1].Cursor
		}
		read[i] = append(read[i], c.events(account, after, many)...)
	}
	k.atOnce(func(i int, c *client) {
		for range 40 {
			first, second := c.event(account), c.event(account)
			cursor := c.commit(tell(first, c.event("other"), second)).Cursors[account]
			told[i] = append(told[i], numbered(cursor, first, second)...)
			readOn(i, c)
		}
	})
	k.atOnce(readOn)
	want := slices.SortedFunc(slices.Values(slices.Concat(told...)), func(a, b messages.Event) int { return cmp.Compare(a.Cursor, b.Cursor) })
	for i, e := range want {
		same(k.t, "cursor", e.Cursor, want[0].Cursor+messages.Cursor(i))
	}
	for _, events := range read {
		same(k.t, "events", events, want)
	}
}
