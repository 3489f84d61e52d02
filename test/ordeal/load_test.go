//go:build linux

package ordeal

import (
	"testing"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

// load is a bench that runs while the test does other things. It plays the carrier too.
type load struct {
	*bench.Bench
	t      *testing.T
	report chan bench.Report
}

func newLoad(t *testing.T, plan bench.Plan) *load {
	b, err := bench.New(plan)
	stage.Check(t, err)
	t.Cleanup(b.Close)
	return &load{b, t, make(chan bench.Report, 1)}
}

func (l *load) aim(g *gateway) {
	target := bench.Target{HTTP: []string{g.http}, SMPP: []string{g.smpp}, Account: stage.Account, Password: stage.Password}
	go func() {
		report, _ := l.Run(l.t.Context(), target) // a run that was cut short shows in its report
		l.report <- report
	}()
}

// awaitMore waits until the carrier has had n more submits.
func (l *load) awaitMore(n int) {
	l.t.Helper()
	n += l.Carrier.Counters().Submits
	if l.Carrier.Await(stage.Patient(l.t), func(c simulator.Counters) bool { return c.Submits >= n }) != nil {
		l.t.Fatalf("the traffic has stopped short of %d submits: %+v", n, l.Carrier.Counters())
	}
}

// expectNoLoss waits until every accepted message has been sent and reported.
func (l *load) expectNoLoss(mostRepeats int) bench.Report {
	l.t.Helper()
	r := <-l.report
	l.t.Logf("accepted %d, refused %d, unanswered %d, lost %d, sent twice %d", r.Accepted, r.Refused, r.Unanswered, r.Lost, r.SentTwice)
	if r.Err() != nil || r.SentTwice > mostRepeats {
		l.t.Errorf("%v, and at most %d may be sent twice: %+v", r.Err(), mostRepeats, r)
	}
	return r
}

// expectNoTrace is for an ordeal that clients should not notice at all.
func (l *load) expectNoTrace() {
	l.t.Helper()
	if r := l.expectNoLoss(0); r.Accepted != r.Planned {
		l.t.Errorf("not all were accepted: %+v", r)
	}
}
