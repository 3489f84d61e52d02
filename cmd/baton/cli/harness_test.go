package cli_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/baton/baton/cmd/baton/cli"
)

// asBaton makes the test binary stand in for baton, where a test needs a process of its own.
const asBaton = "BATON_TEST_AS_BATON"

func TestMain(m *testing.M) {
	if os.Getenv(asBaton) != "" {
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Setenv(asBaton, "1")
	// fasthttp's idle-worker sweeper ends only after its current sleep.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valyala/fasthttp.(*workerPool).Start.func2"))
}

const (
	anyPort  = "127.0.0.1:0"
	patience = 20 * time.Second
)

// output is a stream that a test can wait on.
type output struct {
	mu      sync.Mutex
	text    strings.Builder
	written chan struct{}
}

func newOutput() *output { return &output{written: make(chan struct{}, 1)} }

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.written <- struct{}{}:
	default:
	}
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// await returns the pattern's last group, once it matches.
func (o *output) await(t *testing.T, pattern string) string {
	t.Helper()
	for timeout := time.After(patience); ; {
		if groups := regexp.MustCompile(pattern).FindStringSubmatch(o.String()); groups != nil {
			return groups[len(groups)-1]
		}
		select {
		case <-o.written:
		case <-timeout:
			t.Fatalf("no %s in:\n%s", pattern, o)
		}
	}
}

// listener returns an address from the log of a command that has started to serve.
func (o *output) listener(t *testing.T, name string) string {
	t.Helper()
	return o.await(t, `"`+name+`":"([^"]+)"`)
}

type result struct {
	status         int
	stdout, stderr string
}

func run(stdin string, args ...string) result {
	stdout, stderr := newOutput(), newOutput()
	status := cli.Run(context.Background(), args, strings.NewReader(stdin), stdout, stderr)
	return result{status, stdout.String(), stderr.String()}
}

func (r result) want(t *testing.T, status int, stdout, stderr string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.stdout, stdout) || !strings.Contains(r.stderr, stderr) {
		t.Errorf("got  %+v\nwant %+v", r, result{status, stdout, stderr})
	}
}

// server is a command that runs until it is stopped, and must then exit with 0.
type server struct {
	stdout, stderr *output
	stop           func()
}

func start(t *testing.T, args ...string) server {
	ctx, cancel := context.WithCancel(context.Background())
	s, exited := server{stdout: newOutput(), stderr: newOutput()}, make(chan int, 1)
	go func() { exited <- cli.Run(ctx, args, strings.NewReader(""), s.stdout, s.stderr) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		if status := <-exited; status != 0 {
			t.Errorf("%v exited with %d:\n%s", args, status, s.stderr)
		}
	})
	t.Cleanup(s.stop)
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func configPath(t *testing.T) string { return filepath.Join(t.TempDir(), "baton.yaml") }

// simulated writes a whole configuration, with more lines after it.
func simulated(t *testing.T, more string) string {
	return write(t, configPath(t), `http: {listen: "127.0.0.1:0"}
smpp: {listen: off}
accounts: [{name: app, password: secret}]
providers: [{name: carrier, simulator: {}}]
routes: [{providers: [carrier]}]
`+more)
}
