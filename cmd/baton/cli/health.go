package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/listener"
)

type health struct {
	Ready  bool   `json:"ready"`
	Reason string `json:"reason,omitempty"`
}

func newHealth() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Ask a running gateway whether it is ready",
		Long: `Ask a running gateway whether it is ready. The exit status is 0 only if it is;
otherwise the reasons are printed. The address comes from --url, or else from the
configuration file.`,
		Example: "  baton health\n  baton health --url http://127.0.0.1:8080 --json",
	}
	path, flags := configFlag(cmd), cmd.Flags()
	base := flags.String("url", "", "the gateway's HTTP or admin listener")
	timeout := flags.Duration("timeout", 3*time.Second, "how long to wait for the answer")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		h := health{Ready: true}
		if err := askReady(ctx, *base, *path); err != nil {
			h = health{Reason: err.Error()}
		}
		return h.print(cmd, *asJSON)
	}
	return cmd
}

func (h health) print(cmd *cobra.Command, asJSON bool) (err error) {
	switch {
	case asJSON:
		err = printJSON(cmd.OutOrStdout(), h)
	case h.Ready:
		cmd.Println("ready")
	default:
		cmd.Println("not ready:", h.Reason)
	}
	if err == nil && !h.Ready {
		return errReported
	}
	return err
}

// askReady returns why the gateway is not ready, or nil.
func askReady(ctx context.Context, base, path string) (err error) {
	r := newRemote(strings.TrimSuffix(strings.TrimRight(base, "/"), "/readyz"))
	if base == "" {
		if r.base, err = configuredURL(path, r.transport); err != nil {
			return unnamed(err)
		}
	}
	answer, err := r.open(ctx, http.MethodGet, "/readyz", nil)
	if err != nil {
		return err
	}
	return answer.Close()
}

// configuredURL overlooks errors elsewhere in the file: the gateway's secrets need not be in this environment.
// It sets the transport up for the listener that it chose.
func configuredURL(path string, transport *http.Transport) (string, error) {
	c, err := config.Load(path)
	problems, read := errors.AsType[config.Problems](err)
	switch {
	case err != nil && !read, problems.Affect("http.listen"), problems.Affect("http.proxy_from"):
		return "", err
	case c.HTTP.Listen != config.Off:
		transport.DialContext = asProxy(listener.Transport{ProxyFrom: c.HTTP.ProxyFrom})
		return reach(c.HTTP.Listen, c.HTTP.TLS, transport)
	case problems.Affect("admin.listen"):
		return "", err
	case c.Admin.Listen != config.Off:
		return reach(c.Admin.Listen, c.Admin.TLS, transport)
	}
	return "", fmt.Errorf("%s turns both HTTP listeners off", path)
}

// reach does not verify the listener's certificate, which seldom names the local address: the probe holds no secret.
func reach(listen config.Listen, files *config.ListenerTLS, transport *http.Transport) (string, error) {
	url := localURL(string(listen))
	if files == nil {
		return url, nil
	}
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		server, err := files.Load()
		if err != nil {
			return nil, err
		}
		return &server.Certificates[0], nil
	}
	return strings.Replace(url, "http:", "https:", 1), nil
}
