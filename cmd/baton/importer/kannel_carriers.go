package importer

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/smppclient"
)

const (
	tonNational = 2 // SMPP 3.4 section 5.2.5
	npiISDN     = 1
)

// link is one smsc group, or several that make one provider.
type link struct {
	config.Provider
	id       string
	rules    linkRules
	senders  int      // binds that transmit, which is its share of the load
	validity *setting // validityperiod
	period   time.Duration
}

func itoa(n int) string { return strconv.Itoa(n) }

// carriers leaves out what is not SMPP. The routes are then Kannel's with those links down.
func (k *fromKannel) carriers() {
	groups := k.all("smsc")
	kind := func(g *group) string { return strings.ToLower(g.text("smsc")) }
	onlyFakes := !slices.ContainsFunc(groups, func(g *group) bool { return kind(g) != "fake" })
	for _, g := range groups {
		switch {
		case g.flag("dead-start", false) || g.integer("instances", 1) < 1:
			g.abandon("Kannel does not start this link, so no route uses it")
		case onlyFakes:
			k.remark(g.take("smsc"), "becomes the simulator, which reports every message delivered and delivers none")
			k.addLink(g, &link{Provider: config.Provider{Simulator: &config.Simulator{}}, senders: 1})
		case kind(g) == "smpp":
			k.addLink(g, k.smppLink(g))
		default:
			g.abandon("only SMPP links are; its messages take another link that may carry them, or are refused")
		}
	}
	if users := slices.Concat(k.all("sendsms-user"), k.all("sms-service")); len(groups) == 0 && len(users) > 0 {
		k.links = []*link{{Provider: config.Provider{Name: "stand-in", Simulator: &config.Simulator{}}, senders: 1}}
		k.hold(&setting{file: users[0].head.file, key: "group = smsc"}, "put a carrier in the place of the simulator, since there is no such group")
	}
	for _, l := range k.links {
		if c := l.SMPP; c != nil {
			tidyBinds(c)
		}
		k.Providers = append(k.Providers, l.Provider)
	}
}

func tidyBinds(c *config.SMPPClient) {
	if len(c.Address) == 0 {
		c.Address = c.ReceiveAddress
	}
	if slices.Equal(c.Address, c.ReceiveAddress) {
		c.ReceiveAddress = nil
	}
	if c.Transceivers == 1 && c.Transmitters+c.Receivers == 0 {
		c.Transceivers = 0
	}
}

func (k *fromKannel) addLink(g *group, l *link) {
	l.id, l.rules = g.text("smsc-id"), k.linkRules(g)
	for _, old := range k.links {
		if l.id != "" && old.id == l.id && old.absorb(l) {
			return
		}
	}
	l.Name = freeName(cmp.Or(strings.TrimSpace(l.id), "smsc"), func(name messages.ProviderName) bool {
		return slices.ContainsFunc(k.links, func(old *link) bool { return old.Name == name })
	})
	if l.id != "" && string(l.Name) != l.id {
		k.remark(g.keys["smsc-id"], "becomes the provider %q, whose receipts must come over its own binds", l.Name)
	}
	k.links = append(k.links, l)
}

// absorb joins the binds of a group that differs in nothing else, so that a receipt may come by any of them.
func (l *link) absorb(o *link) bool {
	if l.SMPP == nil || o.SMPP == nil || login(l.SMPP) != login(o.SMPP) {
		return false
	}
	if l.senders > 0 && o.senders > 0 && !reflect.DeepEqual(l.manner(), o.manner()) {
		return false
	}
	a, b := *l.SMPP, *o.SMPP
	name, tps, senders := l.Name, l.TPS+o.TPS, l.senders+o.senders
	if l.senders == 0 {
		*l = *o
	}
	l.Name, l.TPS, l.senders = name, tps, senders
	c := l.SMPP
	c.Address, c.ReceiveAddress = union(a.Address, b.Address), union(a.ReceiveAddress, b.ReceiveAddress)
	c.Transceivers, c.Transmitters, c.Receivers = a.Transceivers+b.Transceivers, a.Transmitters+b.Transmitters, a.Receivers+b.Receivers
	return true
}

func login(c *config.SMPPClient) [4]string {
	return [4]string{c.SystemID, c.Password, c.SystemType, strconv.FormatBool(c.TLS != nil)}
}

// manner is a link without its name and its binds.
func (l link) manner() link {
	c := *l.SMPP
	c.Address, c.ReceiveAddress, c.Transceivers, c.Transmitters, c.Receivers = nil, nil, 0, 0, 0
	l.SMPP, l.Name, l.TPS, l.senders, l.validity = &c, "", l.TPS/float64(l.senders), 0, nil
	return l
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

var idFormats = map[int]config.IDFormat{1: config.HexDecimalID, 2: config.DecimalHexID}

func (k *fromKannel) smppLink(g *group) *link {
	c := &config.SMPPClient{
		SystemID: g.text("smsc-username", "system-id"), Password: g.text("smsc-password"), SystemType: g.text("system-type"),
		AddressRange: g.text("address-range"), ServiceType: g.text("service-type"), Window: max(g.integer("max-pending-submits", 0), 0),
		EnquireLink: g.duration("enquire-link-interval", time.Second), ResponseTimeout: g.duration("wait-ack", time.Second),
		Validity: smppclient.Requested,
	}
	l := &link{Provider: config.Provider{SMPP: c, IDFormat: cmp.Or(idFormats[g.integer("msg-id-type", 0)], config.SameID)}}
	l.senders = k.binds(g, c)
	l.TPS = max(g.number("throughput", 0), 0) * float64(l.senders)
	const keepWaiting = 2
	if g.integer("wait-ack-expire", 0) == keepWaiting {
		l.InDoubt = config.GiveUp
	}
	l.validity, l.period = g.keys["validityperiod"], g.duration("validityperiod", time.Minute)
	if l.period > 0 {
		c.Validity = smppclient.Absolute
	}
	c.SourceTON, c.SourceNPI = kannelNumbering(g, "source-addr-")
	c.DestTON, c.DestNPI = kannelNumbering(g, "dest-addr-")
	k.dialect(g, c)
	return l
}

func (k *fromKannel) binds(g *group, c *config.SMPPClient) (senders int) {
	host, port, n := g.text("host"), g.integer("port", 0), g.integer("instances", 1)
	if port > 0 {
		c.Address, senders = []string{hostPort(host, port)}, n
	}
	if g.flag("transceiver-mode", false) && port > 0 {
		c.Transceivers = n
		return senders
	}
	c.Transmitters = senders
	if port := g.integer("receive-port", 0); port > 0 {
		c.ReceiveAddress, c.Receivers = []string{hostPort(host, port)}, n
	}
	if host == "" || c.Transmitters+c.Receivers == 0 {
		k.fail(g.head, "needs a host, and a port or a receive-port")
	}
	return senders
}

// kannelNumbering is national and ISDN, unless both halves are set.
func kannelNumbering(g *group, prefix string) (uint8, *uint8) {
	ton, npi := g.integer(prefix+"ton", -1), g.integer(prefix+"npi", -1)
	if ton >= 0 && npi >= 0 {
		return numbering(ton, npi)
	}
	if half := g.take(prefix+"ton", prefix+"npi"); half != nil && max(ton, npi) >= 0 {
		g.d.drop(half, "Kannel ignores it unless both TON and NPI are set")
	}
	return numbering(tonNational, npiISDN)
}

func numbering(ton, npi int) (uint8, *uint8) {
	if npi == npiISDN {
		return uint8(ton), nil
	}
	return uint8(ton), new(uint8(npi))
}

var charsets = map[string]string{"gsm": "", "latin1": "latin1", "iso88591": "latin1", "ascii": "ascii", "usascii": "ascii"}

func (k *fromKannel) dialect(g *group, c *config.SMPPClient) {
	if s := g.take("alt-charset"); s != nil {
		var known bool
		if c.Charset, known = charsets[strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(s.value))]; !known {
			k.drop(s, "text goes as GSM; smpp.charset may also be latin1 or ascii")
		}
	}
	switch version := g.integer("interface-version", 34); version {
	case 33, 0x33:
		c.Version = config.Version33
	case 34, 0x34:
	default:
		k.drop(g.keys["interface-version"], "Baton binds as SMPP 3.4")
	}
	if g.flag("use-ssl", false) {
		pair := g.text("ssl-client-certkey-file")
		c.TLS = &config.CarrierTLS{CertFile: pair, KeyFile: pair}
		k.remark(g.keys["use-ssl"], verified)
	}
	if !g.flag("source-addr-autodetect", true) {
		k.drop(g.keys["source-addr-autodetect"], detected)
	}
	const storeAndForward = 3
	if g.integer("esm-class", storeAndForward) != storeAndForward {
		k.drop(g.keys["esm-class"], "sendsms always asks for store and forward")
	}
}

const (
	verified = "Baton verifies the carrier's certificate; name a private authority in smpp.tls.ca_file"
	detected = "a name always goes as TON 5, and a number with a plus as TON 1"
)

// defaultLane carries validityperiod over if all links agree, since a message's validity is fixed before its provider is.
func (k *fromKannel) defaultLane() config.Lane {
	sending := slices.DeleteFunc(slices.Clone(k.links), func(l *link) bool { return l.senders == 0 })
	if len(sending) > 0 && !slices.ContainsFunc(sending, func(l *link) bool { return l.period != sending[0].period }) {
		return config.Lane{Validity: sending[0].period}
	}
	for _, l := range sending {
		if l.period > 0 {
			k.drop(l.validity, "the links differ in it; the default is 48 hours, or a lane's validity")
		}
	}
	return config.Lane{}
}
