// Package interop_test runs a whole gateway against SMPP peers that others wrote.
package interop_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// need skips a test if the command fails, unless this is CI.
func need(t *testing.T, how string, command ...string) {
	t.Helper()
	if err := exec.Command(command[0], command[1:]...).Run(); err != nil {
		stage.Missing(t, fmt.Errorf("%s: %w", command, err), how)
	}
}

func needNode(t *testing.T) {
	t.Helper()
	need(t, "install Node.js, and run npm ci in test/interop", "node", "-e", "require('smpp')")
}

// job is a script's one argument, as JSON.
type job struct {
	Address  string          `json:"address"`
	Account  string          `json:"account"`
	Password string          `json:"password"`
	Messages []stage.Message `json:"messages"`
}

// report is what a peer saw. A script prints each as a line of JSON.
type report struct {
	Kind   string // accepted, receipt or inbound from a client; listening or submit from a carrier
	ID     string // that the gateway gave
	Number string // the handset's
	Text   string
	Part   int
}

type reports chan report

// newReports has more room than any test needs, so that a peer never blocks.
func newReports() reports { return make(reports, 256) }

func (r reports) next(t *testing.T) report {
	t.Helper()
	select {
	case line, open := <-r:
		if !open {
			t.Fatal("the peer has ended")
		}
		return line
	case <-time.After(stage.Patience):
		t.Fatal("the peer has nothing more to report")
		return report{}
	}
}

// script runs a peer. When the test ends its input is closed, and it must then finish without an error.
func script(t *testing.T, interpreter, path string, j job) reports {
	t.Helper()
	argument, err := json.Marshal(j)
	stage.Check(t, err)
	cmd := exec.CommandContext(stage.Patient(t), interpreter, path, string(argument))
	cmd.Stderr = t.Output()
	input, err := cmd.StdinPipe()
	stage.Check(t, err)
	output, err := cmd.StdoutPipe()
	stage.Check(t, err)
	stage.Check(t, cmd.Start())
	lines, ended := newReports(), make(chan error)
	go func() {
		for decoder := json.NewDecoder(output); ; {
			var line report
			if decoder.Decode(&line) != nil {
				break
			}
			lines <- line
		}
		close(lines)
		ended <- cmd.Wait()
	}()
	t.Cleanup(func() {
		input.Close()
		stage.Check(t, <-ended)
	})
	return lines
}
