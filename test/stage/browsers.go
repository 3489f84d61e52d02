//go:build unix

package stage

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Browser is how to start one headless, with an empty profile, and able to reach only 127.0.0.1.
// A driver can take the same path, flags and environment.
type Browser struct {
	Path  string
	Flags []string
	Env   []string // to add
}

// Chromium finds it on PATH.
func Chromium(t testing.TB) Browser {
	t.Helper()
	path, home := Program(t, "apt-get install chromium", "chromium"), Scratch(t)
	flags := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--disable-breakpad", "--password-store=basic", "--user-data-dir=" + home,
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--proxy-server=" + deadEnd(t).String(), "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it refuses to start as root otherwise
	}
	return Browser{path, flags, livingIn(home)}
}

const firefoxPreferences = `
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "%[1]s");
user_pref("network.proxy.http_port", %[2]d);
user_pref("network.proxy.ssl", "%[1]s");
user_pref("network.proxy.ssl_port", %[2]d);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("app.normandy.enabled", false);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("dom.push.connection.enabled", false);
user_pref("extensions.update.enabled", false);
`

// Firefox finds it on PATH.
func Firefox(t testing.TB) Browser {
	t.Helper()
	path, home, proxy := Program(t, "apt-get install firefox-esr", "firefox-esr", "firefox"), Scratch(t), deadEnd(t)
	Check(t, os.WriteFile(filepath.Join(home, "user.js"), fmt.Appendf(nil, firefoxPreferences, proxy.IP, proxy.Port), 0o600))
	return Browser{path, []string{"--headless", "--no-remote", "--profile", home}, append(livingIn(home), "MOZ_CRASHREPORTER_DISABLE=1")}
}

func livingIn(home string) []string {
	return []string{"HOME=" + home, "TMPDIR=" + home, "XDG_CONFIG_HOME=" + home, "XDG_CACHE_HOME=" + home}
}

// deadEnd is a proxy that refuses everything. Browsers use no proxy for loopback.
func deadEnd(t testing.TB) *net.TCPAddr {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().(*net.TCPAddr)
}

// Open shows a page until the test ends. The channel is closed when the browser has gone.
func (b Browser) Open(t testing.TB, url string) <-chan struct{} {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), b.Path, append(b.Flags, url)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), b.Env...), t.Output(), t.Output()
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, Patience
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	Check(t, cmd.Start())
	const niceness = 5 // a starting browser would take every core from the tests of other packages
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, niceness)
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is meant to be killed
		close(gone)
	}()
	t.Cleanup(func() { <-gone })
	return gone
}
