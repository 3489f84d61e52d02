//go:build !linux

package bench

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func peakMemory(*os.ProcessState) (bytes float64) { return 0 }
