//go:build linux

// Package ordeal puts the built binary through kills, a full disk, jumps of the clock and silent connections.
package ordeal

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/baton/baton/test/stage"
)

var (
	wanted   = flag.Bool("ordeal", false, "run the ordeals")
	binaries = flag.String("binaries", "", "keep the built binaries in this directory, and use those that are there")
)

const (
	token  = "admin-token-0123456789"
	window = 10
)

const configuration = `http: {listen: %q}
smpp: {listen: %q, bind_timeout: 10m}
admin: {listen: %q, token: %s}
callbacks: {allow: [127.0.0.0/8]}
accounts:
  - {name: app, password: secret12}
  - {name: metered, password: secret12, rate: {count: 5, per: 10s}}
providers: [{name: carrier, smpp: {address: %q, system_id: gw, window: %d}}]
routes: [{providers: [carrier]}]
%s
`

// gateway is a process of the built binary.
type gateway struct {
	t                 *testing.T
	binary, file      string
	http, smpp, admin string
	env               []string
	log               *os.File
	cmd               *exec.Cmd
}

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "baton")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	*binaries = scratch // unless the flag is given
	m.Run()
}

// build begins every ordeal. A binary of one name is built once.
func build(t *testing.T, name string, flags ...string) *gateway {
	if !*wanted {
		t.Skip("an ordeal runs only with -ordeal")
	}
	g := &gateway{t: t, binary: filepath.Join(*binaries, name), http: stage.StableAddress(), smpp: stage.StableAddress(), admin: stage.StableAddress()}
	if _, err := os.Stat(g.binary); err != nil {
		g.run("go", slices.Concat([]string{"build", "-pgo=off", "-o", g.binary}, flags, []string{"../../cmd/baton"})...)
	}
	return g
}

func (g *gateway) run(program string, args ...string) {
	g.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), g.env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		g.t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

// command runs the binary as an operator would, and expects it to succeed.
func (g *gateway) command(args ...string) {
	g.t.Helper()
	g.run(g.binary, append(args, "--config", g.file)...)
}

// serve takes more top-level lines for the configuration.
func (g *gateway) serve(carrier, more string) {
	g.t.Helper()
	g.file = stage.WriteFile(g.t, "baton.yaml", fmt.Appendf(nil, configuration, g.http, g.smpp, g.admin, token, carrier, window, more))
	var err error
	g.log, err = os.Create(filepath.Join(g.t.TempDir(), "log"))
	stage.Check(g.t, err)
	g.t.Cleanup(g.cleanUp)
	g.start()
	g.awaitReadiness(http.StatusOK, "")
}

func (g *gateway) cleanUp() {
	if g.cmd != nil {
		g.end(syscall.SIGKILL)
	}
	if lines, _ := os.ReadFile(g.log.Name()); g.t.Failed() {
		g.t.Logf("the end of the log:\n%s", lines[max(0, len(lines)-6000):])
	}
	_ = g.log.Close()
}

func (g *gateway) start() {
	g.t.Helper()
	cmd := exec.Command(g.binary, "serve", "--config", g.file)
	cmd.Env, cmd.Stderr = append(os.Environ(), g.env...), g.log
	stage.Check(g.t, cmd.Start())
	g.cmd = cmd
}

func (g *gateway) end(s syscall.Signal) (state *os.ProcessState) {
	_ = g.cmd.Process.Signal(s) // if it has ended already, its state says so
	_ = g.cmd.Wait()
	state, g.cmd = g.cmd.ProcessState, nil
	return state
}

// finish ends every ordeal: the ledger verifies, and the gateway stops cleanly.
func (g *gateway) finish() {
	g.t.Helper()
	g.awaitReadiness(http.StatusOK, "")
	g.command("ledger", "verify")
	if state := g.end(syscall.SIGTERM); !state.Success() {
		g.t.Errorf("after SIGTERM: %v", state)
	}
}

var unkept = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: stage.Patience}

// answer has the status 0 if none came.
type answer struct {
	status int
	body   string
}

func (a answer) is(status int, holding string) error {
	if a.status != status || !strings.Contains(a.body, holding) {
		return fmt.Errorf("got %d %s, want %d with %q", a.status, a.body, status, holding)
	}
	return nil
}

// call makes a request on a new connection, as an account or else as the operator.
func (g *gateway) call(account, method, path, body string) answer {
	address := g.http
	if account == "" {
		address = g.admin
	}
	request, err := http.NewRequest(method, "http://"+address+path, strings.NewReader(body))
	stage.Check(g.t, err)
	if request.SetBasicAuth(account, stage.Password); account == "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := unkept.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // a part of it fails the comparison
	return answer{response.StatusCode, string(content)}
}

func (g *gateway) await(account, path string, status int, holding string) {
	g.t.Helper()
	stage.Eventually(g.t, func() error { return g.call(account, http.MethodGet, path, "").is(status, holding) })
}

func (g *gateway) awaitReadiness(status int, holding string) {
	g.t.Helper()
	g.await("", "/readyz", status, holding)
}

// offer takes more fields for the message, each after a comma.
func (g *gateway) offer(account, more string) answer {
	return g.call(account, http.MethodPost, "/v1/messages", `{"from":"Shop","to":"+9995","text":"Hello"`+more+`}`)
}

// send returns the path of an accepted message.
func (g *gateway) send(account, more string) string {
	g.t.Helper()
	a := g.offer(account, more)
	stage.Check(g.t, a.is(http.StatusAccepted, ""))
	var accepted struct{ ID string }
	stage.Check(g.t, json.Unmarshal([]byte(a.body), &accepted))
	return "/v1/messages/" + accepted.ID
}

func (g *gateway) awaitState(path, state string) {
	g.t.Helper()
	g.await(stage.Account, path, http.StatusOK, `"state":"`+state+`","final"`)
}
