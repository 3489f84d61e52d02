package carriers_test

import (
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/providers/simulator"
)

// impatient shortens the one default that would make a test wait for half a minute.
var impatient = settings{Link: "response_timeout: 1500ms"}

func refusedSome(c counters) bool { return c.Refused > 0 }

func rebound(c counters) bool { return c.Binds > 1 }

func TestEveryShapeOfRefusalIsUnderstood(t *testing.T) {
	rows := map[string]story{}
	for _, shape := range append([]simulator.ErrorShape{""}, simulator.ErrorShapes...) {
		rows["throttled "+string(shape)] = story{carrier: options{Throttled: 0.2, Seed: 1, ErrorShape: shape}, played: refusedSome}
		rows["refused "+string(shape)] = story{
			carrier: options{Refused: 1, ErrorShape: shape}, want: always(outcome{"rejected", "refused", "0x0000000b"}),
		}
	}
	// A nack with no sequence number refuses no submit in particular, so its submit is in doubt and is sent again.
	delete(rows, "refused "+string(simulator.NackWithNoNumber))
	rows["throttled "+string(simulator.NackWithNoNumber)] = story{
		carrier: options{Throttled: 0.1, Seed: 1, ErrorShape: simulator.NackWithNoNumber}, settings: impatient, played: refusedSome,
	}
	each(t, rows, run)
}

func TestMessagesOutliveTheirLink(t *testing.T) {
	each(t, map[string]story{
		"slow answers":   {carrier: options{LateEvery: 3, LateBy: 700 * time.Millisecond}},
		"overdue answer": {carrier: options{LateEvery: 17, LateBy: 2700 * time.Millisecond}, settings: impatient, repeats: true},
		"unanswered": {
			carrier: options{Unanswered: 0.1, Seed: 1}, settings: impatient, repeats: true,
			played: func(c counters) bool { return c.Submits > c.Accepted },
		},
		"dropped":            {carrier: options{DropEvery: 17}, repeats: true, played: rebound},
		"gone silent":        {carrier: options{SilentEvery: 17}, settings: impatient, repeats: true, played: rebound},
		"bind not answered":  {carrier: options{IgnoreBinds: 2}, settings: impatient, played: func(c counters) bool { return c.IgnoredBinds == 2 }},
		"sequence wraps":     {carrier: options{FirstSequence: simulator.MaxSequence - 5}},
		"above a fixed rate": {carrier: options{Rate: 10}, played: refusedSome},
	}, run)
}

func TestAnOutageRejectsNothing(t *testing.T) {
	t.Parallel()
	var s story
	sc := s.start(t)
	sc.RefuseSubmits(data.ESME_RSYSERR)
	s.send(sc)
	sc.Until(func(c counters) bool { return c.Refused >= 20 })
	sc.RefuseSubmits(data.ESME_ROK)
	s.finish(t, sc)
}
