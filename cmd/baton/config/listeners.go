package config

import (
	"net"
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
	Listen Listen `yaml:"listen"`
}

// SMPPServer is the listener that SMPP clients bind to.
type SMPPServer struct {
	Listen          Listen        `yaml:"listen"`
	Window          int           `yaml:"window" max:"10000"`
	BindTimeout     time.Duration `yaml:"bind_timeout"`
	IdleTimeout     time.Duration `yaml:"idle_timeout"`
	ResponseTimeout time.Duration `yaml:"response_timeout"`
}

// Admin is the operator's listener. With neither field set it is off.
type Admin struct {
	Listen Listen `yaml:"listen"`
	Token  string `yaml:"token"`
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
	unsendable := func(r rune) bool { return r <= ' ' || r > '~' }
	k.require(!strings.ContainsFunc(c.Admin.Token, unsendable), "admin.token", "must be printable ASCII with no spaces, since it travels in a header")
}

func splitAddress(address string) (host string, port uint64, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil || strings.ContainsAny(host, "/@* ") {
		return "", 0, false
	}
	port, err = strconv.ParseUint(digits, 10, 16)
	return host, port, err == nil
}
