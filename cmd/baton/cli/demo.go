package cli

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"text/template"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
)

const (
	demoPatience = 30 * time.Second
	demoPoll     = 10 * time.Millisecond
)

//go:embed demo.yaml.tmpl
var demoSource string

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a gateway and its console at work, with nothing to set up",
		Long: `Run a gateway with three simulated carriers and steady traffic, send a message,
show its receipt, print lines to paste, and keep serving until Ctrl-C. In a
desktop's terminal it opens the console in a browser.

Its data is in a temporary directory, which is removed at the end. Where a port is
busy it takes a free one.`,
		Example: "  baton demo\n  baton demo --no-browser",
	}
	var want app.Addresses
	cmd.Flags().StringVar(&want.HTTP, "http", string(config.DefaultHTTP), "the `address` of the HTTP listener")
	cmd.Flags().StringVar(&want.SMPP, "smpp", string(config.DefaultSMPP), "the `address` of the SMPP listener")
	cmd.Flags().StringVar(&want.Admin, "admin", string(config.DefaultAdmin), "the `address` of the admin listener")
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the console's link")
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		dir, err := os.MkdirTemp("", "baton-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		d := demo{credentials: newCredentials("demo"), path: filepath.Join(dir, "baton.yaml"), out: cmd.OutOrStdout()}
		d.browse = !*noBrowser && onDesktop(d.out)
		if d.scene, err = startScene(); err != nil {
			return err
		}
		defer d.scene.close()
		if err := d.start(want, cmd.ErrOrStderr()); err != nil {
			return err
		}
		return errors.Join(d.run(ctx), d.Shutdown())
	})
	return cmd
}

type demo struct {
	*app.App
	credentials
	scene  *scene
	path   string // of a real file, so that a reload can be tried too
	out    io.Writer
	browse bool
}

func (d *demo) start(want app.Addresses, stderr io.Writer) error {
	if err := d.writeConfig(want); err != nil {
		return err
	}
	load := func() (config.Config, error) { return config.Load(d.path) }
	c, err := load()
	if err != nil {
		return err
	}
	log := newLog(stderr, c.Log)
	log.Warn().Msg("the carriers are SIMULATED: no message reaches a phone, and some fail on purpose")
	// The staged faults would bury the lines to paste in warnings; the console shows them.
	d.App, err = app.Start(c, app.Options{Log: log.Level(zerolog.ErrorLevel), Load: load, Version: thisBuild().Version})
	return err
}

func (d *demo) writeConfig(want app.Addresses) error {
	var source bytes.Buffer
	err := template.Must(template.New("demo").Parse(demoSource)).Execute(&source, struct {
		credentials
		HTTP, SMPP, Admin config.Listen
		Scene             *scene
	}{d.credentials, orFreePort(want.HTTP), orFreePort(want.SMPP), orFreePort(want.Admin), d.scene})
	if err != nil {
		return err
	}
	return os.WriteFile(d.path, source.Bytes(), 0o600)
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
	err := d.show(patient)
	if err == nil {
		if d.browse {
			openBrowser(d.consoleLink())
		}
		err = d.scene.play(ctx, d.Gateway)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// consoleLink has the token in its fragment, which a browser sends to no server.
func (d *demo) consoleLink() string { return localURL(d.Admin) + "/#token=" + d.Token }

// onDesktop says whether somebody is reading the output on this machine's own screen.
func onDesktop(out io.Writer) bool {
	f, isFile := out.(*os.File)
	screen := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != ""
	return isFile && isatty.IsTerminal(f.Fd()) && screen && os.Getenv("SSH_CONNECTION") == ""
}

// openBrowser may fail quietly, since the link is printed too. The browser outlives the demo.
func openBrowser(link string) {
	cmd := exec.Command("xdg-open", link)
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.Command("open", link)
	case "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	}
	if cmd.Start() == nil {
		_ = cmd.Process.Release()
	}
}

func (d *demo) show(ctx context.Context) error {
	if err := d.AwaitReady(ctx); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "\nBaton is running.\n\n  HTTP           %s\n  SMPP           %s\n  admin          %s\n", localURL(d.HTTP), d.SMPP, localURL(d.Admin))
	d.print(d.out)
	fmt.Fprintf(d.out, "  configuration  %s\n", d.path)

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
	fmt.Fprintf(d.out, "\nOpen the console, and search its messages for %s:\n  %s\n", handset(0), d.consoleLink())
	fmt.Fprint(d.out, "\nCtrl-C stops the demo and removes its data. For a gateway of your own: baton init\n")
}
