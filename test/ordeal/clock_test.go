//go:build linux

package ordeal

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/test/stage"
)

// clock is the wall clock of one gateway, whose binary has a package time that adds an offset from a file.
type clock struct {
	t      *testing.T
	file   *os.File
	offset time.Duration
}

func buildWithClock(t *testing.T) (*gateway, *clock) {
	g := build(t, "shifted", "-overlay", overlay(t))
	file, err := os.Create(filepath.Join(t.TempDir(), "offset"))
	stage.Check(t, err)
	t.Cleanup(func() { _ = file.Close() })
	c := &clock{t: t, file: file}
	c.jump(0)
	g.env = []string{"WALL_OFFSET_FILE=" + file.Name()}
	return g, c
}

func overlay(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	stage.Check(t, err)
	dir := filepath.Join(string(bytes.TrimSpace(root)), "src", "time")
	source, err := os.ReadFile(filepath.Join(dir, "time.go"))
	stage.Check(t, err)
	shifted := bytes.ReplaceAll(source, []byte(":= runtimeNow()"), []byte(":= shiftedNow()"))
	if bytes.Equal(source, shifted) {
		t.Fatal("this release of Go reads the clock in another way")
	}
	offset, err := filepath.Abs("testdata/offset.go.txt")
	stage.Check(t, err)
	plan, err := json.Marshal(map[string]map[string]string{"Replace": {
		filepath.Join(dir, "time.go"): stage.WriteFile(t, "time.go", shifted), filepath.Join(dir, "offset.go"): offset,
	}})
	stage.Check(t, err)
	return stage.WriteFile(t, "overlay.json", plan)
}

func (c *clock) jump(by time.Duration) {
	c.offset += by
	_, err := c.file.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(c.offset/time.Second)), 0)
	stage.Check(c.t, err)
}

// sendAt is the field that holds a message for so long, by this clock.
func (c *clock) sendAt(after time.Duration) string {
	return fmt.Sprintf(`,"send_at":%q`, time.Now().Add(c.offset+after).Format(time.RFC3339Nano))
}

// emptyBucket expects the account to be served, and then to be limited.
func (g *gateway) emptyBucket() {
	g.t.Helper()
	g.send("metered", "")
	stage.Eventually(g.t, func() error { return g.offer("metered", "").is(http.StatusTooManyRequests, "rate_limited") })
}

func TestTheClockJumpsByHours(t *testing.T) {
	g, clock := buildWithClock(t)
	l := newLoad(t, bench.Plan{Ingress: bench.JSON, Rate: 1000, Duration: 20 * time.Second, Mixed: true, Connections: 8})
	g.serve(l.Carrier.Addr(), "retention: {messages: 1h, events: 1h, ledger: 1h, billing: 10s}") // the shortest sets the pace
	l.aim(g)
	finished, soon, distant := g.send(stage.Account, ""), g.send(stage.Account, clock.sendAt(2*time.Hour)), g.send(stage.Account, clock.sendAt(9*time.Hour))
	g.awaitState(finished, "delivered")
	g.emptyBucket()
	l.awaitMore(1000)
	g.awaitState(soon, "queued")

	t.Log("forwards: what has fallen due goes, and what has grown old is removed")
	clock.jump(5 * time.Hour)
	g.awaitState(soon, "delivered")
	g.await(stage.Account, finished, http.StatusNotFound, "")
	g.emptyBucket()
	l.awaitMore(1000)

	t.Log("backwards: nobody is locked out, and nothing goes early")
	early := g.send(stage.Account, clock.sendAt(time.Hour))
	clock.jump(-8 * time.Hour)
	g.emptyBucket()
	fresh := g.send(stage.Account, clock.sendAt(time.Second))
	g.awaitState(fresh, "delivered")
	l.awaitMore(2000)
	g.awaitState(fresh, "delivered")
	g.awaitState(early, "queued")
	l.expectNoTrace()

	t.Log("a restart, in the past of all that is stored")
	g.end(syscall.SIGTERM)
	g.start()
	g.expectService()
	g.awaitState(distant, "queued")
	clock.jump(13 * time.Hour)
	g.awaitState(early, "delivered")
	g.awaitState(distant, "delivered")
	g.finish()
}
