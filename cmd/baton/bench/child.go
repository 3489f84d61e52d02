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
	"github.com/valyala/fasthttp"

	"github.com/baton/baton/cmd/baton/config"
)

// DefaultCarrierWindow is a Child's window towards the simulator, unless its options say otherwise.
const DefaultCarrierWindow = 100

const childPatience = 30 * time.Second // to start, and to stop

// ChildOptions describe a gateway in a process of its own, whose CPU time and memory can be told from the bench's.
type ChildOptions struct {
	Executable string   // a baton binary
	Args       []string // further flags for its serve command
	Store      config.Store
	Dir        string // where its temporary directory is made; empty is the system's
	Window     int
	Gated      bool      // every step of the gate is on, and the route has 100,000 prefixes
	Log        io.Writer // gets its warnings and errors
}

// Child is such a gateway, ready and bound to a Bench.
type Child struct {
	Target
	cmd          *exec.Cmd
	dir          string
	admin, token string
	stop         context.CancelFunc
	logged       chan struct{} // closed when its log ends

	startup, startupCPU time.Duration
}

// Usage is what a Child cost. On Linux its CPU time counts from when it was ready.
type Usage struct {
	Startup       float64 `json:"startup_seconds"`
	CPUSeconds    float64 `json:"cpu_seconds"`
	CPUPerMessage float64 `json:"cpu_us_per_message"`      // of those accepted
	PeakMemory    float64 `json:"peak_memory_mb,omitzero"` // resident; known on Linux
}

func (u *Usage) String() string {
	s := fmt.Sprintf("ready in %.2f s, %.2f s of CPU, %.1f µs a message", u.Startup, u.CPUSeconds, u.CPUPerMessage)
	if u.PeakMemory > 0 {
		s += fmt.Sprintf(", peak memory %.0f MB", u.PeakMemory)
	}
	return s
}

// StartChild starts a gateway that is configured for this bench.
func (b *Bench) StartChild(o ChildOptions) (_ *Child, err error) {
	c := &Child{Target: Target{Account: "bench", IdleAccount: "idle", Password: rand.Text()[:8]}, token: rand.Text(), logged: make(chan struct{})}
	if c.dir, err = os.MkdirTemp(o.Dir, "baton-bench-"); err != nil {
		return nil, err
	}
	file := filepath.Join(c.dir, "baton.yaml")
	if err = os.WriteFile(file, b.settings(&o, c), 0o600); err == nil {
		err = c.start(o, file)
	}
	if err == nil && o.Gated {
		if err = c.topUp(); err != nil {
			err = errors.Join(err, c.wait())
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	return c, nil
}

func (c *Child) topUp() error {
	var request fasthttp.Request
	var response fasthttp.Response
	request.SetRequestURI("http://" + c.admin + "/admin/accounts/" + c.Account + "/credit")
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType("application/json")
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.SetConnectionClose()
	request.SetBodyString(`{"amount": 100000000}`)
	err := fasthttp.DoTimeout(&request, &response, childPatience)
	if err == nil && response.StatusCode() != fasthttp.StatusOK {
		err = fmt.Errorf("the top-up was refused: %s", response.Body())
	}
	return err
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
	began, ready := time.Now(), make(chan struct{})
	go c.follow(log, cmp.Or[io.Writer](o.Log, io.Discard), ready)
	select {
	case <-ready:
		c.startup, c.startupCPU = time.Since(began), cpuSoFar(c.cmd.Process)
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
		var line struct{ Level, Message, HTTP, SMPP, Admin string }
		if json.Unmarshal(text, &line, json.MatchCaseInsensitiveNames(true)) != nil || line.Level != "info" {
			_, _ = trouble.Write(text)
		} else if awaited[line.Message] {
			if line.HTTP != "" {
				c.HTTP, c.SMPP, c.admin = []string{line.HTTP}, []string{line.SMPP}, line.Admin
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
		cpu := state.UserTime() + state.SystemTime() - c.startupCPU
		report.Gateway = &Usage{c.startup.Seconds(), cpu.Seconds(), float64(cpu.Microseconds()) / float64(max(report.Accepted, 1)), peakMemory(state) / 1e6}
	}
	return err
}
