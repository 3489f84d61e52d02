//go:build unix

package test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/receiptreturn"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
)

// pair is two nodes, not yet started, with one database, carrier and callback server. The first reaches the database through a proxy.
func pair(t *testing.T) (a, b *world, network *pgtest.Proxy) {
	t.Parallel()
	url, c, h := pgtest.URL(t), newCarrierWith(t, simulator.Options{SiblingReceipts: true}), newHook(t, nil)
	network = pgtest.NewProxy(t, url)
	return newNode(t, "a", network.URL(), c, h), newNode(t, "b", url, c, h), network
}

func (c *carrier) awaitBound(t *testing.T, n int) {
	t.Helper()
	c.await(t, func(c simulator.Counters) bool { return c.Bound == n })
}

func (w *world) nodes() []*actors.NodeStatus { return must(w.Nodes(w.t.Context())) }

func (w *world) leases() (leases []messages.Lease) {
	for _, node := range w.nodes() {
		if node.Peer != nil {
			leases = append(leases, node.Peer.Lease)
		}
	}
	return leases
}

func (w *world) awaitLeases(n int) {
	w.t.Helper()
	eventually(w.t, "the leases", func() bool { return len(w.leases()) == n })
}

// client is a receiving bind that acknowledges everything.
type client struct{ notices tally[*messages.Notice] }

func (*client) Window() int { return 10 }

func (c *client) Offer(n *messages.Notice, done receiptreturn.Done) bool {
	c.notices.add(n)
	done(n, receiptreturn.Acknowledged)
	return true
}

func bySMPP(r *messages.Request) {
	r.Return = messages.Return{Via: messages.ViaSMPP, On: messages.OnFinal}
}

func TestAnyNodeServesAnyClient(t *testing.T) {
	a, b, _ := pair(t)
	a.start()
	first, second := new(client), new(client)
	detach := b.start().Attach("app", first)
	ids := a.sendMany(0, 100, bySMPP)
	first.notices.await(t, len(ids))
	equal(t, "a look-up on the other node", b.history(ids[0]), "queued sent delivered")

	a.awaitEmpty()
	a.Attach("app", second)
	detach()
	b.sendMany(100, 100, bySMPP)
	second.notices.await(t, 100)

	keyed := func(w *world) messages.SourceID {
		return must(w.Submit(t.Context(), []*messages.Request{w.request(200)}, "key"))[0].ID
	}
	equal(t, "the id under one key", keyed(a), keyed(b))
	a.awaitEmpty()
	equal(t, "submits", len(a.carrier.submits.all()), 201)
	equal(t, "receipts", len(first.notices.all())+len(second.notices.all()), 200)
}

func TestAReceiptMayArriveOnAnotherNodeAndBeforeItsAnswer(t *testing.T) {
	a, b, _ := pair(t)
	a.start().carrier.awaitBound(t, 1)
	b.start().carrier.awaitBound(t, 2) // the carrier sends each receipt on the bind that the submit did not take
	a.carrier.always(simulator.Verdict{NoAnswer: true})
	ids := a.sendMany(0, 2)
	submits := a.carrier.submits.await(t, 2)

	a.carrier.Answer(submits[0], simulator.Verdict{NoReceipt: true})
	a.awaitState(ids[0], messages.Sent)
	a.carrier.SendReceipt(submits[0], messages.Delivered, "")
	a.carrier.SendReceipt(submits[1], messages.Delivered, "")
	a.carrier.await(t, func(c simulator.Counters) bool { return c.Acknowledged == 2 })
	a.carrier.Answer(submits[1], simulator.Verdict{NoReceipt: true})
	a.hook.expect(t, "delivered", ids...)
}

func TestANodeWithNoBindStrandsNothingAndDoesNotFailOver(t *testing.T) {
	a, b, _ := pair(t)
	backup := a.withBackup()
	a.config.Destinations[0].MaxBinds = 1
	b.config.Destinations, b.config.Routes = a.config.Destinations, a.config.Routes
	b.start().carrier.awaitBound(t, 1)
	eventually(t, "the bind to be announced", func() bool { return b.nodes()[0].Peer.Presence.Providers["carrier"].Open })
	a.start()
	backup.awaitBound(t, 2)
	later := func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(time.Hour)) }
	soon := func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(100 * time.Millisecond)) }
	a.sendMany(1000, 100, later)
	a.hook.expect(t, "delivered", a.sendMany(0, 500, threeParts)...)
	a.hook.expect(t, "delivered", a.send(500, soon))
	equal(t, "submits", len(a.carrier.submits.all()), 1501)
	equal(t, "submits to the backup", len(backup.submits.all()), 0)
	equal(t, "binds", a.carrier.Counters().MostBound, 1)
}

func TestTheRateHoldsForTheCluster(t *testing.T) {
	const tps, each = 100, 200
	a, b, _ := pair(t)
	a.config.Destinations[0].TPS, b.config.Destinations[0].TPS = tps, tps
	ids := append(a.start().sendMany(0, each), b.start().sendMany(each, each)...)
	a.hook.expect(t, "delivered", ids...)
	submits := a.carrier.submits.all()
	if span := submits[len(submits)-1].At.Sub(submits[0].At); span < (2*each-10)*time.Second/tps {
		t.Errorf("%d submits within %v", len(submits), span)
	}
}

func TestThePendingLimitCountsEveryNode(t *testing.T) {
	a, b, _ := pair(t)
	a.config.Limits, b.config.Limits = gate.Limits{Pending: 10}, gate.Limits{Pending: 10}
	a.carrier.RefuseBinds(data.ESME_RSYSERR)
	b.start()
	ids := a.start().sendMany(0, 10)
	eventually(t, "the other node to count them", func() bool { return b.actor("/coordinator").Holding == 10 })
	equal(t, "refusal", b.try(b.request(10)).Refusal.Code, messages.QueueFull)
	a.carrier.RefuseBinds(data.ESME_ROK)
	a.hook.expect(t, "delivered", ids...)
	eventually(t, "room", func() bool { return b.try(b.request(10)).Refusal == nil })
}

func TestANodeThatShutsDownHandsOverAtOnce(t *testing.T) {
	a, b, _ := pair(t)
	a.carrier.RefuseBinds(data.ESME_RSYSERR)
	ids := a.start().sendMany(0, 50)
	b.start().awaitLeases(2)
	a.stop()
	nodes := b.nodes()
	equal(t, "its lease has ended", nodes[0].Peer == nil, true)
	equal(t, "its backlog", nodes[0].Backlog[messages.PendingQueue], 50)
	a.carrier.RefuseBinds(data.ESME_ROK)
	b.hook.expect(t, "delivered", ids...)
	equal(t, "submits", len(a.carrier.submits.all()), len(ids))
}

func TestACutOffNodeStopsAndIsTakenOver(t *testing.T) {
	a, b, network := pair(t)
	a.config.Destinations[0].MaxBinds, b.config.Destinations[0].MaxBinds = 1, 1
	a.start().carrier.awaitBound(t, 1)
	b.start()

	undelivered := a.send(1000, bySMPP)
	a.awaitState(undelivered, messages.Delivered)
	a.carrier.always(simulator.Verdict{NoReceipt: true})
	awaited := a.send(1001)
	a.awaitState(awaited, messages.Sent)
	a.carrier.always(simulator.Verdict{NoAnswer: true})
	queued := a.sendMany(0, 100)
	submits := a.carrier.submits.await(t, 2+window)

	network.Cut()
	a.carrier.always(simulator.Verdict{})
	for _, s := range submits[2:] {
		a.carrier.Answer(s, simulator.Verdict{})
	}
	a.carrier.SendReceipt(submits[1], messages.Delivered, "")
	receiver := new(client)
	b.Attach("app", receiver)
	a.awaitProblem("store")
	b.hook.expect(t, "delivered", append(queued, awaited)...)
	equal(t, "its outbox", receiver.notices.await(t, 1)[0].Event.Message, undelivered)

	network.Restore()
	a.awaitReady()
	b.awaitLeases(2)
	a.hook.expect(t, "delivered", a.send(1002))
	equal(t, "binds", a.carrier.Counters().MostBound, 1)
	equal(t, "events", len(must(a.Events(t.Context(), "app", 0, 1000))), 103)
	if repeats := len(a.carrier.submits.all()) - 103; repeats > 2*window {
		t.Errorf("%d repeats", repeats)
	}
}

func TestANodeWhoseLeaseHasEndedRefusesNobody(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a := newNode(t, "a", url, newCarrierWith(t, simulator.Options{SiblingReceipts: true}), newHook(t, nil)).start()
	var ids []messages.SourceID
	for round := range 6 {
		ended := a.leases()[0]
		pgtest.Exec(t, url, fmt.Sprintf(`call baton.release_v1('a', %d)`, ended.Epoch))
		var clients sync.WaitGroup
		decisions := make([]messages.Decision, 20)
		for i := range decisions {
			clients.Go(func() { decisions[i] = a.try(a.request(round*len(decisions) + i)) })
		}
		clients.Wait()
		for _, d := range decisions {
			if d.Refusal != nil {
				t.Fatalf("refused: %v", d.Refusal)
			}
			ids = append(ids, d.ID)
		}
		equal(t, "a later lease", a.leases()[0].Epoch > ended.Epoch, true)
	}
	a.hook.expect(t, "delivered", ids...)
}

func TestACommitWhoseConnectionDropsAppliesOnce(t *testing.T) {
	a, _, network := pair(t)
	a.start()
	var ids []messages.SourceID
	for round := range 5 {
		dropped := network.DropAfterCommit()
		for i := round * 20; i < round*20+20; i++ {
			eventually(t, "admission", func() bool {
				d := a.try(a.request(i))
				if d.Refusal == nil {
					ids = append(ids, d.ID)
				}
				return d.Refusal == nil
			})
		}
		<-dropped
	}
	a.hook.expect(t, "delivered", ids...)
	equal(t, "submits", len(a.carrier.submits.all()), len(ids))
	equal(t, "events", len(must(a.Events(t.Context(), "app", 0, 1000))), len(ids))
}

func TestAnOutageOfTheDatabaseCostsNoMessageAndNoLease(t *testing.T) {
	for name, outage := range map[string][2]func(*pgtest.Server){
		"restart": {(*pgtest.Server).Stop, (*pgtest.Server).Start},
		"stall":   {(*pgtest.Server).Freeze, (*pgtest.Server).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, c, h := pgtest.NewServer(t), newCarrier(t), newHook(t, nil)
			a, b := newNode(t, "a", server.URL(), c, h).start(), newNode(t, "b", server.URL(), c, h).start()
			c.awaitBound(t, 2)
			leases := a.leases()
			ids := append(a.sendMany(0, 500), b.sendMany(500, 500)...)
			outage[0](server)
			ends := time.After(persistence.LeaseTerm)
			a.awaitProblem("store: ")
			equal(t, "a request meanwhile", a.try(a.request(1000)).Refusal.Code, messages.Unavailable)
			c.awaitBound(t, 0)
			<-ends
			outage[1](server)

			h.expect(t, "delivered", ids...)
			a.awaitReady()
			h.expect(t, "delivered", a.send(1000))
			equal(t, "submits", len(c.submits.all()), len(ids)+1)
			equal(t, "the leases are the same", slices.Equal(a.leases(), leases), true)
			a.stop()
			b.stop()
		})
	}
}

func TestOfTwoNodesWithOneNameTheLaterKeepsIt(t *testing.T) {
	a, b, _ := pair(t)
	b.config.Node = a.config.Node
	a.start()
	b.start()
	a.awaitProblem("another process is running under this node's name")
	a.carrier.awaitBound(t, 1)
	b.hook.expect(t, "delivered", b.send(1))
	b.stop()
	a.awaitReady()
}

func TestANodeThatCannotCommitGivesWay(t *testing.T) {
	a, b, _ := pair(t)
	a.config.Destinations[0].MaxBinds, b.config.Destinations[0].MaxBinds = 1, 1
	a.start().carrier.awaitBound(t, 1)
	a.store.inject(func(context.Context, *persistence.Batch, func() error) error { return errDisk })
	b.hook.expect(t, "delivered", b.start().sendMany(0, 20)...)
	equal(t, "binds", a.carrier.Counters().MostBound, 1)
}

func TestAnAccountsBindLimitCountsEveryNode(t *testing.T) {
	a, b, _ := pair(t)
	first, _ := a.start().Connect("app", cluster.SMPP, 1)
	seated := func() bool {
		second, ok := b.Connect("app", cluster.SMPP, 1)
		if ok {
			second.Leave()
		}
		return ok
	}
	b.start()
	eventually(t, "a refusal", func() bool { return !seated() })
	first.Leave()
	eventually(t, "room", seated)
}
