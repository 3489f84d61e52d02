package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"
)

// Listen is a listener's host:port, or Off. Port 0 takes any free port.
type Listen string

// Off turns a listener off.
const Off Listen = "off"

// Where the listeners are unless the file says otherwise.
const (
	DefaultHTTP  Listen = "127.0.0.1:8080"
	DefaultSMPP  Listen = "127.0.0.1:2775"
	DefaultAdmin Listen = "127.0.0.1:8081"
)

// HTTP is the listener of the JSON and Kannel APIs.
type HTTP struct {
	Listen    Listen         `yaml:"listen"`
	TLS       *ListenerTLS   `yaml:"tls"`
	ProxyFrom []netip.Prefix `yaml:"proxy_from"`
}

// SMPPServer is the listener that SMPP clients bind to.
type SMPPServer struct {
	Listen          Listen         `yaml:"listen"`
	TLS             *ListenerTLS   `yaml:"tls"`
	ProxyFrom       []netip.Prefix `yaml:"proxy_from"`
	Window          int            `yaml:"window" max:"10000"`
	BindTimeout     time.Duration  `yaml:"bind_timeout"`
	IdleTimeout     time.Duration  `yaml:"idle_timeout"`
	ResponseTimeout time.Duration  `yaml:"response_timeout"`
}

// Admin is the operator's listener. With no field set it is off.
type Admin struct {
	Listen Listen       `yaml:"listen"`
	Token  string       `yaml:"token"`
	Tokens []AdminToken `yaml:"tokens"`
	TLS    *ListenerTLS `yaml:"tls"`
}

// ListenerTLS names a listener's PEM files.
type ListenerTLS struct {
	CertFile     string `yaml:"cert_file" path:""`
	KeyFile      string `yaml:"key_file" path:""`
	ClientCAFile string `yaml:"client_ca_file" path:""` // if set, every client needs a certificate that it issued
}

// Load reads the files. A listener without TLS gives nil.
func (t *ListenerTLS) Load() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	own, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("cert_file and key_file must be a PEM certificate and its key: %w", err)
	}
	c := &tls.Config{Certificates: []tls.Certificate{own}, MinVersion: tls.VersionTLS12}
	if t.ClientCAFile == "" {
		return c, nil
	}
	authorities, err := os.ReadFile(t.ClientCAFile)
	if err != nil {
		return nil, fmt.Errorf("client_ca_file: %w", err)
	}
	if c.ClientCAs = x509.NewCertPool(); !c.ClientCAs.AppendCertsFromPEM(authorities) {
		return nil, errors.New("client_ca_file holds no PEM certificate")
	}
	c.ClientAuth = tls.RequireAnyClientCert
	c.VerifyConnection = func(s tls.ConnectionState) error { return verifyClient(s.PeerCertificates, own.Leaf, c.ClientCAs) }
	return c, nil
}

// verifyClient also takes the listener's own certificate, which is all that baton health has.
func verifyClient(chain []*x509.Certificate, own *x509.Certificate, roots *x509.CertPool) error {
	if chain[0].Equal(own) {
		return nil
	}
	between := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		between.AddCert(certificate)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: between, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	return err
}

func (k *checker) listenerTLS(key Key, t *ListenerTLS) {
	if t == nil {
		return
	}
	cert, private := key.field("cert_file"), key.field("key_file")
	k.require(t.CertFile != "", cert, "is required")
	k.require(t.KeyFile != "", private, "is required")
	if _, err := t.Load(); err != nil {
		k.require(t.CertFile == "" || t.KeyFile == "", key, err.Error())
	}
}

func (k *checker) listeners(c *Config) {
	taken := map[Listen]Key{}
	check := func(key Key, listen Listen) {
		_, port, ok := splitAddress(string(listen))
		k.require(ok || listen == Off, key, `must be host:port, such as "127.0.0.1:8080" or ":8080" for every address; or off`)
		k.require(taken[listen] == "", key, "is the same address as "+string(taken[listen]), taken[listen])
		if port != 0 {
			taken[listen] = key
		}
	}
	check("http.listen", c.HTTP.Listen)
	check("smpp.listen", c.SMPP.Listen)
	check("admin.listen", c.Admin.Listen)
	k.listenerTLS("http.tls", c.HTTP.TLS)
	k.listenerTLS("smpp.tls", c.SMPP.TLS)
	k.listenerTLS("admin.tls", c.Admin.TLS)
	k.adminTokens(&c.Admin)
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsAny(host, "/@* ") {
		return "", 0, false
	}
	port, err = strconv.ParseUint(digits, 10, 16)
	return host, port, err == nil
}
