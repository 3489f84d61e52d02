package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/test/stage"
)

func TestSMSCPlaysWhatItsFlagsSay(t *testing.T) {
	smsc := start(t, "smsc", "--listen", anyPort, "--outage", "0x58", "--outage-for", "300ms", "--error-shape", "generic-nack",
		"--ids", "hex-decimal", "--ids-after", "1000000", "--dialect", "sparse,upper-case", "--dialect", "long-states", "--stray-receipts",
		"--inbound", stage.Long, "--inbound-split", "sar", "--inbound-shuffle", "--inbound-from", "+99900000107")
	g := stage.StartGateway(t, smsc.stderr.listener(t, "smpp"), stage.Settings{Account: "inbound: [{stream_only: true}]"})
	if e := g.Events(1)[0]; e.Text != stage.Long || e.From != "+99900000107" {
		t.Errorf("the inbound message is %+v", e)
	}
	g.Send(stage.Message{From: "Shop", To: "+99900000101", Text: stage.Plain})
	if e := g.Events(2)[1]; e.State != "delivered" {
		t.Errorf("the message ended %+v", e)
	}
	var page struct{ Items []struct{ Raw string } }
	stage.Eventually(t, func() error {
		if g.Inspect("/admin/receipts/unmatched", &page); len(page.Items) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	if raw := page.Items[0].Raw; !regexp.MustCompile(`^ID:stray-10000\d\d STAT:UNDELIVERABLE$`).MatchString(raw) {
		t.Errorf("the stray receipt is %q", raw)
	}
	smsc.stderr.await(t, "the outage is over")
}

func TestSMSCAsksForAClientCertificate(t *testing.T) {
	certificate, key := stage.Certificate(t)
	address := start(t, "smsc", "--listen", anyPort, "--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", certificate).stderr.listener(t, "smpp")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(certificate)))
	bind := func(own ...tls.Certificate) error {
		socket := tls.Client(must(net.Dial("tcp", address)), &tls.Config{ServerName: "127.0.0.1", RootCAs: roots, Certificates: own})
		conn := smpp.NewConn(socket, smpp.Limits{})
		defer conn.Close()
		return conn.Bind(stage.Patient(t), data.BIND_TRANSCEIVER, smpp.Bind{})
	}
	if with, without := bind(must(tls.LoadX509KeyPair(certificate, key))), bind(); with != nil || without == nil {
		t.Errorf("with a certificate: %v; without: %v", with, without)
	}
}

func TestSMSCNamesTheFlagThatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		"--dialect padded,french":          `"french" is not one of text-only, with-tlvs,`,
		"--ids octal":                      `"octal" is not one of hex-decimal,`,
		"--outage busy":                    "must be a number such as 0x0D",
		"--outage-for 1s":                  "needs --outage",
		"--rate -1":                        "cannot be negative",
		"--first-sequence 0x80000000":      "from 1 to 0x7FFFFFFF",
		"--inbound-shuffle":                "need a text in --inbound",
		"--inbound hi --inbound-omit 2":    "no part 2 to omit",
		"--inbound hi --inbound-to nobody": "--inbound-to:",
		"--tls-client-ca ca.pem":           "needs --tls-cert and --tls-key",
	} {
		run("", append([]string{"smsc", "--listen", anyPort}, strings.Fields(line)...)...).want(t, 1, "", want)
	}
}

func TestEverySMSCFlagIsDocumented(t *testing.T) {
	page := string(must(os.ReadFile("../../../docs/commands.md")))
	for _, flag := range regexp.MustCompile(`(?m)^ +(--[a-z0-9-]+)`).FindAllStringSubmatch(run("", "smsc", "--help").stdout, -1) {
		if !regexp.MustCompile("`" + flag[1] + "[` ]").MatchString(page) {
			t.Errorf("docs/commands.md lacks %s", flag[1])
		}
	}
}
