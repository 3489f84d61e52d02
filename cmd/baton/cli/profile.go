package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

// profiles says which profiles to take. An empty path takes none.
type profiles struct {
	cpu, heap string
	length    time.Duration
}

func (p *profiles) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.cpu, "cpu-profile", "", "write a CPU profile to this `file`")
	cmd.Flags().StringVar(&p.heap, "heap-profile", "", "write a heap profile to this `file`")
	cmd.Flags().DurationVar(&p.length, "profile-for", 0, "write the profiles after this long, and not at shutdown, so that they survive a kill")
}

// start returns a function that writes the profiles, unless their time has already run out.
func (p profiles) start(log zerolog.Logger) (finish func(), _ error) {
	finishHeap, err := startProfile(p.heap, func(*os.File) error { return nil }, writeHeap)
	if err != nil {
		return nil, fmt.Errorf("--heap-profile: %w", err)
	}
	finishCPU, err := startProfile(p.cpu, func(f *os.File) error { return pprof.StartCPUProfile(f) }, stopCPU)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("--cpu-profile: %w", err), finishHeap())
	}
	write := sync.OnceFunc(func() {
		if err := errors.Join(finishCPU(), finishHeap()); err != nil {
			log.Error().Err(err).Msg("could not write a profile")
		} else if p.cpu != "" || p.heap != "" {
			log.Info().Str("cpu", p.cpu).Str("heap", p.heap).Msg("profiles written")
		}
	})
	if p.length <= 0 {
		return write, nil
	}
	timer := time.AfterFunc(p.length, write)
	return func() {
		timer.Stop()
		write()
	}, nil
}

// startProfile makes the file now, so that a bad path is known before the run and not after it.
func startProfile(path string, begin, end func(*os.File) error) (finish func() error, _ error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := begin(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() error { return errors.Join(end(f), f.Close()) }, nil
}

func stopCPU(*os.File) error {
	pprof.StopCPUProfile()
	return nil
}

func writeHeap(f *os.File) error {
	runtime.GC() // the profile is as of the last collection
	return pprof.WriteHeapProfile(f)
}
