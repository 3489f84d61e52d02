package importer

import (
	"cmp"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/messages"
)

// fromKannel is the import of one Kannel installation.
type fromKannel struct {
	kannelFiles
	core, smsbox *group
	links        []*link
	policies     map[messages.AccountName]policy
	boxes        map[string][]messages.AccountName // opensmppbox's logins, by their smsbox-id
	spellings    map[string]spelling               // the first of each prefix, by its digits
}

// Kannel imports the files of bearerbox and smsbox, and that of opensmppbox if it has its own.
func Kannel(paths ...string) (Result, error) {
	k := &fromKannel{
		kannelFiles: kannelFiles{draft: new(draft)}, policies: map[messages.AccountName]policy{},
		boxes: map[string][]messages.AccountName{}, spellings: map[string]spelling{},
	}
	for _, path := range paths {
		k.dir = filepath.Dir(path)
		if err := k.parse(path); err != nil {
			return Result{}, err
		}
	}
	for _, g := range k.all("") {
		k.fail(g.head, "is in no group; an empty line ends a group")
	}
	k.core, k.smsbox = k.first("core", "smsbox-port"), k.first("smsbox", "sendsms-port")
	k.listeners()
	k.carriers()
	k.tlvs()
	k.users()
	k.logins()
	k.services()
	k.routes(k.coreLists())
	return k.finish("Kannel", k.defaultLane())
}

func (k *fromKannel) all(kind string) []*group {
	return slices.DeleteFunc(slices.Clone(k.groups), func(g *group) bool { return g.kind != kind })
}

// first prefers a group that has the key, since the file of each box may begin with a core group of its own.
func (k *fromKannel) first(kind, key string) *group {
	groups := append(k.all(kind), k.newGroup(kind, nil))
	return groups[max(0, slices.IndexFunc(groups, func(g *group) bool { return g.keys[key] != nil }))]
}

func (k *fromKannel) listeners() {
	k.SMPP.Listen = config.Off
	if port := k.smsbox.integer("sendsms-port", 0); port > 0 {
		k.HTTP.Listen = config.Listen(hostPort(strings.Trim(k.smsbox.text("sendsms-interface"), "*"), port))
	}
	if k.smsbox.flag("sendsms-port-ssl", false) {
		k.HTTP.TLS = &config.ListenerTLS{CertFile: k.core.text("ssl-server-cert-file"), KeyFile: k.core.text("ssl-server-key-file")}
	}
	if s := k.core.take("status-password"); s != nil {
		if cmp.Or(k.core.keys["admin-deny-ip"], k.core.keys["admin-interface"]) == nil {
			k.Kannel.StatusPassword = s.value
		} else {
			k.drop(s, "kannel.status_password would open the page to all who reach http.listen, which Kannel's admin port was not")
		}
	}
	if s := k.core.take("unified-prefix"); s != nil {
		k.Kannel.UnifiedPrefix = kannel.UnifiedPrefix(s.value)
		k.remark(s, "applies to the recipients of sendsms, and not to SMPP clients or the senders of inbound messages")
	}
}

func hostPort(host string, port int) string { return net.JoinHostPort(host, itoa(port)) }

// coreLists gives the condition that bearerbox puts on every message.
func (k *fromKannel) coreLists() (guard string) {
	for _, g := range k.all("core") {
		guard = and(guard, k.lists(g, "-receiver", recipients), k.lists(g, "-sender", senders), k.lists(g, "", senders))
		for key, s := range g.keys {
			if strings.Contains(key, "-list") {
				k.remark(s, "Kannel also filters inbound messages by it, and Baton does not")
			}
		}
	}
	return guard
}

// party is one end of a message, as a list restricts it.
type party struct {
	subject      subject
	white, black string // what to do about a list that is a URL
}

var (
	recipients = party{recipient, `save the list and name it as countries: ["${file:PATH}"]`, `save the list and name it as block: ["${file:PATH}"]`}
	senders    = party{sender, "list the senders under each account's senders", "exclude the senders in each route's expr"}
)

// lists turns patterns into a condition. A list that is a URL is not fetched, so it holds the accounts, or else all.
func (k *fromKannel) lists(g *group, suffix string, p party, accounts ...messages.AccountName) (guard string) {
	if s := g.take("white-list" + suffix); s != nil {
		k.hold(s, p.white, accounts...)
	}
	if s := g.take("black-list" + suffix); s != nil {
		k.hold(s, p.black, accounts...)
	}
	if pattern := k.pattern(g, "white-list"+suffix+"-regex"); pattern != nil {
		guard = p.subject.matches(pattern.String())
	}
	if pattern := k.pattern(g, "black-list"+suffix+"-regex"); pattern != nil {
		guard = and(guard, not(p.subject.matches(pattern.String())))
	}
	return guard
}

func (k *fromKannel) tlvs() {
	for _, g := range k.all("smpp-tlv") {
		t := config.KannelTLV{Name: g.text("name"), Tag: g.integer("tag", 0), Type: kannel.TLVType(strings.ToLower(g.text("type"))), Length: g.integer("length", 0)}
		only := g.take("smsc-id")
		if g.keys["const"] != nil {
			k.constant(g, t, only)
			continue
		}
		i := slices.IndexFunc(k.Kannel.TLVs, func(old config.KannelTLV) bool { return old.Name == t.Name })
		switch {
		case i >= 0 && k.Kannel.TLVs[i] != t:
			g.abandon("an earlier smpp-tlv has its name, and a name has one meaning for all providers")
			continue
		case i < 0:
			k.Kannel.TLVs = append(k.Kannel.TLVs, t)
		}
		if only != nil {
			k.drop(only, "the TLV goes to whichever provider takes the message")
		}
	}
}

func (k *fromKannel) constant(g *group, t config.KannelTLV, only *setting) {
	c := config.ConstantTLV{Tag: uint16(t.Tag)}
	if t.Type == kannel.Integer {
		c.Int, c.Size = new(int64(g.integer("const", 0))), t.Length
	} else {
		c.Text, c.Terminated = new(g.text("const")), t.Type == kannel.NULTerminated
	}
	for i, l := range k.links {
		if p := k.Providers[i].SMPP; p != nil && (only == nil || slices.Contains(split(only.value, ';'), l.id)) {
			p.TLVs = append(p.TLVs, c)
		}
	}
}
