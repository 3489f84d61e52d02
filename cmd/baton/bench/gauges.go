package bench

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

const megabyte = 1e6

// Fields of a process's status, from proc_pid_status(5).
const (
	nowResident  = "VmRSS"
	peakResident = "VmHWM"
)

func (c *Child) resident() (bytes float64) { return memory(c.process.Load(), nowResident) }

// disk passes over the files that the store removes meanwhile.
func (c *Child) disk() (bytes float64) {
	_ = filepath.Walk(filepath.Join(c.dir, "data"), func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			bytes += float64(file.Size())
		}
		return nil
	})
	return bytes
}

// aside returns the CPU time that the gateway uses during a phase, and keeps it out of the messages' share.
// A gateway that is no Child shows none.
func (c *Child) aside(phase func()) time.Duration {
	if c == nil {
		phase()
		return 0
	}
	before := cpuSoFar(c.cmd.Process)
	phase()
	used := cpuSoFar(c.cmd.Process) - before
	c.cpu -= used
	return used
}

// Rest is what a Child cost with no load. It is known on Linux.
type Rest struct {
	Seconds float64 `json:"seconds"`
	CPU     float64 `json:"percent_of_a_core"`
	Memory  float64 `json:"memory_mb"` // resident, at the end
}

func (r Rest) String() string {
	return fmt.Sprintf("%.2f%% of a core over %.0f s, memory %.0f MB", r.CPU, r.Seconds, r.Memory)
}

func (c *Child) rest(ctx context.Context, d time.Duration) *Rest {
	began := time.Now()
	used := c.aside(func() { sleep(ctx, d) })
	seconds := time.Since(began).Seconds()
	return &Rest{seconds, 100 * used.Seconds() / seconds, c.resident() / megabyte}
}
