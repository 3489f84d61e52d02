package app_test

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/test/stage"
)

func TestReloadRenewsCertificatesAndChangesNothingOnAnError(t *testing.T) {
	secure := func() *config.ListenerTLS {
		certificate, key := stage.Certificate(t)
		return &config.ListenerTLS{CertFile: certificate, KeyFile: key}
	}
	c, unreadable := simulated(t), error(nil)
	c.HTTP.TLS = secure()
	a := start(t, c, app.Options{Load: func() (config.Config, error) { return c, unreadable }})
	serves := func(files *config.ListenerTLS) bool {
		conn := must(tls.Dial("tcp", a.HTTP, &tls.Config{InsecureSkipVerify: true}))
		defer conn.Close()
		return bytes.Equal(conn.ConnectionState().PeerCertificates[0].Raw, must(files.Load()).Certificates[0].Certificate[0])
	}
	old, provider, routes := c.HTTP.TLS, a.Gateway.Provider("carrier"), c.Routes
	c.HTTP.TLS, c.Accounts = secure(), append(c.Accounts, config.Account{Name: "new", Password: "secret"})

	c.Routes = []config.Route{route("nobody")}
	_, invalid := a.Reload("admin")
	c.Routes, unreadable = routes, errors.New("no such file")
	if _, err := a.Reload("admin"); err == nil || invalid == nil || !serves(old) || a.Gateway.Accounts().Find("new") != nil {
		t.Fatalf("after %v and %v, something has changed", invalid, err)
	}

	c.SMPP.Window, unreadable = 7, nil
	if needRestart := must(a.Reload("admin")); !slices.Equal(needRestart, []string{"smpp"}) {
		t.Errorf("needs a restart for %q", needRestart)
	}
	if !serves(c.HTTP.TLS) || a.Gateway.Accounts().Find("new") == nil || a.Gateway.Provider("carrier") != provider {
		t.Error("the certificate or the account is not new, or the provider is")
	}
}

func TestReloadUnbindsAClientWhosePasswordChanged(t *testing.T) {
	c := simulated(t)
	c.Accounts = append(c.Accounts, config.Account{Name: "other", Password: "secret"})
	a := start(t, c, app.Options{Load: func() (config.Config, error) { return c, nil }})
	bind := func(account string) *smpp.Conn {
		conn := smpp.NewConn(must(net.Dial("tcp", a.SMPP)), smpp.Limits{})
		t.Cleanup(conn.Close)
		stage.Check(t, conn.Bind(patient(t), data.BIND_TRANSMITTER, smpp.Bind{SystemID: account, Password: "secret", Version: data.SMPP_V34}))
		return conn
	}
	revoked, kept := bind("app"), bind("other")
	c.Accounts = []config.Account{{Name: "app", Password: "changed"}, {Name: "other", Password: "secret", MaxParts: 3}}
	must(a.Reload("admin"))
	if got := must(revoked.Read())[0].Command; got != data.UNBIND {
		t.Errorf("got %v", got)
	}
	kept.Request(data.ENQUIRE_LINK, nil)
	if got := must(kept.Read())[0].Command; got != data.ENQUIRE_LINK_RESP {
		t.Errorf("the other bind got %v", got)
	}
}
