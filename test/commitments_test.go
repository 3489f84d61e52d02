//go:build unix

package test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/ledger"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the commitments' property tests")
	seedCount = flag.Uint64("seeds", 1, "how many seeds they try")
)

const trialSteps = 120 // for each client

// A seed fixes what the clients, the carriers and the faults choose. How those interleave is left to the scheduler.
func eachSeed(t *testing.T, run func(t *testing.T, seed uint64)) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { run(t, seed) })
	}
}

func TestCommitmentsHoldWhateverHappens(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) { runTrial(seed, newWorld(t)) })
}

func TestCommitmentsHoldAcrossTwoNodes(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		a, b, _ := pair(t)
		runTrial(seed, a, b)
	})
}

// trial is what clients and carriers saw, to be compared with the store at the end. The account "app" is prepaid.
type trial struct {
	*world // the first node's
	nodes  []*mortal

	toppedUp  tally[messages.Money]
	accepted  tally[messages.SourceID]
	cancelled tally[messages.SourceID]
	proposed  tally[messages.SourceID] // to the store, whatever their clients were told
	taken     tally[string]            // the Reference of each submit that a carrier did not refuse
	keys      sync.Map                 // each Reference's replace key, which a finished message does not keep
	mended    chan struct{}            // closed when the carriers are to behave
}

func runTrial(seed uint64, worlds ...*world) {
	tr := &trial{world: worlds[0], mended: make(chan struct{})}
	tr.t.Logf("to repeat: -seed %d", seed)
	dice := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
	backup := newCarrier(tr.t)
	tr.carrier.decide(tr.verdicts(dice(0)))
	backup.decide(tr.verdicts(dice(1)))
	for _, w := range worlds {
		w.config.Destinations = append(w.config.Destinations, backup.destination("backup"))
		w.routeTo("carrier", "backup")
		w.config.GatherFor, w.config.ReceiptGrace = 100*time.Millisecond, 100*time.Millisecond
		tr.nodes = append(tr.nodes, newMortal(w.prepaid(), tr.proposed.add))
	}
	tr.topUp(dice(2), "first")

	var clients sync.WaitGroup
	var progress tally[int]
	for client := range 3 {
		clients.Go(func() {
			random := dice(uint64(10 + client))
			for step := range trialSteps {
				tr.step(random, client*trialSteps+step)
				progress.add(step)
			}
		})
	}
	tr.t.Cleanup(clients.Wait) // after a failure, once the lives have ended
	for n, random := 30, dice(3); n < 3*trialSteps; n += 30 {
		progress.await(tr.t, n)
		tr.fault(random, n/30)
	}
	clients.Wait()
	close(tr.mended)
	tr.carrier.RefuseBinds(data.ESME_ROK)
	tr.judge(tr.settle())
}

// verdicts refuses in every way, loses links, and reports late, early and badly. A message with a short validity may get no receipt.
func (tr *trial) verdicts(random *rand.Rand) func(*simulator.Submit) simulator.Verdict {
	return func(s *simulator.Submit) simulator.Verdict {
		odd := []simulator.Verdict{
			{Status: data.ESME_RTHROTTLED}, {Status: data.ESME_RINVDSTADR}, {Status: data.ESME_RINVSRCADR}, {Status: data.ESME_RINVSRCADR},
			{State: messages.Failed}, {State: messages.Expired}, {ReceiptFirst: true}, {NoReceipt: strings.HasPrefix(s.From.Value, "Brief")},
			{Drop: random.IntN(5) == 0},
		}
		var v simulator.Verdict
		select {
		case <-tr.mended:
		default:
			if draw := random.IntN(3 * len(odd)); draw < len(odd) {
				v = odd[draw]
			}
		}
		if v.Status == data.ESME_ROK {
			tr.taken.add(referenceOf(s.From, &s.Content))
		}
		return v
	}
}

// referenceOf names a message, or a client's piece, by what reaches the carrier.
func referenceOf(from messages.Address, c *messages.Content) string {
	if text := string(c.Data); strings.HasPrefix(text, "part") {
		return from.Value + "/" + text
	}
	return from.Value
}

func oneOf[T any](random *rand.Rand, list ...T) T { return list[random.IntN(len(list))] }

func (tr *trial) step(random *rand.Rand, serial int) {
	switch draw := random.IntN(100); {
	case draw < 60:
		tr.submit(random, tr.draft(random, serial))
	case draw < 72:
		tr.submitPieces(random, tr.draft(random, serial))
	case draw < 90:
		tr.cancel(random)
	case draw < 92:
		life := oneOf(random, tr.nodes...).now()
		_, _ = life.CancelBacklog(life.ctx, "ops", actors.Backlog{Account: "app"}) // a fault may cut it short
	default:
		tr.topUp(random, strconv.Itoa(serial))
	}
}

// draft makes a request whose sender is its own. There are few recipients and keys, so that they meet.
func (tr *trial) draft(random *rand.Rand, serial int) *messages.Request {
	r := tr.request(random.IntN(3), unreported, oneOf(random, threeParts, unreported, unreported))
	r.Account, r.ReplaceKey = oneOf[messages.AccountName](random, "app", "app", "app", "other"), oneOf(random, "", "", "a", "b")
	r.Priority, r.Validity = messages.Priority(random.IntN(4)), oneOf(random, 0, 0, 0, 5*time.Millisecond, 200*time.Millisecond)
	if wait := oneOf(random, 0, 0, 0, 20*time.Millisecond, time.Hour); wait > 0 {
		r.SendAt = messages.At(time.Now().Add(wait))
	}
	if r.From = must(messages.ParseSender(fmt.Sprint("Shop", serial))); r.Validity > 0 {
		r.From = must(messages.ParseSender(fmt.Sprint("Brief", serial)))
	}
	return r
}

func (tr *trial) submit(random *rand.Rand, r *messages.Request) {
	r.Reference = referenceOf(r.From, &r.Content)
	tr.keys.Store(r.Reference, r.ReplaceKey)
	life, answer := oneOf(random, tr.nodes...).now(), make(chan messages.Decision, 1)
	life.Admit(&messages.Admission{Requests: []*messages.Request{r}, Answer: func(d []messages.Decision) { answer <- d[0] }})
	select {
	case d := <-answer:
		if d.Refusal == nil && life.alive() {
			tr.accepted.add(d.ID)
		}
	case <-life.ctx.Done():
	}
}

// submitPieces sends them in any order and to any node, and sometimes leaves one out.
func (tr *trial) submitPieces(random *rand.Rand, whole *messages.Request) {
	for _, index := range random.Perm(3)[:oneOf(random, 2, 3, 3, 3)] {
		r := *whole
		r.Content = pieceOf(byte(index+1), 3)
		tr.submit(random, &r)
	}
}

func (tr *trial) cancel(random *rand.Rand) {
	life, back, byOperator := oneOf(random, tr.nodes...).now(), random.IntN(8), random.IntN(2) == 0
	ids := tr.accepted.all()
	if len(ids) <= back {
		return
	}
	id, cancel := ids[len(ids)-1-back], life.Cancel
	if byOperator {
		cancel = func(ctx context.Context, id messages.SourceID) error { return life.CancelAs(ctx, "ops", id) }
	}
	if cancel(life.ctx, id) == nil && life.alive() {
		tr.cancelled.add(id)
	}
}

// topUp is repeated under its key until it is known to have committed. It brings less than the clients would spend.
func (tr *trial) topUp(random *rand.Rand, key string) {
	amount, node := partPrice.Times(4+random.IntN(12))+messages.Money(random.IntN(1000)), oneOf(random, tr.nodes...)
	for ; tr.t.Context().Err() == nil && !tr.t.Failed(); time.Sleep(2 * time.Millisecond) {
		life := node.now()
		if _, err := life.TopUp(life.ctx, "ops", "app", amount, key); err == nil && life.alive() {
			tr.toppedUp.add(amount)
			return
		}
	}
}

// fault makes every third one a crash, so that no seed goes without.
func (tr *trial) fault(random *rand.Rand, n int) {
	switch node := oneOf(random, tr.nodes...); {
	case n%3 == 0:
		node.crash()
	case n%6 == 2:
		tr.carrier.RefuseBinds(data.ESME_RSYSERR)
		tr.carrier.DropLinks()
	case random.IntN(3) == 0:
		node.now().loseNextAnswer()
	default:
		node.now().Restart(oneOf(random, "/journal", "/coordinator", "/dlr-batcher", "/providers/carrier", "/providers/backup"))
	}
	if n%6 == 3 {
		tr.carrier.RefuseBinds(data.ESME_ROK)
	}
}

// settle cancels what is scheduled for later, and returns every stored message once all have finished.
func (tr *trial) settle() (stored []*messages.Message) {
	eventually(tr.t, "every message to finish", func() bool {
		stored = slices.DeleteFunc(must(tr.store.Messages(tr.t.Context(), tr.proposed.all())), func(m *messages.Message) bool { return m == nil })
		open := 0
		for _, m := range stored {
			if !m.Final() {
				if open++; m.SendAt.Time().After(time.Now().Add(time.Minute)) {
					_ = tr.Cancel(tr.t.Context(), m.ID) // or it is tried again
				}
			}
		}
		time.Sleep(20 * time.Millisecond)
		return open == 0
	})
	return stored
}

func (tr *trial) judge(stored []*messages.Message) {
	byID, states := map[messages.SourceID]*messages.Message{}, map[string]int{}
	for _, m := range stored {
		byID[m.ID] = m
	}
	events := map[messages.SourceID][]messages.State{}
	for _, account := range tr.config.Accounts {
		for _, e := range must(tr.Events(tr.t.Context(), account.Name, 0, 10_000)) {
			events[e.Message] = append(events[e.Message], e.State)
		}
	}
	equal(tr.t, "messages with events", len(events), len(byID))
	var spent messages.Money
	for _, m := range byID {
		if states[m.State.String()]++; !m.Refunded {
			spent += m.Charged
		}
		for _, broken := range tr.broken(m, events[m.ID], byID[m.SupersededBy]) {
			tr.t.Errorf("%s (%s): %s; history %q, charged %v, refunded %v", m.ID, m.Reference, broken, tr.history(m.ID), m.Charged, m.Refunded)
		}
	}
	for _, id := range tr.accepted.all() {
		equal(tr.t, "an accepted message is stored", byID[id] != nil, true)
	}
	tr.expectAll(messages.Cancelled, tr.cancelled.all()...)
	tr.t.Log(states)
	if states["delivered"] == 0 || states["cancelled"] == 0 || spent == 0 {
		tr.t.Error("too little happened to prove anything")
	}

	var paid messages.Money
	for _, amount := range tr.toppedUp.all() {
		paid += amount
	}
	equal(tr.t, "balance + charges - refunds", must(tr.Balance(tr.t.Context(), "app"))+spent, paid)
	report := must(ledger.Verify(tr.t.Context(), tr.store, ledger.Options{}))
	if !report.OK || len(report.Chains) != len(tr.nodes) {
		tr.t.Errorf("the ledger: %+v", report)
	}
}

func (tr *trial) keyOf(m *messages.Message) string {
	key, _ := tr.keys.Load(m.Reference)
	return key.(string)
}

// broken lists the promises that were not kept to one finished message.
func (tr *trial) broken(m *messages.Message, events []messages.State, successor *messages.Message) (list []string) {
	promise := func(what string, kept bool) {
		if !kept {
			list = append(list, "not so: "+what)
		}
	}
	taken := slices.Contains(tr.taken.all(), m.Reference)
	doubted := slices.ContainsFunc(m.History, func(step messages.Transition) bool { return step.Reason == messages.InDoubt })
	withdrawn := m.State == messages.Cancelled || m.State == messages.Superseded
	var price messages.Money
	if m.Account == "app" {
		price = partPrice
	}
	promise("one event, with its state", slices.Equal(events, []messages.State{m.State}))
	promise("one final state in its history", slices.IndexFunc(m.History, func(step messages.Transition) bool { return step.State > messages.Sent }) == len(m.History)-1)
	promise("what was withdrawn or refunded reached no carrier", !taken || !withdrawn && !m.Refunded)
	promise("what was delivered reached a carrier", taken || m.State != messages.Delivered)
	promise("each part was charged", m.Charged == price.Times(m.Segments))
	promise("what was surely never sent is refunded", taken || doubted || m.Refunded == (price > 0))
	promise("what reached a carrier is billable", !taken || m.Billable() == m.Segments)
	promise("what was withdrawn or refunded is not billable", m.Billable() == 0 || !withdrawn && !m.Refunded)
	promise("it has a successor just if it was superseded", (successor != nil) == (m.State == messages.Superseded))
	promise("the successor has its account, recipient and key",
		successor == nil || tr.keyOf(m) != "" && successor.Account == m.Account && successor.To == m.To && tr.keyOf(successor) == tr.keyOf(m))
	return list
}
