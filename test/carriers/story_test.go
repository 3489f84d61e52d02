// Package carriers_test sends messages through a whole gateway to a carrier that misbehaves.
package carriers_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	options  = simulator.Options
	counters = simulator.Counters
	settings = stage.Settings
)

// each runs a table's rows side by side. They mostly wait, so more run at once than t.Parallel would allow.
func each[Row any](t *testing.T, rows map[string]Row, test func(*testing.T, Row)) {
	t.Parallel()
	var running errgroup.Group
	running.SetLimit(8)
	for name, row := range rows {
		running.Go(func() error {
			t.Run(name, func(t *testing.T) { test(t, row) })
			return nil
		})
	}
	_ = running.Wait()
}

// outcome is how a message ended, as its client is told.
type outcome struct{ state, reason, code string }

// A number's last digit decides its fate, so that a receipt which reaches the wrong message shows.
var fates = []struct {
	state messages.State
	outcome
}{
	{messages.Delivered, outcome{state: "delivered"}},
	{messages.Failed, outcome{state: "failed", code: "034"}},
	{messages.Expired, outcome{state: "expired", code: "027"}},
}

func fateOf(number string) int { return int(number[len(number)-1]-'0') % len(fates) }

func recipient(i int) string { return fmt.Sprintf("+999000001%02d", i) }

func byFate(s *simulator.Submit) simulator.Verdict {
	v, fate := s.Planned, fates[fateOf(s.To.Value)]
	v.State, v.Code = fate.state, fate.code
	return v
}

// story is twelve messages, of four texts by three fates, through one carrier.
type story struct {
	carrier  options
	settings settings
	validity string
	want     func(usual outcome) outcome // if not the usual
	played   func(counters) bool         // that the fault did happen
	repeats  bool                        // a part may be taken twice, as its answer was lost
}

const storyMessages, storyParts = 12, 24

func run(t *testing.T, s story) { s.finish(t, s.start(t)) }

type scene struct {
	stage.Carrier
	*stage.Gateway
	sent map[string]string // recipients by id
}

func (s story) start(t *testing.T) scene {
	s.carrier.OnSubmit = byFate
	c := stage.StartCarrier(t, s.carrier)
	return scene{Carrier: c, Gateway: stage.StartGateway(t, c.Addr(), s.settings), sent: map[string]string{}}
}

func (s story) send(sc scene) {
	texts := []string{stage.Plain, stage.Unicode, stage.Long, stage.LongUnicode}
	for i := len(sc.sent); i < storyMessages; i++ {
		sc.sent[sc.Send(stage.Message{From: "Shop", To: recipient(i), Text: texts[i%len(texts)], Validity: s.validity})] = recipient(i)
	}
}

// finish sends the messages if that has not been done, and checks that each ends once, and rightly.
func (s story) finish(t *testing.T, sc scene) {
	s.send(sc)
	sc.Events(storyMessages)
	n := sc.Settled()
	for _, e := range sc.Events(storyMessages) {
		to := sc.sent[e.ID]
		if delete(sc.sent, e.ID); to == "" {
			t.Fatalf("an event too many: %+v", e)
		}
		want, got := fates[fateOf(to)].outcome, outcome{e.State, e.Reason, e.Code}
		if strings.Trim(got.code, "0") == "" {
			got.code = ""
		}
		if s.want != nil {
			want = s.want(want)
		}
		if got != want {
			t.Errorf("the message to %s ended %+v, want %+v", to, got, want)
		}
	}
	if n.Accepted > storyParts && !s.repeats {
		t.Errorf("the carrier took %d parts of %d", n.Accepted, storyParts)
	}
	if n.Acknowledged != n.Receipts && !s.repeats {
		t.Errorf("%d receipts of %d were acknowledged at the first try", n.Acknowledged, n.Receipts)
	}
	if s.played != nil && !s.played(n) {
		t.Errorf("the carrier did not play its part: %+v", n)
	}
}

func always(o outcome) func(outcome) outcome { return func(outcome) outcome { return o } }
