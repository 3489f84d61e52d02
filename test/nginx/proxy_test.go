//go:build unix

// Package nginx_test puts a whole gateway behind a real nginx, configured by the file that the docs give.
package nginx_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// mainFile stands for Debian's /etc/nginx/nginx.conf, whose logs take whatever a site does not log itself.
const mainFile = `daemon off;
pid nginx.pid;
error_log main.error.log;
events {}
http {
    access_log main.access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    %s
    include baton.conf;
}
`

// setup is how a test departs from the defaults.
type setup struct {
	baton   string // top-level YAML
	http    string // directives for the main file
	without string // text to cut out of the documented file, to break it
}

// proxy is nginx, with a gateway behind it.
type proxy struct {
	t       *testing.T
	gateway *stage.Gateway
	url     string
	client  *http.Client
	prefix  string
}

func start(t *testing.T, s setup) *proxy {
	program := stage.Program(t, "apt-get install nginx", "nginx", "/usr/sbin/nginx")
	carrier, socket := stage.StartCarrier(t, simulator.Options{}), stage.Listen(t)
	defer socket.Close()
	p := &proxy{t: t, url: "https://" + socket.Addr().String(), prefix: stage.Scratch(t)}
	p.gateway = stage.StartGateway(t, carrier.Addr(), stage.Settings{More: s.baton})

	site := read(t, "../../docs/nginx.conf")
	if s.without != "" {
		site = replace(t, site, s.without, "")
	}
	site = replace(t, site, "listen 443", "listen "+socket.Addr().String())
	site = replace(t, site, "127.0.0.1:8080", p.gateway.HTTP)
	site = replace(t, site, "/etc/baton", p.prefix)
	site = replace(t, site, "/var/log/nginx", p.prefix)
	p.write("baton.conf", site)
	p.write("nginx.conf", fmt.Sprintf(mainFile, s.http))
	p.certify()
	p.run(program, socket.(*net.TCPListener))
	return p
}

func (p *proxy) certify() {
	certificate, key := stage.Certificate(p.t)
	p.write("cert.pem", read(p.t, certificate))
	p.write("key.pem", read(p.t, key))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(read(p.t, certificate)))
	p.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

// run hands nginx its socket as an older nginx would in an upgrade, so that the port is never free for another to take.
func (p *proxy) run(program string, socket *net.TCPListener) {
	file, err := socket.File()
	stage.Check(p.t, err)
	defer file.Close()
	cmd := exec.CommandContext(p.t.Context(), program, "-p", p.prefix, "-c", "nginx.conf", "-e", "stderr")
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"NGINX=3;"}, []*os.File{file}, p.t.Output()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stage.Patience // it ends its worker
	if os.Geteuid() == 0 {
		const nobody = 65534
		stage.Check(p.t, os.Chown(p.prefix, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	stage.Check(p.t, cmd.Start())
	p.t.Cleanup(func() {
		if err := cmd.Wait(); p.t.Failed() { // the end of the test has stopped it
			p.t.Logf("nginx: %v\n%s", err, p.logs())
		}
	})
}

// logs is all that nginx has written to any of them.
func (p *proxy) logs() (all string) {
	paths, err := filepath.Glob(filepath.Join(p.prefix, "*.log"))
	stage.Check(p.t, err)
	for _, path := range paths {
		all += read(p.t, path)
	}
	return all
}

func (p *proxy) write(name, content string) {
	path := filepath.Join(p.prefix, name)
	stage.Check(p.t, os.WriteFile(path, []byte(content), 0o600))
	stage.Check(p.t, os.Chmod(path, 0o644)) // whatever the umask; the directory keeps others out
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	stage.Check(t, err)
	return string(content)
}

func replace(t *testing.T, site, old, with string) string {
	t.Helper()
	if !strings.Contains(site, old) {
		t.Fatalf("docs/nginx.conf has no %q", old)
	}
	return strings.ReplaceAll(site, old, with)
}
