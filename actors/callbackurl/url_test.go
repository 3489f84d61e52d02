package callbackurl

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	allow := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}
	for want, urls := range map[string][]string{
		"": {
			"https://app.example/dlr?status=%d&to=%p", "HTTP://app.example:8080", "http://10.1.2.3/", "http://[::ffff:10.1.2.3]/",
			"http://user:p%40ss@app.example/", "http://203.0.113.9?x=%d", "http://[64:ff9b::cb00:7109]/",
		},
		"callbacks.allow": {
			"http://127.0.0.1/", "http://10.2.0.1/", "http://192.168.0.1:80/", "http://169.254.0.1/", "http://0.0.0.0/", "http://100.64.0.1/",
			"http://[::1]/", "http://[::]/", "http://[::ffff:127.0.0.1]/", "http://[fd00::1]/", "http://[fe80::1%25eth0]/",
			"http://[64:ff9b::7f00:1]/", "http://app.example@127.0.0.1/", "http://224.0.0.1/",
		},
		"absolute": {"", "/dlr", "app.example/dlr", "ftp://app.example/", "http://", "http://%p.example/", "http://app.example/\r\nX: y", "http://app.example:x/"},
	} {
		for _, raw := range urls {
			if err := Check(raw, allow); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", raw, err, want)
			}
		}
	}
}

func TestOriginHoldsNoPasswordOrPath(t *testing.T) {
	for raw, want := range map[string]string{
		"https://User:secret@App.Example:8443/a@b?c": "https://app.example:8443",
		"http://app.example?to=a@b":                  "http://app.example",
	} {
		if got := Origin(raw); got != want {
			t.Errorf("%q: got %q", raw, got)
		}
	}
}

// What is dialled is the Origin, so it must name the host that Check looked at.
func FuzzOrigin(f *testing.F) {
	f.Add("http://a@b@App.example:80/%d?x@y")
	f.Fuzz(func(t *testing.T, raw string) {
		if Check(raw, nil) != nil {
			return
		}
		authority, _ := Split(raw)
		checked, _ := url.Parse(authority)
		if dialled, err := url.Parse(Origin(raw)); err != nil || dialled.User != nil || dialled.Port() != checked.Port() || Check(Origin(raw), nil) != nil {
			t.Fatalf("%q is dialled as %v, %v", raw, dialled, err)
		}
	})
}
