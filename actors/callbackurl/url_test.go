package callbackurl

import (
	"net/netip"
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
		for _, url := range urls {
			if err := Check(url, allow); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", url, err, want)
			}
		}
	}
}

func TestOriginHoldsNoPasswordOrPath(t *testing.T) {
	for url, want := range map[string]string{
		"https://User:secret@App.Example:8443/a@b?c": "https://app.example:8443",
		"http://app.example?to=a@b":                  "http://app.example",
	} {
		if got := Origin(url); got != want {
			t.Errorf("%q: got %q", url, got)
		}
	}
}
