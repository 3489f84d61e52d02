package cli

import (
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
)

const loopback = "127.0.0.1"

//go:embed starter.yaml.tmpl
var starterTemplate string

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a short configuration file with fresh secrets",
		Long: `Write a short, commented configuration file with fresh secrets, readable by its
owner alone. As written it sends to baton smsc, or with --provider to an SMPP
carrier, Twilio or Vonage. An existing file is never replaced.`,
		Example: `  baton init
  baton init --simulator
  baton init --provider twilio
  baton init --config /etc/baton/baton.yaml --host 0.0.0.0`,
	}
	path := configFlag(cmd)
	host := cmd.Flags().String("host", loopback, "the `address` that the listeners bind to; 0.0.0.0 is all")
	simulated := cmd.Flags().Bool("simulator", false, "send to a carrier simulated inside the gateway")
	provider := cmd.Flags().String("provider", "", "the `kind` of provider to send to: smpp, twilio or vonage")
	cmd.MarkFlagsMutuallyExclusive("simulator", "provider")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s := newStarter(*host, *simulated)
		if s.preset = presets[*provider]; s.preset != nil {
			s.Provider, s.webhookSecret = *provider, rand.Text()
		} else if *provider != "" {
			return fmt.Errorf("--provider must be smpp, twilio or vonage, not %q", *provider)
		}
		return s.write(*path, cmd.OutOrStdout())
	}
	return cmd
}

// starter is a first configuration: one account, one provider, and secrets that nobody has seen.
type starter struct {
	credentials
	app.Addresses
	CallbackSecret    string
	Provider, Carrier string
	Simulated         bool
	host              string
	preset            *preset
	webhookSecret     string
}

func newStarter(host string, simulated bool) starter {
	on := func(usual config.Listen) string {
		_, port, _ := net.SplitHostPort(string(usual))
		return net.JoinHostPort(host, port)
	}
	s := starter{
		credentials:    newCredentials("app"),
		Addresses:      app.Addresses{HTTP: on(config.DefaultHTTP), SMPP: on(config.DefaultSMPP), Admin: on(config.DefaultAdmin)},
		CallbackSecret: "whsec_" + base64.StdEncoding.EncodeToString(randomBytes(32)),
		Provider:       "carrier", Carrier: defaultSMSC, Simulated: simulated, host: host,
	}
	if simulated {
		s.Provider = "simulator"
	}
	return s
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // it never fails
	return b
}

// render puts a preset in the place of the starter's own providers and routes, which come last.
func (s starter) render(w io.Writer) error {
	source, rest := starterTemplate, ""
	if s.preset != nil {
		source, _, _ = strings.Cut(source, "providers:\n")
		rest = s.preset.text(s.webhookSecret)
	}
	if err := template.Must(template.New("starter").Parse(source)).Execute(w, s); err != nil {
		return err
	}
	_, err := io.WriteString(w, rest)
	return err
}

// write makes the file, and then tells its secrets. If the file exists the error is fs.ErrExist.
func (s starter) write(path string, out io.Writer) error {
	if _, err := netip.ParseAddr(s.host); err != nil {
		return fmt.Errorf("the listeners' host must be an IP address, such as %s or 0.0.0.0, not %q", loopback, s.host)
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; edit it, or name a new one with --config", err)
	} else if err != nil {
		return err
	}
	if err = errors.Join(s.render(f), f.Sync(), f.Close(), writeSchemaBeside(path)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Fprintf(out, "Wrote %s. These credentials are kept there, and are not printed again.\n\n", path)
	s.print(out)
	switch {
	case s.preset != nil:
		s.preset.printSteps(out, s.Provider, s.webhookSecret)
	case s.Simulated:
		fmt.Fprint(out, "\nThe carrier is SIMULATED: no message reaches a phone until the file names a real one.\nWith the gateway running, send a message:\n\n")
	default:
		fmt.Fprint(out, "\nRun baton smsc and baton serve, each in a terminal of its own. Then send a message:\n\n")
	}
	fmt.Fprintf(out, "  %s\n\n", s.curlSend(s.HTTP))
	return nil
}
