package commitment

import (
	"bytes"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/messages"
)

var terms = &Terms{Node: "n", ReceiptGrace: time.Hour}

func init() { terms.SetProviders(map[messages.ProviderName]ProviderTerms{"mute": {NoReceipts: true}}) }

func routed(parts int, on messages.Occasion, providers ...messages.ProviderName) *Draft {
	r := &messages.Request{
		Account: "app", Content: messages.TextContent("secret"), Validity: time.Hour,
		Return: messages.Return{Via: messages.ViaDLRURL, On: on, URL: "http://app.example/%d"},
	}
	d := terms.Open(messages.SourceID{1}, r, messages.Route{Providers: providers}, parts, 1)
	d.RouteTo(providers[0], 1)
	return &d
}

func (d *Draft) say(v messages.Verdict) *Draft {
	d.Answer(&messages.Answer{Message: d.Message, Verdict: v})
	return d
}

func (d *Draft) take(parts ...int) *Draft {
	for _, part := range parts {
		d.Answer(&messages.Answer{Message: d.Message, Verdict: messages.Taken, Part: part, Of: d.Segments, CarrierID: strconv.Itoa(part + 1)})
	}
	return d
}

func (d *Draft) report(part int, state messages.State) *Draft {
	d.Report(part, &messages.Receipt{State: state})
	return d
}

func (d *Draft) lapse() *Draft {
	d.now = d.Deadline
	d.Lapse()
	return d
}

func TestStories(t *testing.T) {
	const all = 31
	for name, c := range map[string]struct {
		d     *Draft
		state messages.State
		told  []messages.Occasion
	}{
		"delivered":            {routed(1, all, "a").take(0).report(0, messages.Sent).report(0, messages.Sent).report(0, messages.Delivered), messages.Delivered, []messages.Occasion{8, 4, 1}},
		"a part is open":       {routed(2, 3, "a").take(0, 1).report(1, messages.Delivered), messages.Sent, nil},
		"a part failed":        {routed(2, 3, "a").take(0).report(0, messages.Failed).take(1), messages.Failed, []messages.Occasion{2}},
		"first report stands":  {routed(2, 3, "a").take(0, 1).report(0, messages.Delivered).report(0, messages.Failed).report(1, messages.Delivered), messages.Delivered, []messages.Occasion{1}},
		"failure not asked":    {routed(1, 1, "a").take(0).report(0, messages.Failed), messages.Failed, nil},
		"rejected by mask 2":   {routed(1, 2, "a").say(messages.Reject), messages.Rejected, []messages.Occasion{16}},
		"nobody left":          {routed(1, all, "a").say(messages.Delegate), messages.Rejected, []messages.Occasion{16}},
		"delegated":            {routed(1, all, "a", "b").say(messages.Delegate), messages.Queued, nil},
		"partly sent":          {routed(2, all, "a", "b").take(0).say(messages.Delegate), messages.Failed, []messages.Occasion{2}},
		"no receipts":          {routed(1, all, "mute").take(0), messages.Sent, []messages.Occasion{8}},
		"no receipt came":      {routed(1, 3, "a").take(0).lapse(), messages.Unknown, []messages.Occasion{2}},
		"expired":              {routed(1, 32, "a").say(messages.Release).lapse(), messages.Expired, []messages.Occasion{32}},
		"expired, partly sent": {routed(2, 3, "a").take(0).say(messages.Release).lapse(), messages.Failed, []messages.Occasion{2}},
		"expired in doubt":     {routed(1, 3, "a").say(messages.Recover).lapse(), messages.Unknown, []messages.Occasion{2}},
		"a late answer":        {routed(1, 3, "a").say(messages.Recover).take(0), messages.Sent, nil},
	} {
		var told []messages.Occasion
		for _, n := range c.d.notices {
			told = append(told, n.Occasion)
		}
		if c.d.State != c.state || !slices.Equal(told, c.told) {
			t.Errorf("%s: %v, told %v", name, c.d.State, told)
		}
	}
}

func TestAPartlySentMessageStaysWithItsProvider(t *testing.T) {
	d := routed(2, 0, "a", "b").take(0).say(messages.Defer)
	if got := d.Place.Queue.Parse().Route.Providers; !slices.Equal(got, []messages.ProviderName{"a"}) {
		t.Errorf("queued for %v", got)
	}
}

// Whatever happens to a message and in whatever order, repeats included, it gets one final event,
// no earlier version is changed, and it is always somewhere that will lead to an end.
func TestExactlyOneFinalState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := routed(rapid.IntRange(1, 3).Draw(t, "parts"), 63, "a", "b").Message
		dispatched, finals := []*messages.Message{m}, 0
		step := func(change func(*rapid.T, *Draft)) func(*rapid.T) {
			return func(t *rapid.T) {
				before, d := m.AppendRecord(nil), terms.Edit(m, m.ChangedAt()+1)
				change(t, &d)
				if !bytes.Equal(before, m.AppendRecord(nil)) || m.Final() && d.Changed() {
					t.Fatal("a committed version was changed")
				}
				if finals += len(d.events); d.Changed() {
					m = d.Message
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"select": step(func(_ *rapid.T, d *Draft) {
				if d.Stage == messages.Pending {
					d.RouteTo(d.Route.Providers[0], 1)
					dispatched = append(dispatched, d.Message)
				}
			}),
			"answer": step(func(t *rapid.T, d *Draft) {
				d.Answer(&messages.Answer{
					Message: rapid.SampledFrom(dispatched).Draw(t, "attempt"), Of: d.Segments, CarrierID: "x",
					Verdict: messages.Verdict(rapid.IntRange(1, int(messages.Quarantine)).Draw(t, "verdict")),
					Part:    rapid.IntRange(0, d.Segments-1).Draw(t, "part"),
				})
			}),
			"receipt": step(func(t *rapid.T, d *Draft) {
				if d.PartlySent() {
					d.report(rapid.IntRange(0, d.Segments-1).Draw(t, "part"), messages.State(rapid.IntRange(2, 7).Draw(t, "state")))
				}
			}),
			"deadline": step(func(_ *rapid.T, d *Draft) { d.lapse() }),
			"": func(t *rapid.T) {
				if finals > 1 || m.Final() != (finals == 1) || m.Final() && (len(m.Content.Data) > 0 || m.Return.URL != "") {
					t.Fatalf("%d final events for %+v", finals, m)
				}
				if !m.Final() && m.Stage != messages.Routed && m.Deadline == 0 {
					t.Fatalf("nothing will end %+v", m)
				}
			},
		})
	})
}

func TestEachPieceIsToldOfProgressAndThenOfItsOwnEnd(t *testing.T) {
	var set Set
	for i := range byte(2) {
		r := &messages.Request{Account: "app", Return: messages.Return{Via: messages.ViaSMPP, On: messages.OnFinal | messages.OnBuffered}}
		set.Pieces = append(set.Pieces, terms.Open(messages.SourceID{i}, r, messages.Route{Providers: []messages.ProviderName{"a"}}, 1, 1).Message)
	}
	d := terms.Edit(terms.Join(set, 2).Changes[0].New, 3)
	d.RouteTo("a", 1)
	unit := d.take(0).report(0, messages.Sent).report(0, messages.Delivered).say(messages.Reject).Unit()

	told := map[byte][]messages.State{}
	for _, n := range slices.SortedFunc(slices.Values(unit.Notices), func(a, b *messages.Notice) int { return a.Position().Compare(b.Position()) }) {
		told[n.Event.Message[0]] = append(told[n.Event.Message[0]], n.Event.State)
	}
	if !slices.Equal(told[0], []messages.State{messages.Sent, messages.Delivered}) || !slices.Equal(told[1], []messages.State{messages.Sent, messages.Failed}) {
		t.Errorf("told %v", told)
	}
}
