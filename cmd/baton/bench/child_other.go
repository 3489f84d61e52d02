//go:build !linux

package bench

import (
	"os"
	"syscall"
	"time"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func memory(*os.Process, string) (bytes float64) { return 0 }

func cpuSoFar(*os.Process) time.Duration { return 0 }
