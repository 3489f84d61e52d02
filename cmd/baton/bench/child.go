package bench

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/cmd/baton/config"
)

// DefaultCarrierWindow is a Child's window towards the simulator, unless its options say otherwise.
const DefaultCarrierWindow = 100

const childPatience = 30 * time.Second // to start, and to stop

// The limits are raised so that a run measures the gateway's speed, and not its refusals.
const childConfig = `store: %q
http: {listen: "127.0.0.1:0"}
smpp: {listen: "127.0.0.1:0"}
log: {format: json}
limits: {pending: %[2]d, pending_per_account: %[2]d}
callbacks: {allow: [%q]}
accounts: [{name: %q, password: %q}]
providers: [{name: bench, smpp: {address: %q, system_id: bench, window: %d}}]
routes: [{providers: [bench]}]
`

// ChildOptions describe a gateway in a process of its own, whose CPU time and memory can be told from the bench's.
type ChildOptions struct {
	Executable string   // a baton binary
	Args       []string // further flags for its serve command
	Store      config.Store
	Dir        string // where its temporary directory is made; empty is the system's
	Window     int
	Log        io.Writer // gets its warnings and errors
}

// Child is such a gateway, ready and bound to a Bench.
type Child struct {
	Target
	cmd    *exec.Cmd
	dir    string
	stop   context.CancelFunc
	logged chan struct{} // closed when its log ends
}

// Usage is what a Child cost, from its start to its exit.
type Usage struct {
	CPUSeconds    float64 `json:"cpu_seconds"`
	CPUPerMessage float64 `json:"cpu_us_per_message"`      // of those accepted
	PeakMemory    float64 `json:"peak_memory_mb,omitzero"` // resident; known on Linux
}

func (u *Usage) String() string {
	s := fmt.Sprintf("%.2f s of CPU, %.1f µs a message", u.CPUSeconds, u.CPUPerMessage)
	if u.PeakMemory > 0 {
		s += fmt.Sprintf(", peak memory %.0f MB", u.PeakMemory)
	}
	return s
}

// StartChild starts a gateway that is configured for this bench.
func (b *Bench) StartChild(o ChildOptions) (_ *Child, err error) {
	c := &Child{Target: Target{Account: "bench", Password: rand.Text()[:8]}, logged: make(chan struct{})}
	if c.dir, err = os.MkdirTemp(o.Dir, "baton-bench-"); err != nil {
		return nil, err
	}
	file := filepath.Join(c.dir, "baton.yaml")
	yaml := fmt.Appendf(nil, childConfig, cmp.Or(o.Store, config.Embedded), MaxCount, b.callbackHost(),
		c.Account, c.Password, b.Carrier.Addr(), cmp.Or(o.Window, DefaultCarrierWindow))
	if err = os.WriteFile(file, yaml, 0o600); err == nil {
		err = c.start(o, file)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	return c, nil
}

func (c *Child) start(o ChildOptions, file string) error {
	ctx, stop := context.WithCancel(context.Background())
	c.cmd, c.stop = exec.CommandContext(ctx, o.Executable, append([]string{"serve", "--config", file}, o.Args...)...), stop
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay, c.cmd.SysProcAttr = childPatience, childAttributes()
	log, err := c.cmd.StderrPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		stop()
		return err
	}
	ready := make(chan struct{})
	go c.follow(log, cmp.Or[io.Writer](o.Log, io.Discard), ready)
	select {
	case <-ready:
		return nil
	case <-c.logged:
	case <-time.After(childPatience):
	}
	return errors.Join(errors.New("the gateway did not start"), c.wait())
}

// follow learns the gateway's ports from its log, and passes on whatever is not routine.
func (c *Child) follow(log io.Reader, trouble io.Writer, ready chan<- struct{}) {
	defer close(c.logged)
	awaited := map[string]bool{"listening": true, "ready": true}
	lines := bufio.NewReader(log)
	for text, err := lines.ReadBytes('\n'); err == nil; text, err = lines.ReadBytes('\n') {
		var line struct{ Level, Message, HTTP, SMPP string }
		if json.Unmarshal(text, &line, json.MatchCaseInsensitiveNames(true)) != nil || line.Level != "info" {
			_, _ = trouble.Write(text)
		} else if awaited[line.Message] {
			if line.HTTP != "" {
				c.HTTP, c.SMPP = []string{line.HTTP}, []string{line.SMPP}
			}
			if delete(awaited, line.Message); len(awaited) == 0 {
				close(ready)
			}
		}
	}
}

func (c *Child) wait() error {
	c.stop()
	<-c.logged
	if err := c.cmd.Wait(); c.cmd.ProcessState == nil || !c.cmd.ProcessState.Success() {
		return fmt.Errorf("the gateway ended badly: %w", err)
	}
	return nil
}

// Stop shuts the gateway down, removes its data, and adds what it cost to the report.
func (c *Child) Stop(report *Report) error {
	err := errors.Join(c.wait(), os.RemoveAll(c.dir))
	if state := c.cmd.ProcessState; state != nil {
		cpu := state.UserTime() + state.SystemTime()
		report.Gateway = &Usage{cpu.Seconds(), float64(cpu.Microseconds()) / float64(max(report.Accepted, 1)), peakMemory(state) / 1e6}
	}
	return err
}
