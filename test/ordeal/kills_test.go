//go:build linux

package ordeal

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/cmd/baton/bench"
)

// Each of the hundred comes while messages flow. Every fifth is followed by one more, during the recovery.
func TestAHundredKillsLoseNothing(t *testing.T) {
	const killsEach, leastBetween, mostBetween = 50, 50, 200
	for _, ingress := range []bench.Ingress{bench.SendSMS, bench.SMPP} {
		t.Run(string(ingress), func(t *testing.T) {
			g := build(t, "baton")
			l := newLoad(t, bench.Plan{Ingress: ingress, Count: 40_000, Mixed: true, Connections: 16, Window: 5})
			g.serve(l.Carrier.Addr(), "")
			l.aim(g)
			kills := 0
			for i := range killsEach {
				l.awaitMore(leastBetween + rand.N(mostBetween-leastBetween))
				g.killAndStart()
				if kills++; i%5 == 0 {
					time.Sleep(rand.N(100 * time.Millisecond))
					g.killAndStart()
					kills++
				}
			}
			l.expectNoLoss(kills * 2 * window)
			g.finish()
		})
	}
}

func (g *gateway) killAndStart() {
	g.t.Helper()
	if state := g.end(syscall.SIGKILL); state.Exited() {
		g.t.Fatalf("it had ended by itself: %v", state)
	}
	g.start()
}
