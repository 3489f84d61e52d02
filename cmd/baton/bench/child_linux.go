package bench

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// childAttributes keep Ctrl-C from the child, which the bench stops itself, and end it if the bench is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// memory reads a field of /proc/PID/status. The peak that wait(2) gives would include the bench's own, from before exec.
func memory(p *os.Process, field string) (bytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kilobytes float64
	_, _ = fmt.Sscan(value, &kilobytes) // a process that has ended has none
	return kilobytes * 1024
}

// cpuSoFar reads a process's CPU clock, whose id clock_getcpuclockid(3) derives in this way.
func cpuSoFar(p *os.Process) time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^p.Pid<<3|2), &used) // on failure the start-up counts as part of the run
	return time.Duration(used.Nano())
}
