package cli_test

import (
	"compress/gzip"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/bcrypt"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/cmd/baton/config"
)

var curlLine = regexp.MustCompile(`(?m)^  curl (.*)$`)

// paste runs the curl lines of an output in a shell, and returns the answers.
func paste(t *testing.T, output string) (answers []string) {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	for _, line := range curlLine.FindAllStringSubmatch(output, -1) {
		answer, err := exec.Command("sh", "-c", "curl -fsS --noproxy '*' "+line[1]).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", line[0], err, answer)
		}
		answers = append(answers, string(answer))
	}
	return answers
}

func TestDemoShowsAReceiptAndLinesThatWork(t *testing.T) {
	temporary, busy := t.TempDir(), must(net.Listen("tcp", anyPort))
	defer busy.Close()
	t.Setenv("TMPDIR", temporary)
	demo := start(t, "demo", "--http", busy.Addr().String(), "--smpp", anyPort, "--admin", anyPort)
	demo.stdout.await(t, `(?s)Receipt:[^\n]*"state":"delivered".*Ctrl-C`)
	demo.stderr.await(t, "SIMULATED")

	wants := []string{`"state":"queued"`, "0: Accepted for delivery", `"type":"receipt"`, `"history"`, `"kind":"journal"`}
	answers := paste(t, demo.stdout.String())
	for i, want := range wants {
		if len(answers) != len(wants) || !strings.Contains(answers[i], want) {
			t.Fatalf("no %s in answer %d of %q", want, i, answers)
		}
	}
	demo.stop()
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestInitWritesAPrivateFileOnce(t *testing.T) {
	path, other := configPath(t), configPath(t)
	run("", "init", "-c", path).want(t, 0, "baton smsc", "")
	run("", "init", "-c", other, "--simulator", "--host", "::").want(t, 0, "http://127.0.0.1:8080/v1/messages", "")
	run("", "check", "-c", path).want(t, 0, "is valid: 1 account, 1 provider, 1 route", "")
	run("", "check", "-c", other).want(t, 0, "is valid", "SIMULATED")
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("its mode is %v", mode)
	}
	first, second := must(config.Load(path)), must(config.Load(other))
	if a, b := first.Accounts[0], second.Accounts[0]; a.Password == b.Password || a.SMPPPassword == b.SMPPPassword ||
		string(a.Callbacks.Secret) == string(b.Callbacks.Secret) || first.Admin.Token == second.Admin.Token {
		t.Error("two files share a secret")
	}
	run("", "smsc", "--help").want(t, 0, `(default "`+first.Providers[0].SMPP.Address[0]+`")`, "")

	run("", "init", "-c", path).want(t, 1, "", "file exists; edit it")
	if must(config.Load(path)).Admin.Token != first.Admin.Token {
		t.Error("the file was replaced")
	}
}

func TestTheFileFromInitWorksAgainstSMSC(t *testing.T) {
	smsc := start(t, "smsc", "--listen", anyPort)
	path := configPath(t)
	printed := run("", "init", "-c", path).stdout
	free := strings.NewReplacer("127.0.0.1:2776", smsc.stderr.listener(t, "smpp"), ":8080", ":0", ":8081", ":0", ":2775", ":0")
	write(t, path, free.Replace(string(must(os.ReadFile(path)))))

	gateway := start(t, "serve", "-c", path, "--init")
	address := gateway.stderr.listener(t, "http")
	gateway.stderr.await(t, `"message":"ready"`)
	run("", "health", "--url", address).want(t, 0, "ready", "")
	paste(t, strings.ReplaceAll(printed, "127.0.0.1:8080", address))
	smsc.stderr.await(t, `"submits":1,.*"acknowledged":1`)

	gateway.stop()
	c := must(config.Load(path))
	for _, secret := range []string{c.Accounts[0].Password, c.Accounts[0].SMPPPassword, c.Admin.Token} {
		if strings.Contains(gateway.stdout.String()+gateway.stderr.String(), secret) {
			t.Errorf("serve printed a secret:\n%s%s", gateway.stdout, gateway.stderr)
		}
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	missing, faulty := configPath(t), simulated(t, "stor: memory\nlog: {level: loud}\n")
	for line, want := range map[string]string{
		"serve -c " + missing:                "write one with baton init",
		"serve -c " + faulty:                 faulty + `:6: stor: unknown key; did you mean "store"?`,
		"check -c " + faulty:                 "the configuration has 2 errors",
		"check " + faulty:                    "name a file with --config",
		"init --host x\"y -c " + missing:     "must be an IP address",
		"serv":                               "Did you mean this?",
		"version --jsn":                      "see baton version --help",
		"smsc --throttled 0.6 --refused 0.6": "together at most 1",
		"smsc --latency -1s":                 "cannot be negative",
		"bench --duration 1s":                "needs a rate",
		"bench -n 1 --store disk":            "store: must be embedded or memory",
		"hash-password":                      "on standard input",
		"hash-password --cost 3":             "from 4 to 31",
		"serve --cpu-profile " + missing + "/x -c " + simulated(t, ""): "--cpu-profile: open",
	} {
		run("", strings.Fields(line)...).want(t, 1, "", want)
	}
}

func TestHashPassword(t *testing.T) {
	for _, typed := range []string{" pass word", " pass word\n", "\ufeff pass word\r\n"} {
		hash := strings.TrimSpace(run(typed, "hash-password", "--cost", "4").stdout)
		if err := bcrypt.CompareHashAndPassword([]byte(hash), []byte(" pass word")); err != nil {
			t.Errorf("for %q: %v", typed, err)
		}
	}
	run(strings.Repeat("x", 73), "hash-password").want(t, 1, "", "1 to 72 bytes")
}

func TestVersion(t *testing.T) {
	run("", "version").want(t, 0, " go1.", "")
	run("", "version", "--json").want(t, 0, `"go": "go1.`, "")
}

func TestHealthFindsTheGatewayInAFileWhoseSecretsItLacks(t *testing.T) {
	gateway := start(t, "serve", "-c", simulated(t, ""))
	address := gateway.stderr.listener(t, "http")
	gateway.stderr.await(t, `"message":"ready"`)
	t.Setenv("BATON_CONFIG", write(t, configPath(t), `{http: {listen: "`+address+`"}, admin: {token: "${NOT_SET_7}"}}`))
	run("", "health", "--json").want(t, 0, `"ready": true`, "")

	run("", "health", "-c", write(t, configPath(t), `http: {listen: "${NOT_SET_7}"}`)).want(t, 1, "NOT_SET_7", "")
	run("", "health", "-c", write(t, configPath(t), `http: {listen: off}`)).want(t, 1, "both HTTP listeners off", "")
	run("", "health", "-c", configPath(t)).want(t, 1, "--url", "")
}

func TestHealthFailsOnSilenceAndOnAStranger(t *testing.T) {
	silent, stranger := must(net.Listen("tcp", anyPort)), httptest.NewServer(http.NotFoundHandler())
	defer silent.Close()
	defer stranger.Close()
	run("", "health", "--url", silent.Addr().String(), "--timeout", "20ms").want(t, 1, "not ready: no answer", "")
	run("", "health", "--url", stranger.URL, "--json").want(t, 1, "HTTP 404", "")
}

// spawn starts a gateway in a process of its own, and returns once it is ready.
func spawn(t *testing.T, args ...string) (*exec.Cmd, *output) {
	cmd, log := exec.CommandContext(t.Context(), must(os.Executable()), append([]string{"serve"}, args...)...), newOutput()
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	log.await(t, `"message":"ready"`)
	return cmd, log
}

func wantProfile(t *testing.T, path string) {
	t.Helper()
	f := must(os.Open(path))
	defer f.Close()
	if profile := must(io.ReadAll(must(gzip.NewReader(f)))); len(profile) == 0 {
		t.Errorf("%s is empty", path)
	}
}

func TestASignalStopsTheGatewayGracefully(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			cpu := filepath.Join(t.TempDir(), "cpu")
			cmd, log := spawn(t, "-c", simulated(t, ""), "--cpu-profile", cpu)
			_ = cmd.Process.Signal(signal)
			if err := cmd.Wait(); err != nil {
				t.Fatalf("%v:\n%s", err, log)
			}
			log.await(t, `"message":"stopped"`)
			wantProfile(t, cpu)
		})
	}
}

func TestASecondSignalCutsTheShutdownShort(t *testing.T) {
	t.Parallel()
	cmd, log := spawn(t, "-c", simulated(t, "shutdown: {delay: 1m}"))
	address := log.listener(t, "http")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	health := run("", "health", "--url", address)
	for health.status == 0 {
		health = run("", "health", "--url", address)
	}
	health.want(t, 1, "not ready: shutting down", "")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || strings.Contains(log.String(), `"stopped"`) {
		t.Errorf("%v:\n%s", cmd.ProcessState, log)
	}
}

func TestTimedProfilesSurviveAKill(t *testing.T) {
	t.Parallel()
	cpu, heap := filepath.Join(t.TempDir(), "cpu"), filepath.Join(t.TempDir(), "heap")
	cmd, log := spawn(t, "-c", simulated(t, ""), "--cpu-profile", cpu, "--heap-profile", heap, "--profile-for", "10ms")
	log.await(t, "profiles written")
	_ = cmd.Process.Kill()
	wantProfile(t, cpu)
	wantProfile(t, heap)
}

func TestBenchMeasuresAGatewayOfItsOwn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := run("", "bench", "-n", "100", "--ingress", "smpp", "--dir", dir, "--json")
	var report bench.Report
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || r.status != 0 || report.Receipts != 100 || report.Gateway.CPUSeconds <= 0 {
		t.Errorf("%v: %+v", err, r)
	}
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestBenchAimsAtARunningGatewayAndFailsIfNothingGetsThrough(t *testing.T) {
	t.Parallel()
	reserved := must(net.Listen("tcp", anyPort))
	carrier := reserved.Addr().String()
	gateway := start(t, "serve", "-c", write(t, configPath(t), `{http: {listen: "127.0.0.1:0"}, smpp: {listen: "127.0.0.1:0"},
accounts: [{name: app, password: pw}], routes: [{providers: [c]}], providers: [{name: c, smpp: {address: "`+carrier+`", system_id: gw}}]}`))
	aim := func(protocol, ingress string) result {
		return run("", "bench", "-n", "10", "--ingress", ingress, "--password", "pw", "--carrier-listen", carrier, "--"+protocol, gateway.stderr.listener(t, protocol))
	}
	reserved.Close()
	aim("smpp", "").want(t, 0, "receipts 10, lost 0", "")
	aim("http", "json").want(t, 1, "callbacks.allow", "none accepted")
}
