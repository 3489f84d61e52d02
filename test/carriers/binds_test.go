package carriers_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestCarriersWithNoTransceiver(t *testing.T) {
	foundOut := func(c counters) bool { return c.RefusedBinds > 0 && c.Refused == 0 }
	told := func(c counters) bool { return c.RefusedBinds == 0 && c.Refused == 0 }
	each(t, map[string]story{
		"separate binds":             {carrier: options{SeparateBinds: true}, played: foundOut},
		"separate binds, configured": {carrier: options{SeparateBinds: true}, settings: settings{Link: "transmitters: 2, receivers: 1"}, played: told},
		"3.3":                        {carrier: options{Version33: true, IDs: simulator.HexThenDecimal}, played: foundOut},
		"3.3, asked for SAR":         {carrier: options{Version33: true}, settings: settings{Link: "concat: sar"}, played: foundOut},
		"3.3, configured": {
			carrier: options{Version33: true}, settings: settings{Link: `version: "3.3", transmitters: 1, receivers: 1`}, played: told,
		},
	}, run)
}

func TestEveryWayOfSendingPartsGetsItsReceipt(t *testing.T) {
	rows := map[string]story{}
	for _, how := range []string{"udh", "udh16", "sar", "payload"} {
		rows[how] = story{
			carrier: options{Reports: simulator.LastPart}, settings: settings{Link: "concat: " + how, Provider: "part_receipts: one"},
			played: func(c counters) bool {
				return c.Receipts == storyMessages && (c.Accepted == storyMessages) == (how == "payload")
			},
		}
	}
	each(t, rows, run)
}

// secured is a carrier's TLS under a new certificate, and that certificate's file.
func secured(t *testing.T) (*tls.Config, string) {
	pair, certificate, _ := newPair(t)
	return &tls.Config{Certificates: []tls.Certificate{pair}}, certificate
}

func newPair(t *testing.T) (pair tls.Certificate, certificate, key string) {
	certificate, key = stage.Certificate(t)
	pair, err := tls.LoadX509KeyPair(certificate, key)
	stage.Check(t, err)
	return pair, certificate, key
}

func TestTLS(t *testing.T) {
	open, authority := secured(t)
	client, certificate, key := newPair(t)
	strict := open.Clone()
	strict.ClientAuth, strict.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	strict.ClientCAs.AddCert(client.Leaf)
	each(t, map[string]story{
		"verified": {carrier: options{TLS: open}, settings: settings{Link: fmt.Sprintf("tls: {ca_file: %q}", authority)}},
		"with a client certificate": {
			carrier:  options{TLS: strict},
			settings: settings{Link: fmt.Sprintf("tls: {ca_file: %q, cert_file: %q, key_file: %q}", authority, certificate, key)},
		},
	}, run)
}

func TestACarrierWithAnUnknownCertificateGetsNoLogin(t *testing.T) {
	t.Parallel()
	impostor, _ := secured(t)
	_, authority := secured(t)
	c := stage.StartCarrier(t, options{TLS: impostor})
	g := stage.StartGateway(t, c.Addr(), settings{Link: fmt.Sprintf("tls: {ca_file: %q}", authority)})
	stage.Eventually(t, func() error {
		if log := g.Log(); !strings.Contains(log, "certificate signed by unknown authority") {
			return fmt.Errorf("the log does not say why: %s", log)
		}
		return nil
	})
	if n := c.Counters(); n != (counters{}) {
		t.Errorf("the carrier saw %+v", n)
	}
}
