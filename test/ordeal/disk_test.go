//go:build linux

package ordeal

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/test/stage"
)

// smallDisk is a tmpfs in a mount namespace that lasts as long as the test. It is reached through its holder's root.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	args := []string{"--mount", "sh", "-c", `mount -t tmpfs -o size=512m tmpfs "$0" && echo && exec cat`, dir}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	holder := exec.Command(stage.Program(t, "apt-get install util-linux", "unshare"), args...)
	holder.Stderr = t.Output()
	hold, err := holder.StdinPipe()
	stage.Check(t, err)
	mounted, err := holder.StdoutPipe()
	stage.Check(t, errors.Join(err, holder.Start()))
	t.Cleanup(func() { _, _ = hold.Close(), holder.Wait() })
	if _, err := bufio.NewReader(mounted).ReadByte(); err != nil {
		t.Fatal("no tmpfs could be mounted: this needs root, or user namespaces")
	}
	return fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)
}

// hog is another program's file.
type hog struct {
	*os.File
	t *testing.T
}

func newHog(t *testing.T, disk string) hog {
	f, err := os.OpenFile(filepath.Join(disk, "hog"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	stage.Check(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return hog{f, t}
}

var megabyte = make([]byte, 1<<20)

// leave grows until no more than so many bytes are free.
func (h hog) leave(free uint64) {
	for {
		var disk syscall.Statfs_t
		if stage.Check(h.t, syscall.Fstatfs(int(h.Fd()), &disk)); disk.Bavail*uint64(disk.Bsize) <= free {
			return
		}
		if _, err := h.Write(megabyte); !errors.Is(err, syscall.ENOSPC) {
			stage.Check(h.t, err)
		}
	}
}

func (h hog) shrink() { stage.Check(h.t, h.Truncate(0)) }

// withBacklog holds far more than the store's log has set aside, so that sending it needs room.
func withBacklog(t *testing.T) (*gateway, *load, hog) {
	const backlog = 60_000
	g := build(t, "baton")
	disk, l := smallDisk(t), newLoad(t, bench.Plan{Ingress: bench.SMPP, Count: backlog, Mixed: true, Patience: 2 * stage.Patience})
	g.serve(l.Carrier.Addr(), fmt.Sprintf("data_dir: %q", disk+"/data"))
	g.command("pause", "provider", "carrier")
	l.aim(g)
	g.await("", "/admin/stats", http.StatusOK, fmt.Sprint(`"pending":`, backlog))
	return g, l, newHog(t, disk)
}

func (g *gateway) expectRefusal() {
	g.t.Helper()
	g.awaitReadiness(http.StatusServiceUnavailable, "nearly full")
	stage.Check(g.t, g.offer(stage.Account, "").is(http.StatusServiceUnavailable, ""))
}

func (g *gateway) expectService() {
	g.t.Helper()
	g.awaitReadiness(http.StatusOK, "")
	g.awaitState(g.send(stage.Account, ""), "delivered")
}

func TestANearlyFullDiskRefusesAndFinishesWhatItHolds(t *testing.T) {
	g, l, hog := withBacklog(t)
	hog.leave(100 << 20)
	g.expectRefusal()
	g.command("resume", "provider", "carrier")
	l.expectNoTrace()
	hog.shrink()
	g.expectService()
	g.finish()
}

func TestTheLastByteOfTheDiskCostsNothing(t *testing.T) {
	for name, killed := range map[string]bool{"left running": false, "killed meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			g, l, hog := withBacklog(t)
			hog.leave(100 << 20)
			g.expectRefusal()
			g.command("resume", "provider", "carrier")
			stage.Eventually(t, func() error {
				hog.leave(0) // whatever the store gives back
				return g.call("", http.MethodGet, "/readyz", "").is(http.StatusServiceUnavailable, "not answering")
			})
			g.awaitReadiness(http.StatusServiceUnavailable, "nearly full")
			stage.Check(t, g.offer(stage.Account, "").is(http.StatusServiceUnavailable, ""))
			mostRepeats := 0
			if killed {
				g.end(syscall.SIGKILL)
				mostRepeats = 2 * window
			}
			if hog.shrink(); killed {
				g.start()
			}
			l.expectNoLoss(mostRepeats)
			g.expectService()
			g.finish()
		})
	}
}
