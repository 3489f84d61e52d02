package stage

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/providers/simulator"
)

// Texts of each kind. A long one makes three parts, which all differ.
var (
	Plain       = "Your code is 4821"
	Unicode     = "Κωδικός 4821, 验证码 🙂"
	Long        = strings.Repeat("one, ", 30) + strings.Repeat("two, ", 30) + "and three"
	LongUnicode = strings.Repeat("ένα, ", 13) + "🙂" + strings.Repeat("δύο, ", 14) + "και τρία"
)

// Carrier is a simulator that runs until its test ends.
type Carrier struct {
	*simulator.Carrier
	t testing.TB
}

// StartCarrier listens on a free port.
func StartCarrier(t testing.TB, o simulator.Options) Carrier {
	c := simulator.Start(Listen(t), o)
	t.Cleanup(c.Close)
	return Carrier{c, t}
}

// Until waits for the counters, and returns them.
func (c Carrier) Until(done func(simulator.Counters) bool) simulator.Counters {
	c.t.Helper()
	if err := c.Await(Patient(c.t), done); err != nil {
		c.t.Fatalf("the carrier is still at %+v", c.Counters())
	}
	return c.Counters()
}

// Settled waits until all that the carrier has to say has been said and acknowledged.
func (c Carrier) Settled() simulator.Counters {
	c.t.Helper()
	return c.Until(func(n simulator.Counters) bool { return n.Backlog == 0 })
}

// Certificate writes a self-signed certificate for 127.0.0.1, good for a server or a client, and its key.
func Certificate(t testing.TB) (certificateFile, keyFile string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	Check(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	Check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	Check(t, err)
	return WriteFile(t, "certificate.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		WriteFile(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}
