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
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/listener"
)

// remote is one listener of a running gateway, and the credentials for it.
type remote struct {
	base          string
	authorization string
	account       string // on the HTTP listener
	key           string // the Idempotency-Key
	transport     *http.Transport
}

func (r *remote) withKey(key string) *remote {
	keyed := *r
	keyed.key = key
	return &keyed
}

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

// newRemote goes straight to the gateway, whatever proxy the environment names.
func newRemote(base string) *remote {
	if base != "" && !strings.Contains(base, "://") {
		base = "http://" + base
	}
	return &remote{base: strings.TrimRight(base, "/"), transport: &http.Transport{DisableKeepAlives: true}}
}

func (r *remote) client() *http.Client { return &http.Client{Transport: r.transport} }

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

// open returns the body of a successful answer, for the caller to close. A refusal is a *listener.Problem.
func (r *remote) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", r.authorization)
	request.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		request.Header.Set("Idempotency-Key", r.key)
	}
	response, err := r.client().Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer; is the gateway running? (%w)", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	problem := new(listener.Problem)
	if json.UnmarshalRead(io.LimitReader(response.Body, maxAnswer), problem) != nil || problem.Detail == "" {
		return nil, fmt.Errorf("the answer (HTTP %d) is not a gateway's; check the address", response.StatusCode)
	}
	return nil, r.advise(problem)
}

// advise adds what to do about a problem whose wording is for the API's clients.
func (r *remote) advise(p *listener.Problem) error {
	switch {
	case p.Code == listener.Unauthorized && r.account != "":
		return fmt.Errorf("the gateway refuses the account %q with this password; check --account and $BATON_PASSWORD, and that --url is the HTTP listener (%w)", r.account, p)
	case p.Code == listener.Unauthorized:
		return fmt.Errorf("the gateway refuses the token; check $BATON_ADMIN_TOKEN (%w)", p)
	case p.Field == "from" && p.Detail == "from: is required":
		return fmt.Errorf("%w; name the sender with --from", p)
	case p.Step != "":
		return fmt.Errorf("%w (%s); baton route explains the decision", p, p.Code)
	}
	return p
}

func ifNotFound(err error, advice string) error {
	if p, ok := errors.AsType[*listener.Problem](err); ok && p.Code == listener.NotFound {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

// ask makes one request, and decodes the answer.
func ask[T any](ctx context.Context, r *remote, method, path string, body []byte) (answer T, _ error) {
	stream, err := r.open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer stream.Close()
	err = json.UnmarshalRead(stream, &answer)
	return answer, err
}
