package telemetry

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var (
	noon  = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	terms = &commitment.Terms{Node: "here"}
)

// life gives the three units of a message that is sent after 40 ms, and has its receipt 2 s later.
func life(account messages.AccountName, end messages.State) []persistence.Unit {
	at := messages.At(noon)
	admitted := terms.Open(messages.SourceID{1}, &messages.Request{Account: account}, messages.Route{}, 1, at)
	admitted.RouteTo("north", 1)
	sent := terms.Edit(admitted.Message, at.Add(40*time.Millisecond))
	sent.Answer(&messages.Answer{Message: admitted.Message, Verdict: messages.Taken, Of: 1})
	ended := terms.Edit(sent.Message, at.Add(2040*time.Millisecond))
	ended.Report(0, &messages.Receipt{State: end})
	return []persistence.Unit{admitted.Unit(), sent.Unit(), ended.Unit()}
}

func commit(c *Counters, at time.Time, units []persistence.Unit, dropped ...int) {
	c.Committed(&persistence.Batch{Units: append(units, persistence.Unit{})}, dropped, time.Millisecond, at)
}

func TestCommitsAreCountedInTheirSample(t *testing.T) {
	c := New("here", noon)
	commit(c, noon.Add(time.Second), slices.Concat(life("a", messages.Delivered), life("b", messages.Failed), life("c", messages.Delivered)), 6, 7, 8)
	queue := func(node messages.NodeName) messages.QueueName {
		return (&messages.Queue{Kind: messages.PendingQueue, Node: node}).Name()
	}
	c.Surveyed(persistence.Depths{queue("here"): 5, queue("there"): 70}, noon.Add(3*time.Second))

	totals, samples := c.Samples(time.Time{}, noon.Add(5*time.Second))
	if totals != (Totals{Accepted: 2, Sent: 2, Delivered: 1, Failed: 1}) || len(samples) != 2 {
		t.Fatalf("%+v in %+v", totals, samples)
	}
	if s := samples[0]; s.Accepted != 2 || s.Failed != 1 || math.Abs(s.ToCarrierP50-40) > 2 || math.Abs(s.ReceiptP99-2000) > 70 {
		t.Errorf("the busy sample is %+v", s)
	}
	if want := (Sample{At: noon.Add(4 * time.Second), Seconds: 2, Backlog: 5}); samples[1] != want {
		t.Errorf("the idle sample is %+v", samples[1])
	}
	r := c.Read()
	if p := r.Providers["north"]; p.ToCarrier.Buckets[3] != 2 || p.ToReceipt.Sum != 4*second || r.Accounts["b"].Finished[messages.Failed] != 1 || r.Commits.Dropped != 3 {
		t.Errorf("the reading is %+v", r)
	}
}

func TestSamplesSurviveAJumpOfTheClock(t *testing.T) {
	c := New("here", noon)
	later := noon.AddDate(10, 0, 0)
	if _, samples := c.Samples(time.Time{}, later); len(samples) != keptSamples || !samples[keptSamples-1].At.Equal(later) {
		t.Errorf("%d samples after a jump forward", len(samples))
	}
	c.Samples(time.Time{}, noon)
	if _, samples := c.Samples(time.Time{}, noon.Add(SampleEvery)); len(samples) != 1 {
		t.Errorf("%d samples after a jump back", len(samples))
	}
}

func TestWhatHadNoTakerIsCountedOnce(t *testing.T) {
	in := func(kind messages.QueueKind) []*messages.Notice {
		return []*messages.Notice{{Place: messages.Place{Queue: (&messages.Queue{Kind: kind}).Name()}, Receipt: messages.Receipt{Provider: "north"}}}
	}
	c := New("here", noon)
	commit(c, noon, []persistence.Unit{
		{Notices: in(messages.ParkedQueue)},
		{Settled: in(messages.ParkedQueue), Notices: in(messages.UnmatchedQueue)},
		{Settled: in(messages.UnmatchedQueue), Notices: in(messages.UnmatchedQueue)},
		{Notices: in(messages.UnclaimedQueue)},
		{Events: []*messages.Event{{Type: messages.InboundEvent, Account: "a"}}, Notices: in(messages.CallbackQueue)},
	})
	if r := c.Read(); r.Providers["north"].Unmatched != 1 || r.Providers["north"].Unclaimed != 1 || r.Accounts["a"].Inbound != 1 || c.totals.Inbound != 2 {
		t.Errorf("the reading is %+v", r)
	}
}

func TestMadeUpRefusalsShareOneSeries(t *testing.T) {
	c, r := New("here", noon), &messages.Request{Account: "a"}
	c.Decided([]*messages.Request{r, r, r, nil}, []messages.Decision{{Refusal: &messages.Refusal{Code: "x", Step: "x"}}, {Refusal: &messages.Refusal{Code: "y"}}, {}, {}})
	if got := c.Read().Refusals; len(got) != 1 || got[Refusal{Account: "a", Code: otherCode}] != 2 {
		t.Errorf("the refusals are %v", got)
	}
}

func TestPercentilesAreClose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Min(0), 1, 300).Draw(t, "values")
		s := new(spread)
		for _, v := range values {
			s.add(v)
		}
		slices.Sort(values)
		want := float64(values[(len(values)-1)/2]) / millisecond
		if got, _ := s.take(); math.Abs(got-want) > want*0.04 {
			t.Fatalf("the median is %v, not %v", want, got)
		}
	})
}

// BenchmarkMessage counts a message's three changes, in commits of 100 messages that take turns between accounts.
func BenchmarkMessage(b *testing.B) {
	const messagesInCommit = 100
	c, batch := New("here", noon), new(persistence.Batch)
	for i := range messagesInCommit {
		batch.Units = append(batch.Units, life(messages.AccountName(rune('a'+i%20)), messages.Delivered)...)
	}
	for b.Loop() {
		c.Committed(batch, nil, time.Millisecond, noon)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*messagesInCommit), "ns/message")
}
