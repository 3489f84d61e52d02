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
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"

	"github.com/baton/baton/cmd/baton/config"
)

const childPatience = 30 * time.Second // to start, and to stop

// ChildOptions describe a gateway in a process of its own, whose CPU time and memory can be told from the bench's.
type ChildOptions struct {
	Executable string   // a baton binary
	Args       []string // further flags for its serve command
	Store      config.Store
	Dir        string        // where its temporary directory is made; empty is the system's
	Retention  time.Duration // of everything that has one; 0 keeps the defaults
	Gated      bool          // every step of the gate is on, and the route has 100,000 prefixes
	Log        io.Writer     // gets its warnings and errors
}

// Child is such a gateway, ready and bound to a Bench.
type Child struct {
	Target
	options    ChildOptions
	dir, token string

	// Of its present life.
	cmd     *exec.Cmd
	process atomic.Pointer[os.Process] // for whoever watches it across a restart
	admin   string
	stop    context.CancelFunc
	logged  chan struct{} // closed when its log ends

	startup time.Duration // of its first
	cpu     time.Duration // of the lives that have ended, less what was not spent on the load
	peak    float64       // bytes
}

// Usage is what a Child cost. On Linux its CPU time counts from when it was ready.
type Usage struct {
	Startup       float64 `json:"startup_seconds"`
	CPUSeconds    float64 `json:"cpu_seconds"`
	CPUPerMessage float64 `json:"cpu_us_per_message"`      // of those accepted
	PeakMemory    float64 `json:"peak_memory_mb,omitzero"` // resident; known on Linux
}

func (u Usage) String() string {
	s := fmt.Sprintf("ready in %.2f s, %.2f s of CPU, %.1f µs a message", u.Startup, u.CPUSeconds, u.CPUPerMessage)
	if u.PeakMemory > 0 {
		s += fmt.Sprintf(", peak memory %.0f MB", u.PeakMemory)
	}
	return s
}

// StartChild starts a gateway that is configured for this bench.
func (b *Bench) StartChild(o ChildOptions) (_ *Child, err error) {
	c := &Child{Target: Target{Account: "bench", IdleAccount: "idle", Password: rand.Text()[:8]}, options: o, token: rand.Text()}
	c.child = c
	if c.dir, err = os.MkdirTemp(o.Dir, "baton-bench-"); err != nil {
		return nil, err
	}
	if err = os.WriteFile(c.file(), b.settings(c), 0o600); err == nil {
		c.startup, err = c.start()
	}
	for i := 0; err == nil && o.Gated && i < b.plan.Accounts; i++ {
		if err = c.topUp(c.account(i)); err != nil {
			err = errors.Join(err, c.wait())
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	return c, nil
}

func (c *Child) file() string { return filepath.Join(c.dir, "baton.yaml") }

func (c *Child) topUp(account string) error {
	var request fasthttp.Request
	var response fasthttp.Response
	request.SetRequestURI("http://" + c.admin + "/admin/accounts/" + account + "/credit")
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

func (c *Child) start() (untilReady time.Duration, _ error) {
	o, began, ready := &c.options, time.Now(), make(chan struct{})
	ctx, stop := context.WithCancel(context.Background())
	c.cmd, c.stop = exec.CommandContext(ctx, o.Executable, append([]string{"serve", "--config", c.file()}, o.Args...)...), stop
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay, c.cmd.SysProcAttr = childPatience, childAttributes()
	log, err := c.cmd.StderrPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		stop()
		return 0, err
	}
	c.process.Store(c.cmd.Process)
	c.logged = make(chan struct{})
	go c.follow(log, cmp.Or[io.Writer](o.Log, io.Discard), ready)
	select {
	case <-ready:
		c.cpu -= cpuSoFar(c.cmd.Process)
		return time.Since(began), nil
	case <-c.logged:
	case <-time.After(childPatience):
	}
	return 0, errors.Join(errors.New("the gateway did not start"), c.wait())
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

// end ends the present life with stop, and adds up what it cost.
func (c *Child) end(stop func()) error {
	if c.cmd.Process == nil || c.cmd.ProcessState != nil { // a restart failed, and said why
		return nil
	}
	c.peak = max(c.peak, memory(c.cmd.Process, peakResident))
	stop()
	<-c.logged
	err := c.cmd.Wait()
	if state := c.cmd.ProcessState; state != nil {
		if c.cpu += state.UserTime() + state.SystemTime(); state.Success() {
			return nil
		}
	}
	return fmt.Errorf("the gateway ended badly: %w", err)
}

func (c *Child) wait() error { return c.end(c.stop) }

func (c *Child) kill() {
	_ = c.end(func() { _ = c.cmd.Process.Kill() }) // it ends badly, as meant
	c.stop()
}

// Stop shuts the gateway down, removes its data, and adds what it cost to the report.
func (c *Child) Stop(report *Report) error {
	err := errors.Join(c.wait(), os.RemoveAll(c.dir))
	report.Gateway = &Usage{c.startup.Seconds(), c.cpu.Seconds(), float64(c.cpu.Microseconds()) / float64(max(report.Accepted, 1)), c.peak / megabyte}
	return err
}
