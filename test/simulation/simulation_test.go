// Package simulation runs the real actors and the embedded store against a faulty disk, carriers, clients and clock.
// docs/simulation.md describes it.
package simulation

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", usualSeeds, "how many seeds to run")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // a run keeps little, and each start of the gateway allocates megabytes
	goleak.VerifyTestMain(m)
}

func TestPromisesHold(t *testing.T) {
	var mu sync.Mutex
	total := map[string]int{}
	t.Cleanup(func() { t.Logf("%d seeds from %d: %v", *seedCount, *firstSeed, total) })
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			w := simulate(t, seed, bug{})
			for _, f := range w.findings[:min(len(w.findings), 10)] {
				t.Error(f)
			}
			if t.Failed() {
				t.Logf("to repeat: go test ./test/simulation -run PromisesHold -seed %d -seeds 1 -count 200\n%s", seed, strings.Join(w.diary, ""))
			}
			mu.Lock()
			defer mu.Unlock()
			for what, n := range w.tally {
				total[what] += n
			}
		})
	}
}
