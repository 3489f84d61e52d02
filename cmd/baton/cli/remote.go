package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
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
	client        http.Client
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
				return nil, fmt.Errorf("%w; name the gateway with --url, or its file with --config", err)
			}
		}
		if token == "" {
			return nil, errors.New("there is no admin token; set $BATON_ADMIN_TOKEN")
		}
		r.authorization = "Bearer " + token
		return r, nil
	}
}

// loadFor overlooks errors elsewhere in the file: the gateway's other secrets need not be in this environment.
func loadFor(path string, key config.Key) (config.Config, error) {
	c, err := config.Load(path)
	if problems, read := errors.AsType[config.Problems](err); read && !problems.Affect(key) {
		err = nil
	}
	return c, err
}

// newRemote goes straight to the gateway, whatever proxy the environment names.
func newRemote(base string) *remote {
	if base != "" && !strings.Contains(base, "://") {
		base = "http://" + base
	}
	return &remote{base: strings.TrimRight(base, "/"), client: http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// at points r at a listener of the configuration. Its certificate seldom names the local address, so it is pinned.
func (r *remote) at(listen config.Listen, files *config.ListenerTLS) error {
	server, err := files.Load()
	if r.base = localURL(string(listen)); server == nil {
		return err
	}
	r.base = strings.Replace(r.base, "http:", "https:", 1)
	r.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{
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

// open returns the body of a successful answer, for the caller to close. A refusal is a *listener.Problem.
func (r *remote) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", r.authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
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
	return nil, problem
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
