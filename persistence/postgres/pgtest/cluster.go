//go:build unix

package pgtest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// programs is the folder that holds initdb and pg_ctl, or empty.
var programs = sync.OnceValue(func() string {
	var folders []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		folders = append(folders, filepath.Dir(initdb))
	}
	if out, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		folders = append(folders, strings.TrimSpace(string(out)))
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin")
	slices.Reverse(debian)
	for _, folder := range append(folders, debian...) {
		if _, err := exec.LookPath(filepath.Join(folder, "pg_ctl")); err == nil {
			return folder
		}
	}
	return ""
})

// watch runs beside a server until its input closes, which also happens when the test binary panics or is killed.
const watch = `
	read -r _
	if read -r pid < data/postmaster.pid; then
		kill -CONT "$pid"
		"$1" stop -D data -m immediate
	fi
	rm -rf "$2"`

// cluster is a data directory, and the server that runs on it.
type cluster struct {
	dir      string
	owner    *syscall.Credential // nil for the tests' own user
	password string
	port     int

	watcher  *exec.Cmd
	lifeline io.Closer
}

func newCluster(settings ...string) (c *cluster, err error) {
	c = &cluster{password: rand.Text()}
	if c.owner, err = unprivileged(); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "baton-postgres-"); err != nil {
		return nil, err
	}
	if err = errors.Join(c.own("."), c.startWatcher()); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	if err = c.initialize(settings); err == nil {
		err = c.startOnFreePort()
	}
	if err != nil {
		return nil, errors.Join(err, c.remove())
	}
	return c, nil
}

// unprivileged finds a user for the server, which refuses to run as root.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) own(name string) error {
	if c.owner == nil {
		return nil
	}
	return os.Chown(c.path(name), int(c.owner.Uid), int(c.owner.Gid))
}

func (c *cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = c.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner, Setpgid: true} // so that Ctrl-C spares the watcher
	return cmd
}

func (c *cluster) run(program string, args ...string) error {
	if out, err := c.command(filepath.Join(programs(), program), args...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(c.path("log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, out, log)
	}
	return nil
}

func (c *cluster) startWatcher() (err error) {
	c.watcher = c.command("sh", "-c", watch, "sh", filepath.Join(programs(), "pg_ctl"), c.dir)
	if c.lifeline, err = c.watcher.StdinPipe(); err != nil {
		return err
	}
	return c.watcher.Start()
}

// initialize sets a password, since other users of the machine can reach the port. MD5 makes connecting cheap.
func (c *cluster) initialize(settings []string) error {
	if err := errors.Join(os.WriteFile(c.path("password"), []byte(c.password), 0o600), c.own("password")); err != nil {
		return err
	}
	if err := c.run("initdb", "-D", "data", "-U", "postgres", "--auth=md5", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	settings = append([]string{"listen_addresses='127.0.0.1'", "unix_socket_directories=''"}, settings...)
	return os.WriteFile(c.path("data/postgresql.auto.conf"), []byte(strings.Join(settings, "\n")+"\n"), 0o600)
}

// startOnFreePort tries again when another process takes the port first.
func (c *cluster) startOnFreePort() (err error) {
	for range 3 {
		var probe net.Listener
		if probe, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
		c.port = probe.Addr().(*net.TCPAddr).Port
		probe.Close()
		if err = c.start(); err == nil {
			break
		}
	}
	return err
}

func (c *cluster) start() error {
	return c.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", "-p "+strconv.Itoa(c.port))
}

func (c *cluster) remove() error { return errors.Join(c.lifeline.Close(), c.watcher.Wait()) }

func (c *cluster) url() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", c.password, c.port)
}
