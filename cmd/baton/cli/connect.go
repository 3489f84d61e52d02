package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/listener"
)

// adminFlags adds the flags that name a gateway's admin listener. The token is never a flag, since others can see those.
func adminFlags(cmd *cobra.Command) (connect func() (*remote, error)) {
	path := configFlag(cmd)
	base := cmd.Flags().String("url", os.Getenv("BATON_ADMIN_URL"), "the admin listener, in place of the file's; also $BATON_ADMIN_URL. The token is $BATON_ADMIN_TOKEN, or the file's")
	return func() (*remote, error) {
		r, token := newRemote(*base), os.Getenv("BATON_ADMIN_TOKEN")
		if *base == "" {
			c, err := loadFor(*path, "admin.listen")
			if err == nil && c.Admin.Listen == config.Off {
				err = fmt.Errorf("%s has no admin listener", *path)
			}
			if err == nil {
				token, err = cmp.Or(token, c.Admin.Token), r.at(c.Admin.Listen, c.Admin.TLS)
			}
			if err != nil {
				return nil, unnamed(err)
			}
		}
		if token == "" {
			return nil, errors.New("there is no admin token; set $BATON_ADMIN_TOKEN")
		}
		r.authorization = "Bearer " + token
		return r, nil
	}
}

// accountFlags adds the flags that name a gateway's HTTP listener and one of its accounts. The password is never a flag.
func accountFlags(cmd *cobra.Command) (connect func() (*remote, error)) {
	path, flags := configFlag(cmd), cmd.Flags()
	base := flags.String("url", os.Getenv("BATON_URL"), "the HTTP listener, in place of the file's; also $BATON_URL")
	account := flags.String("account", os.Getenv("BATON_ACCOUNT"), "the account, unless the file has only one; also $BATON_ACCOUNT. The password is $BATON_PASSWORD, or the file's")
	return func() (*remote, error) {
		r, l := newRemote(*base), login{*account, os.Getenv("BATON_PASSWORD")}
		if *base == "" {
			c, err := r.atHTTP(*path)
			if err != nil {
				return nil, unnamed(err)
			}
			l.complete(c.Accounts)
		}
		switch {
		case l.account == "":
			return nil, errors.New("name the account with --account")
		case l.password == "":
			return nil, fmt.Errorf("there is no password for the account %q; set $BATON_PASSWORD", l.account)
		}
		r.account = l.account
		r.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(l.account+":"+l.password))
		return r, nil
	}
}

type login struct{ account, password string }

// complete takes what was not given from the configuration.
func (l *login) complete(accounts []config.Account) {
	for _, a := range accounts {
		if string(a.Name) == l.account || l.account == "" && len(accounts) == 1 {
			l.account, l.password = string(a.Name), cmp.Or(l.password, a.Password)
		}
	}
}

// atHTTP points r at the HTTP listener of a configuration file.
func (r *remote) atHTTP(path string) (config.Config, error) {
	c, err := loadFor(path, "http.listen", "http.proxy_from")
	if err != nil {
		return c, err
	} else if c.HTTP.Listen == config.Off {
		return c, fmt.Errorf("%s has no HTTP listener", path)
	}
	r.transport.DialContext = asProxy(listener.Transport{ProxyFrom: c.HTTP.ProxyFrom})
	return c, r.at(c.HTTP.Listen, c.HTTP.TLS)
}

func unnamed(err error) error {
	return fmt.Errorf("%w; name the gateway with --url, or its file with --config", err)
}

// loadFor overlooks errors elsewhere in the file: the gateway's other secrets need not be in this environment.
func loadFor(path string, keys ...config.Key) (config.Config, error) {
	c, err := config.Load(path)
	if problems, read := errors.AsType[config.Problems](err); read && !slices.ContainsFunc(keys, problems.Affect) {
		err = nil
	}
	return c, err
}

// at points r at a listener of the configuration. Its certificate seldom names the local address, so it is pinned.
func (r *remote) at(listen config.Listen, files *config.ListenerTLS) error {
	server, err := files.Load()
	if r.base = localURL(string(listen)); server == nil {
		return err
	}
	r.base = strings.Replace(r.base, "http:", "https:", 1)
	r.transport.TLSClientConfig = &tls.Config{
		Certificates: server.Certificates, InsecureSkipVerify: true,
		VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error {
			if !bytes.Equal(chain[0], server.Certificates[0].Certificate[0]) {
				return errors.New("the listener's certificate is not the configured one")
			}
			return nil
		},
	}
	return nil
}

// asProxy dials, and sends the PROXY header that the listener will want if this machine is in its proxy_from.
func asProxy(t listener.Transport) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil && t.ExpectsProxyHeader(conn.LocalAddr()) {
			_, _ = io.WriteString(conn, "PROXY UNKNOWN\r\n") // if it fails, so will the request
		}
		return conn, err
	}
}
