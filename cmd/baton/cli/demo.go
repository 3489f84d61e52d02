package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

const (
	demoPatience = 30 * time.Second
	demoPoll     = 10 * time.Millisecond
)

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a gateway work, with a simulated carrier and nothing to set up",
		Long: `Run a gateway with a simulated carrier, send a message, show its receipt, print
lines to paste, and keep serving until Ctrl-C.

Its data is in a temporary directory, which is removed at the end. Where a port is
busy it takes a free one.`,
		Example: "  baton demo",
	}
	var want app.Addresses
	cmd.Flags().StringVar(&want.HTTP, "http", string(config.DefaultHTTP), "the `address` of the HTTP listener")
	cmd.Flags().StringVar(&want.SMPP, "smpp", string(config.DefaultSMPP), "the `address` of the SMPP listener")
	cmd.Flags().StringVar(&want.Admin, "admin", string(config.DefaultAdmin), "the `address` of the admin listener")
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		dir, err := os.MkdirTemp("", "baton-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		d := demo{credentials: newCredentials("demo"), out: cmd.OutOrStdout()}
		c := d.config(dir, want)
		if d.App, err = app.Start(c, app.Options{Log: newLog(cmd.ErrOrStderr(), c.Log)}); err != nil {
			return err
		}
		return errors.Join(d.run(ctx), d.Shutdown())
	})
	return cmd
}

type demo struct {
	*app.App
	credentials
	out io.Writer
}

func (d *demo) config(dir string, want app.Addresses) config.Config {
	const provider = "simulator"
	return config.Config{
		DataDir: dir,
		HTTP:    config.HTTP{Listen: orFreePort(want.HTTP)},
		SMPP:    config.SMPPServer{Listen: orFreePort(want.SMPP)},
		Admin:   config.Admin{Listen: orFreePort(want.Admin), Token: d.Token},
		Log:     config.Log{Level: "warn", Format: config.LogConsole},

		Callbacks: config.Callbacks{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}},
		Accounts:  []config.Account{{Name: messages.AccountName(d.Account), Password: d.Password, SMPPPassword: d.SMPPPassword}},
		Providers: []config.Provider{{Name: provider, Simulator: &config.Simulator{}}},
		Routes:    []config.Route{{Providers: []messages.ProviderName{provider}}},
	}
}

// orFreePort leaves an address that is wrong for app.Start to explain.
func orFreePort(address string) config.Listen {
	host, _, malformed := net.SplitHostPort(address)
	if l, err := net.Listen("tcp", address); err == nil {
		_ = l.Close()
	} else if malformed == nil {
		address = net.JoinHostPort(host, "0")
	}
	return config.Listen(address)
}

func (d *demo) run(ctx context.Context) error {
	patient, cancel := context.WithTimeout(ctx, demoPatience)
	defer cancel()
	if err := d.show(patient); err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (d *demo) show(ctx context.Context) error {
	if err := d.AwaitReady(ctx); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "\nBaton is running.\n\n  HTTP           %s\n  SMPP           %s\n  admin          %s\n", localURL(d.HTTP), d.SMPP, localURL(d.Admin))
	d.print(d.out)

	var accepted struct {
		ID string `json:"id"`
	}
	answer, err := d.api(ctx, http.MethodPost, "/v1/messages", exampleBody)
	if err == nil {
		err = json.Unmarshal(answer, &accepted)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(d.out, "\nSent:      %s\nAccepted:  %s\n", exampleBody, strings.TrimSpace(string(answer)))
	receipt, err := d.firstEvent(ctx)
	if err != nil {
		return fmt.Errorf("waiting for the receipt: %w", err)
	}
	fmt.Fprintf(d.out, "Receipt:   %s\n", receipt)
	d.suggest(accepted.ID)
	return nil
}

func (d *demo) firstEvent(ctx context.Context) (jsontext.Value, error) {
	for ; ; time.Sleep(demoPoll) {
		var page struct {
			Events []jsontext.Value `json:"events"`
		}
		answer, err := d.api(ctx, http.MethodGet, "/v1/events", "")
		if err == nil {
			err = json.Unmarshal(answer, &page)
		}
		if err != nil {
			return nil, err
		}
		if len(page.Events) > 0 {
			return page.Events[0], nil
		}
	}
}

func (d *demo) api(ctx context.Context, method, path, body string) ([]byte, error) {
	base := strings.Replace(localURL(d.HTTP), "://", "://"+d.Account+":"+d.Password+"@", 1)
	status, answer, err := call(ctx, method, base+path, body)
	if err == nil && status >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: HTTP %d: %s", method, path, status, answer)
	}
	return answer, err
}

func (d *demo) suggest(id string) {
	query := url.Values{"username": {d.Account}, "password": {d.Password}, "from": {"Baton"}, "to": {exampleTo}, "text": {"Hello"}}
	fmt.Fprint(d.out, "\nTry these in another terminal:\n")
	for _, line := range [][2]string{
		{"Send a message", d.curlSend(d.HTTP)},
		{"Send one through Kannel's API", fmt.Sprintf("curl '%s/cgi-bin/sendsms?%s'", localURL(d.HTTP), query.Encode())},
		{"Read the receipts", d.curl(d.HTTP, "/v1/events")},
		{"See the first message's history", d.curl(d.HTTP, "/v1/messages/"+id)},
		{"See the live actors", fmt.Sprintf("curl -H 'Authorization: Bearer %s' '%s/admin/actors'", d.Token, localURL(d.Admin))},
	} {
		fmt.Fprintf(d.out, "\n%s:\n  %s\n", line[0], line[1])
	}
	fmt.Fprint(d.out, "\nCtrl-C stops the demo and removes its data. For a gateway of your own: baton init\n")
}
