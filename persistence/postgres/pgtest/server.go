//go:build unix

package pgtest

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Server is a PostgreSQL that belongs to one test. Its methods must be called on the test's goroutine.
type Server struct {
	t       testing.TB
	cluster *cluster
	frozen  []int
}

// NewServer starts a server with PostgreSQL's defaults and any further settings, such as "fsync=off".
// It is stopped and removed when the test ends.
func NewServer(t testing.TB, settings ...string) *Server {
	t.Helper()
	needPrograms(t, "this test stops its own server, so install it (on Debian: apt-get install postgresql)")
	c, err := newCluster(settings...)
	check(t, err)
	s := &Server{t: t, cluster: c}
	t.Cleanup(func() {
		s.Thaw()
		check(t, c.remove())
	})
	return s
}

// URL is the address of the server's database, which starts empty. It stays the same after a restart.
func (s *Server) URL() string { return s.cluster.url() }

// Stop ends the server as a crash would: what it has not written is lost.
func (s *Server) Stop() {
	s.t.Helper()
	s.Thaw()
	check(s.t, s.cluster.run("pg_ctl", "stop", "-D", "data", "-m", "immediate"))
}

// Start returns when a stopped server has recovered and takes connections.
func (s *Server) Start() {
	s.t.Helper()
	check(s.t, s.cluster.start())
}

// Freeze suspends the server's processes: connections stay open, and nothing is answered.
func (s *Server) Freeze() {
	s.t.Helper()
	postmaster := s.postmaster()
	s.suspend(postmaster) // first, so that it starts no more
	for _, child := range children(postmaster) {
		s.suspend(child.pid)
	}
}

func (s *Server) suspend(pid int) {
	if syscall.Kill(pid, syscall.SIGSTOP) == nil {
		s.frozen = append(s.frozen, pid)
	}
}

// Thaw undoes Freeze.
func (s *Server) Thaw() {
	for _, pid := range s.frozen {
		_ = syscall.Kill(pid, syscall.SIGCONT) // it may have been on its way out
	}
	s.frozen = nil
}

// CPU is the processor time that the server has used since it started, to within 10 ms for each process.
func (s *Server) CPU() time.Duration {
	s.t.Helper()
	postmaster := s.postmaster()
	used := readProcess(postmaster).cpu
	for _, child := range children(postmaster) {
		used += child.cpu
	}
	return used
}

func (s *Server) postmaster() int {
	s.t.Helper()
	if runtime.GOOS != "linux" {
		skip(s.t, "Finding the server's processes needs Linux's /proc")
	}
	file, err := os.ReadFile(s.cluster.path("data/postmaster.pid"))
	check(s.t, err)
	line, _, _ := strings.Cut(string(file), "\n")
	pid, err := strconv.Atoi(line)
	check(s.t, err)
	return pid
}

type process struct {
	pid, parent int
	cpu         time.Duration // with that of the children that it has waited for
}

// children looks through all processes, because each of the server's leads a group of its own.
func children(parent int) (found []process) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if p := readProcess(pid); p.parent == parent {
			found = append(found, p)
		}
	}
	return found
}

// readProcess follows proc_pid_stat(5). A process that has gone is zero.
func readProcess(pid int) process {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 15 {
		return process{}
	}
	p := process{pid: pid}
	p.parent, _ = strconv.Atoi(fields[1])
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		p.cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	return p
}
