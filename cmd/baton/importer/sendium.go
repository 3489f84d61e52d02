package importer

import (
	"cmp"
	"errors"
	"math"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/smppclient"
)

// fromSendium is the import of one Sendium installation.
type fromSendium struct {
	*draft
	global      *group
	workers     []*group // the kind is the instance's name
	server      *group
	credentials []*group
	tables      map[string][]rule

	targets map[string]messages.ProviderName // by the names that rules use; empty for a worker that is no provider
	clients []client
}

// client is what rules can ask about an account.
type client struct {
	name           messages.AccountName
	owner, product string
	http           bool
}

// Sendium imports the three files of a Sendium's conf directory.
func Sendium(dir string) (Result, error) {
	s := &fromSendium{draft: new(draft), tables: map[string][]rule{}, targets: map[string]messages.ProviderName{}}
	s.global, s.server = s.newGroup("", nil), s.newGroup("", nil)
	err := errors.Join(
		s.readProperties(filepath.Join(dir, "smsg.properties")),
		s.readCredentials(filepath.Join(dir, "credentials.yml")),
		s.readTables(filepath.Join(dir, "routingTable.conf")),
	)
	if err != nil {
		return Result{}, err
	}
	s.HTTP.Listen = config.Listen(hostPort(s.global.text("quarkus.http.host"), s.global.integer("quarkus.http.port", 8080)))
	s.SMPP.Listen = config.Off
	for _, g := range s.workers {
		s.worker(g)
	}
	s.accounts()
	s.routes()
	return s.finish("Sendium", config.Lane{})
}

// enabled reads a switch as Java does: only true is.
func enabled(g *group, key string, otherwise bool) bool {
	if s := g.take(key); s != nil {
		return strings.EqualFold(strings.TrimSpace(s.value), "true")
	}
	return otherwise
}

func (s *fromSendium) worker(g *group) {
	var name messages.ProviderName
	kind := strings.ToLower(strings.TrimSpace(g.text("type")))
	switch {
	case !enabled(g, "enable", false):
		g.abandon("the worker is not enabled")
		return
	case kind == "smppclient":
		name = s.provider(g)
	case kind == "smppserver" && s.server.head == nil:
		if s.server = g; enabled(g, "srv.enabled", true) && g.integer("srv.port", 0) > 0 {
			s.SMPP.Listen = config.Listen(hostPort(cmp.Or(strings.TrimSpace(g.text("srv.host")), "localhost"), g.integer("srv.port", 0)))
		}
		s.SMPP.BindTimeout = g.duration("srv.bindTimeout", time.Millisecond)
	default:
		g.abandon("only smppclient workers and one smppserver are")
	}
	s.targets[g.kind], s.targets[kind+"."+g.kind] = name, name
}

func hosts(g *group, key string) []string {
	return split(strings.ReplaceAll(g.text(key), " ", ""), ',')
}

func (s *fromSendium) provider(g *group) messages.ProviderName {
	c := &config.SMPPClient{
		Address: union([]string{hostPort(cmp.Or(strings.TrimSpace(g.text("host")), "localhost"), g.integer("port", 27777))}, hosts(g, "extra.hosts")),
		Backup:  hosts(g, "backup.hosts"), SystemID: g.text("username"), Password: g.text("password"), SystemType: g.text("systemType"),
		AddressRange: g.text("addressRange"), ServiceType: g.text("service"), Validity: smppclient.Requested,
		Transceivers: g.integer("connections.transceivers", 1), Transmitters: g.integer("connections.transmitters", 0), Receivers: g.integer("connections.receivers", 0),
		ResponseTimeout: g.duration("request.tout", time.Millisecond), EnquireLink: g.duration("enquire.link.interval.millis", time.Millisecond),
	}
	c.SourceTON, c.SourceNPI = numbering(g.integer("src.addr.ton", tonNational), g.integer("src.addr.npi", npiISDN))
	c.DestTON, c.DestNPI = numbering(g.integer("dest.addr.ton", tonNational), g.integer("dest.addr.npi", npiISDN))
	tidyBinds(c)
	s.dialect(g, c)
	p := config.Provider{SMPP: c, TPS: g.number("tps", 0), IDFormat: cmp.Or(idFormats[g.integer("msg.id.type", 0)], config.SameID)}
	p.Name = freeName(g.kind, func(name messages.ProviderName) bool {
		return slices.ContainsFunc(s.Providers, func(old config.Provider) bool { return old.Name == name })
	})
	s.Providers = append(s.Providers, p)
	return p.Name
}

func (s *fromSendium) dialect(g *group, c *config.SMPPClient) {
	if g.integer("interfaceVersion", 0x34) == 0x33 {
		c.Version = config.Version33
	}
	if !enabled(g, "ccat.8bit", true) {
		c.Concat = smpp.ConcatUDH16
	}
	if enabled(g, "ssl", false) {
		c.TLS = &config.CarrierTLS{}
		s.remark(g.keys["ssl"], verified)
	}
	if !enabled(g, "src.addr.autodetect", true) {
		s.drop(g.keys["src.addr.autodetect"], detected)
	}
	if url := g.take("forward.mo.url"); url != nil && url.value != "" {
		s.drop(url, "Baton posts another body; once the receiver reads that, name it as an account's inbound.url")
		s.pointOut(url)
	}
	for _, key := range []string{"pause", "suspend"} {
		if enabled(g, key, false) {
			s.hold(g.keys[key], "take this provider out of the routes, or accept that it sends")
		}
	}
}

// accounts takes the HTTP credentials first, since an SMPP one of the same name only adds its password.
func (s *fromSendium) accounts() {
	for _, kind := range []string{"HTTP", "SMPP"} {
		for _, g := range s.credentials {
			if t := g.keys["type"]; t != nil && strings.EqualFold(t.value, kind) {
				t.taken = true
				s.credential(g, kind == "HTTP")
			}
		}
	}
}

func (s *fromSendium) credential(g *group, http bool) {
	a := config.Account{Name: messages.AccountName(g.text("systemId")), Password: g.text("password"), AllowFrom: s.allowedIPs(g)}
	c := client{name: a.Name, owner: string(a.Name), http: http}
	if !http {
		c.owner, c.product = cmp.Or(g.text("accountId"), c.owner), g.text("product")
	}
	old := s.account(a.Name)
	switch {
	case !s.usable(g.head, &a):
		g.release()
		return
	case old == nil:
		s.Accounts, s.clients = append(s.Accounts, a), append(s.clients, c)
	case http || !slices.Contains(s.clients, client{c.name, c.owner, c.product, true}) || !addBindPassword(old, &a):
		g.abandon("an earlier credential has its systemId, with other rules; give it a name of its own")
		return
	}
	if !http {
		s.limits(s.account(a.Name), c.owner)
	}
}

func (s *fromSendium) limits(a *config.Account, owner string) {
	a.MaxBinds = max(s.server.integer("conf.maxConnectionsPerUser.default", 0), 0)
	if rate := s.server.number("conf.maxRate."+owner, s.server.number("conf.maxRate.default", 0)); rate > 0 {
		count := math.Ceil(rate)
		a.Rate = &config.Rate{Count: int64(count), Per: time.Duration(count / rate * float64(time.Second)).Round(time.Millisecond)}
	}
}

func (s *fromSendium) allowedIPs(g *group) []netip.Prefix {
	listed := strings.Fields(g.text("allowedIps"))
	if len(listed) == 0 {
		return nil
	}
	from := []netip.Prefix{}
	for _, text := range listed {
		if address, err := netip.ParseAddr(text); err == nil {
			from = append(from, netip.PrefixFrom(address, address.BitLen()))
		} else {
			s.remark(g.keys["allowedIps"], "%q is no address, so it is not allowed", text)
		}
	}
	return from
}
