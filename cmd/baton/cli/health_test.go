package cli_test

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/pires/go-proxyproto"

	"github.com/baton/baton/messages/smpp"
)

// identity is a self-signed certificate for 127.0.0.1.
type identity struct{ cert, key string }

func newIdentity(t *testing.T) identity {
	key, dir := ed25519.NewKeyFromSeed(must(io.ReadAll(io.LimitReader(rand.Reader, ed25519.SeedSize)))), t.TempDir()
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	save := func(kind string, der []byte) string {
		return write(t, filepath.Join(dir, kind), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return identity{
		save("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		save("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
	}
}

func (i identity) pair() *tls.Certificate { return new(must(tls.LoadX509KeyPair(i.cert, i.key))) }

// calling is the TLS of a client that trusts only the server.
func (i identity) calling(server identity) *tls.Config {
	c := &tls.Config{ServerName: "127.0.0.1", RootCAs: x509.NewCertPool()}
	c.RootCAs.AddCert(server.pair().Leaf)
	c.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return i.pair(), nil }
	return c
}

// through connects as a proxy would for a client at an address. Version 0 sends no header.
func through(t *testing.T, address string, version byte, client string) net.Conn {
	conn := must(net.Dial("tcp", address))
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	if version != 0 {
		must(proxyproto.HeaderProxyFromAddrs(version, &net.TCPAddr{IP: net.ParseIP(client), Port: 4000}, conn.RemoteAddr()).WriteTo(conn))
	}
	return conn
}

// eventsStatus is zero if there is no answer.
func eventsStatus(conn net.Conn) int {
	request := must(http.NewRequest(http.MethodGet, "http://gateway/v1/events", nil))
	request.SetBasicAuth("app", "secret")
	_ = request.Write(conn)
	response, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func binds(t *testing.T, socket net.Conn) bool {
	conn := smpp.NewConn(socket, smpp.Limits{})
	defer conn.Close()
	return conn.Bind(t.Context(), data.BIND_TRANSMITTER, smpp.Bind{SystemID: "app", Password: "secret", Version: data.SMPP_V34}) == nil
}

// fenced is a configuration whose account logs in only from 192.0.2.0/24.
func fenced(t *testing.T, listeners string) string {
	return write(t, configPath(t), listeners+`
store: memory
accounts: [{name: app, password: secret, allow_from: 192.0.2.0/24}]
providers: [{name: carrier, simulator: {}}]
routes: [{providers: [carrier]}]
`)
}

func TestListenersTakeTLSBehindAProxy(t *testing.T) {
	own, client, stranger := newIdentity(t), newIdentity(t), newIdentity(t)
	files := "tls: {cert_file: " + own.cert + ", key_file: " + own.key + ", client_ca_file: " + client.cert + "}"
	door := func(key, address, more string) string {
		return key + `: {listen: "` + address + `", ` + files + more + "}\n"
	}
	const proxied = ", proxy_from: 127.0.0.1"
	log := start(t, "serve", "--config", fenced(t, door("http", anyPort, proxied)+door("smpp", anyPort, proxied)+door("admin", anyPort, ""))).stderr
	web, link, admin := log.listener(t, "http"), log.listener(t, "smpp"), log.listener(t, "admin")

	through(t, web, 0, "") // a proxy that says nothing holds up nobody
	through(t, link, 0, "")
	for _, c := range []struct {
		version byte
		from    string
		as      identity
		status  int
	}{
		{1, "192.0.2.7", client, http.StatusOK},
		{2, "192.0.2.7", client, http.StatusOK},
		{2, "198.51.100.7", client, http.StatusUnauthorized},
		{2, "192.0.2.7", stranger, 0},
		{0, "", client, 0},
	} {
		dial := func(address string) net.Conn {
			return tls.Client(through(t, address, c.version, c.from), c.as.calling(own))
		}
		if status, bound := eventsStatus(dial(web)), binds(t, dial(link)); status != c.status || bound != (c.status == http.StatusOK) {
			t.Errorf("%+v: HTTP %d, bound %v", c, status, bound)
		}
	}
	for _, listeners := range []string{door("http", web, proxied), "http: {listen: off}\n" + door("admin", admin, "")} {
		path, r := fenced(t, listeners), result{}
		for deadline := time.Now().Add(patience); r.stdout != "ready\n" && time.Now().Before(deadline); {
			r = run("", "health", "--config", path)
		}
		r.want(t, 0, "ready\n", "")
	}
}

func TestOnlyListedProxiesNameAClient(t *testing.T) {
	const door = `: {listen: "127.0.0.1:0", proxy_from: 203.0.113.1}` + "\n"
	log := start(t, "serve", "--config", fenced(t, "http"+door+"smpp"+door)).stderr
	status := eventsStatus(through(t, log.listener(t, "http"), 1, "192.0.2.7"))
	if bound := binds(t, through(t, log.listener(t, "smpp"), 1, "192.0.2.7")); bound || status == http.StatusOK {
		t.Errorf("HTTP %d, bound %v", status, bound)
	}
}

func TestAnUnfinishedHandshakeIsClosed(t *testing.T) {
	own := newIdentity(t)
	path := fenced(t, "http: {listen: off}\n"+`smpp: {listen: "127.0.0.1:0", bind_timeout: 50ms, tls: {cert_file: `+own.cert+", key_file: "+own.key+"}}")
	conn := through(t, start(t, "serve", "--config", path).stderr.listener(t, "smpp"), 0, "")
	must(conn.Write([]byte{0x16}))
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection stayed open")
	}
}

func TestCheckReadsTheCertificates(t *testing.T) {
	a, b := newIdentity(t), newIdentity(t)
	for files, want := range map[string]string{
		"cert_file: " + a.cert:                                                         "smpp.tls.key_file: is required",
		"cert_file: " + a.cert + ", key_file: " + b.key:                                "does not match",
		"cert_file: " + a.cert + ", key_file: " + a.key + ", client_ca_file: " + a.key: "client_ca_file holds no PEM certificate",
	} {
		if r := run("", "check", "--config", fenced(t, "smpp: {tls: {"+files+"}}")); r.status == 0 || !strings.Contains(r.stdout+r.stderr, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}
