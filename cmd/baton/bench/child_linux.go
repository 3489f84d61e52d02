package bench

import (
	"os"
	"syscall"
)

// childAttributes keep Ctrl-C from the child, which the bench stops itself, and end it if the bench is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

func peakMemory(state *os.ProcessState) (bytes float64) {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}
