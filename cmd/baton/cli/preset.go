package cli

import (
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/baton/baton/providers/httpclient"
)

var (
	//go:embed presets/twilio.yaml
	twilioFile string
	//go:embed presets/vonage.yaml
	vonageFile string
	//go:embed presets/smpp.yaml
	smppFile string
)

// preset is the providers and routes of a first configuration that sends to a real carrier.
type preset struct {
	file      string
	variables string // what the file reads from the environment, a line each
	inbound   string // where the provider is told the inbound URL
	fragment  string // of that URL
}

var presets = map[string]*preset{
	"smpp": {file: smppFile},
	"twilio": {
		file: twilioFile,
		variables: "  TWILIO_ACCOUNT_SID  the account's SID, from Twilio's console\n" +
			"  TWILIO_AUTH_TOKEN   its auth token\n",
		inbound: "your Twilio number's messaging webhook", fragment: "#rc=3&rp=ct,5xx",
	},
	"vonage": {
		file: vonageFile,
		variables: "  VONAGE_API_KEY      the API key, from Vonage's dashboard\n" +
			"  VONAGE_API_SECRET   its secret\n",
		inbound: "the SMS API's inbound webhook in Vonage's dashboard",
	},
}

func (p *preset) text(secret string) string {
	return strings.Replace(p.file, "WEBHOOK_SECRET", secret, 1)
}

func (p *preset) printSteps(out io.Writer, name, secret string) {
	if p.variables == "" {
		fmt.Fprint(out, "\nPut the carrier's address, system_id and password in the file.\n")
	} else {
		fmt.Fprintf(out, `
Set these in the environment:

%s  BATON_PUBLIC_URL    where the provider reaches the HTTP listener, such as https://sms.example.com

To take replies, give an account an inbound rule, and set %s to:

  $BATON_PUBLIC_URL%s%s/inbound?token=%s%s
`, p.variables, p.inbound, httpclient.Prefix, name, secret, p.fragment)
	}
	fmt.Fprint(out, "\nRun baton check, and baton serve. Then send a message, with a sender that the provider allows you and a real recipient:\n\n")
}
