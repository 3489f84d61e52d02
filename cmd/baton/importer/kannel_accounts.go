package importer

import (
	"cmp"
	"strings"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

// policy is what routing has to know of an account. Accounts with one policy share their routes.
type policy struct {
	forced, fallback string // forced-smsc and default-smsc
	sender           string // faked-sender
	guard            string // what its messages must satisfy
}

func (k *fromKannel) policyOf(g *group, name messages.AccountName, faked *setting) policy {
	p := policy{forced: g.text("forced-smsc"), fallback: g.text("default-smsc")}
	if s := faked; s != nil && s.value != "" {
		if _, err := messages.ParseSender(s.value); err != nil {
			k.hold(s, "give its routes a sender.set that is a valid sender", name)
		} else {
			p.sender = s.value
		}
	}
	return p
}

func maxParts(g *group) int {
	const most = 255
	return min(g.integer("max-messages", 1), most)
}

func (k *fromKannel) users() {
	var shared string
	for _, g := range k.all("smsbox") {
		shared = and(shared, k.lists(g, "", recipients))
	}
	for _, g := range k.all("sendsms-user") {
		a := config.Account{Name: messages.AccountName(g.text("username")), Password: g.text("password"), MaxParts: maxParts(g)}
		k.userAddresses(g, &a)
		switch {
		case k.account(a.Name) != nil:
			g.abandon("an earlier user has its name")
		case a.MaxParts < 1:
			g.abandon("with max-messages = 0 it sends nothing")
		case k.usable(g.head, &a):
			k.user(g, a, shared)
		default:
			g.release()
		}
	}
}

func (k *fromKannel) user(g *group, a config.Account, shared string) {
	p := k.policyOf(g, a.Name, g.take("faked-sender"))
	p.guard = and(shared, k.lists(g, "", recipients, a.Name))
	if s := cmp.Or(g.take("default-sender"), k.smsbox.take("global-sender")); s != nil && s.value != "" {
		if _, err := messages.ParseSender(s.value); err != nil {
			k.drop(s, "a sender %v", err)
		} else {
			a.DefaultSender = s.value
		}
	}
	a.DefaultSender = cmp.Or(p.sender, a.DefaultSender)
	if !g.flag("concatenation", false) && a.MaxParts > 1 {
		k.remark(g.keys["max-messages"], "the parts get a header that joins them, as with concatenation = true")
	}
	for _, key := range []string{"allowed-prefix", "denied-prefix", "allowed-prefix-regex", "denied-prefix-regex"} {
		if s := g.take(key); s != nil {
			k.drop(s, "Kannel ignores it on a sendsms-user; to enforce it, see the account's countries and block")
		}
	}
	k.pointOut(g.keys["dlr-url"])
	k.Accounts, k.policies[a.Name] = append(k.Accounts, a), p
}

func (k *fromKannel) userAddresses(g *group, a *config.Account) {
	allowed, denied := g.text("user-allow-ip"), g.text("user-deny-ip")
	if denied != "" {
		a.AllowFrom = k.allowFrom(g.keys["user-deny-ip"], allowed, denied)
	} else if allowed != "" && allowed != everyAddress {
		k.drop(g.keys["user-allow-ip"], "without user-deny-ip Kannel lets every address in; to enforce it, see the account's allow_from")
	}
}

// logins imports opensmppbox's clients.
func (k *fromKannel) logins() {
	box := k.first("opensmppbox", "smpp-logins")
	file := box.take("smpp-logins")
	if file == nil {
		return
	}
	const defaultPort = 2345
	k.SMPP.Listen = config.Listen(hostPort("", box.integer("opensmppbox-port", defaultPort)))
	path := k.locate(file.value)
	text, err := k.read(path)
	if err != nil {
		k.fail(file, err.Error())
	}
	if !box.flag("use-systemid-as-smsboxid", false) {
		k.remark(file, "Baton does not check a client's system_type")
	}
	var names []messages.AccountName
	for i, line := range strings.Split(text, "\n") {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			names = append(names, k.login(box, &setting{file: path, line: i + 1, key: "login"}, words)...)
		}
	}
	for _, g := range k.all("smsc-route") {
		if len(names) > 0 {
			k.hold(g.head, "write it as a route that matches the account or the sender", names...)
		}
	}
}

// login reads a line of system-id, password, system-type and addresses.
func (k *fromKannel) login(box *group, at *setting, words []string) []messages.AccountName {
	if len(words) != 4 {
		k.drop(at, "a line must have a system-id, a password, a system-type and the allowed addresses")
		return nil
	}
	a := config.Account{Name: messages.AccountName(words[0]), Password: words[1], AllowFrom: k.allowFrom(at, words[3], everyAddress)}
	p, boxID := policy{forced: box.text("route-to-smsc")}, words[2]
	switch old := k.account(a.Name); {
	case !k.usable(at, &a):
		return nil
	case old == nil:
		k.Accounts, k.policies[a.Name] = append(k.Accounts, a), p
	case k.policies[a.Name] != p || !addBindPassword(old, &a):
		k.drop(at, "an earlier user has its name, with other rules; give it a name of its own")
		return nil
	}
	if box.flag("use-systemid-as-smsboxid", false) {
		boxID = words[0]
	}
	k.boxes[boxID] = append(k.boxes[boxID], a.Name)
	return []messages.AccountName{a.Name}
}
