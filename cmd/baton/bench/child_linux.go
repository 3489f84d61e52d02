package bench

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// childAttributes keep Ctrl-C from the child, which the bench stops itself, and end it if the bench is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

func peakMemory(state *os.ProcessState) (bytes float64) {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}

// cpuSoFar reads a process's CPU clock, whose id clock_getcpuclockid(3) derives in this way.
func cpuSoFar(p *os.Process) time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^p.Pid<<3|2), &used) // on failure the start-up counts as part of the run
	return time.Duration(used.Nano())
}
