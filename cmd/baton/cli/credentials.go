package cli

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/url"
)

// The message of every example. No country has the code 999.
const (
	exampleTo   = "+99900000001"
	exampleBody = `{"from":"Baton","to":"` + exampleTo + `","text":"Hello from Baton"}`
)

// credentials are letters and digits alone, so they need no escaping in YAML, a URL or a shell.
type credentials struct{ Account, Password, SMPPPassword, Token string }

func newCredentials(account string) credentials {
	return credentials{Account: account, Password: rand.Text(), SMPPPassword: rand.Text()[:8], Token: rand.Text()}
}

func (c credentials) print(w io.Writer) {
	fmt.Fprintf(w, "  account        %s\n  password       %s\n  SMPP password  %s\n  admin token    %s\n", c.Account, c.Password, c.SMPPPassword, c.Token)
}

// curl is a command line that calls the JSON API as the account.
func (c credentials) curl(listener, path string) string {
	return fmt.Sprintf("curl -u %s:%s '%s'", c.Account, c.Password, localURL(listener)+path)
}

func (c credentials) curlSend(listener string) string {
	return c.curl(listener, "/v1/messages") + " -H 'Content-Type: application/json' -d '" + exampleBody + "'"
}

// localURL reaches a listener from its own machine.
func localURL(listener string) string {
	host, port, _ := net.SplitHostPort(listener)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = loopback
	}
	return (&url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}).String()
}
