package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// The heap may grow by this much between collections, or by leastGrowth percent if that is more.
// Go's default, to double it, collects a small heap too often for speed and a large one too seldom for memory.
const (
	heapHeadroom = 64 << 20
	leastGrowth  = 25
	mostGrowth   = 1600 // Go's floor of 4 MiB is scaled by it too
)

func gcPercent(live uint64) int {
	return int(min(max(100*heapHeadroom/max(live, 1), leastGrowth), mostGrowth))
}

// steerCollector follows the live heap until stop is called, unless the operator has set GOGC.
func steerCollector() (stop func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	stopped := make(chan struct{})
	var steering sync.WaitGroup
	steering.Go(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for set := 0; ; {
			metrics.Read(live)
			// Setting it stops the world, so small changes are let pass.
			if percent := gcPercent(live[0].Value.Uint64()); percent < set*7/8 || percent > set*9/8 {
				set = percent
				debug.SetGCPercent(set)
			}
			select {
			case <-stopped:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	return func() {
		close(stopped)
		steering.Wait()
	}
}
