//go:build unix

package test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/cmd/baton/cli"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

// asCommand makes the test binary run as the baton command, which spares the tests a build.
const asCommand = "BATON_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	// The tests mostly wait, so more of them run at once than there are cores, unless a flag says otherwise.
	_ = flag.Set("test.parallel", "8")
	// The bench's callback server leaves a goroutine asleep for 10 s after it is shut down.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"))
}

// process is a gateway that can be killed.
type process struct {
	t                 *testing.T
	file              string
	http, smpp, admin string
	cmd               *exec.Cmd
	logs              logs
}

const processConfig = `store: %q
http: {listen: %q}
smpp: {listen: %q}
admin: {listen: %q, token: admin-token-0123456789}
callbacks: {allow: [127.0.0.0/8]}
accounts: [{name: app, password: secret12}]
providers: [{name: carrier, smpp: {address: %q, system_id: gw, window: %d%s}}]
routes: [{providers: [carrier]}]
`

func newProcess(t *testing.T, store, carrier, moreSMPP string) *process {
	p := &process{t: t, file: filepath.Join(t.TempDir(), "baton.yaml"), http: stage.StableAddress(), smpp: stage.StableAddress(), admin: stage.StableAddress()}
	if err := os.WriteFile(p.file, fmt.Appendf(nil, processConfig, store, p.http, p.smpp, p.admin, carrier, window, moreSMPP), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if p.cmd != nil {
			p.end(syscall.SIGKILL)
		}
		if t.Failed() {
			t.Log(p.logs.lines.all())
		}
	})
	return p.start()
}

var unkept = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}

func (p *process) start() *process {
	p.t.Helper()
	p.cmd = exec.Command(must(os.Executable()), "serve", "--config", p.file)
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), asCommand+"=1"), &p.logs
	if err := p.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.awaitReady()
	return p
}

func (p *process) awaitReady() {
	p.t.Helper()
	eventually(p.t, "readiness", func() bool {
		response, err := unkept.Get("http://" + p.http + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

func (p *process) signal(s syscall.Signal) {
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Error(err)
	}
}

// freeze returns once the process has stopped, which a signal does not wait for.
func (p *process) freeze() {
	p.signal(syscall.SIGSTOP)
	must(syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil))
}

func (p *process) end(s syscall.Signal) (status int) {
	p.signal(s)
	_ = p.cmd.Wait()
	status, p.cmd = p.cmd.ProcessState.ExitCode(), nil
	return status
}

// load is a bench that runs while the test does other things.
type load struct {
	*bench.Bench
	t      *testing.T
	report chan bench.Report
}

func newLoad(t *testing.T, plan bench.Plan) *load {
	l := &load{Bench: must(bench.New(plan)), t: t, report: make(chan bench.Report, 1)}
	t.Cleanup(l.Close)
	return l
}

func (l *load) aim(processes ...*process) {
	target := bench.Target{Account: "app", Password: "secret12"}
	for _, p := range processes {
		target.HTTP, target.SMPP = append(target.HTTP, p.http), append(target.SMPP, p.smpp)
	}
	go func() {
		report, _ := l.Run(l.t.Context(), target) // a run that was cut short shows in its report
		l.report <- report
	}()
}

func (l *load) awaitSubmits(n int) {
	l.t.Helper()
	(&carrier{Carrier: l.Carrier}).await(l.t, func(c simulator.Counters) bool { return c.Submits >= n })
}

func (l *load) expectNoLoss(mostRepeats int) {
	l.t.Helper()
	if r := <-l.report; r.Err() != nil || r.Accepted == 0 || r.SentTwice > mostRepeats {
		l.t.Errorf("%v, and at most %d may be sent twice: %+v", r.Err(), mostRepeats, r)
	}
}

func TestKillsLoseNothing(t *testing.T) {
	const count, kills = 6000, 3
	for _, ingress := range []bench.Ingress{bench.SendSMS, bench.SMPP} {
		t.Run(string(ingress), func(t *testing.T) {
			t.Parallel()
			l := newLoad(t, bench.Plan{Ingress: ingress, Count: count, Mixed: true, Connections: 4})
			p := newProcess(t, durableStore(t), l.Carrier.Addr(), "")
			l.aim(p)
			for kill := range kills {
				l.awaitSubmits((kill + 1) * count / (kills + 2))
				p.end(syscall.SIGKILL)
				p.start()
			}
			l.expectNoLoss(kills * 2 * window)
			equal(t, "exit status", p.end(syscall.SIGTERM), 0)
		})
	}
}
