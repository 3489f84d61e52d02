package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

// noPassword has the form of a bcrypt hash, and is all zeros, so nobody can log in as a service.
var noPassword = "$2a$10$" + strings.Repeat(".", 53)

// claims are the numbers and keywords that have an owner.
type claims map[inbound.Pattern]bool

// claim fails if an earlier rule takes any of the same messages, since in Kannel the first wins.
func (c claims) claim(in *config.Inbound) bool {
	rule := in.Rule("")
	for _, p := range rule.Patterns() {
		if c[p] || p.Keyword != "" && c[inbound.Pattern{Keyword: p.Keyword}] || c[inbound.Pattern{Number: p.Number, Keyword: boxed}] {
			return false
		}
	}
	for _, p := range rule.Patterns() {
		c[p] = true
	}
	return true
}

// boxed marks a number that goes to an SMPP client, and so to no service. No keyword has a space.
const boxed = " "

func (k *fromKannel) services() {
	taken := claims{}
	for _, g := range k.all("smsbox-route") {
		k.boxRoute(g, taken)
	}
	first := len(k.Accounts)
	for _, g := range k.all("sms-service") {
		k.service(g, taken)
	}
	keywordsFirst(k.Accounts[first:], taken)
}

func (k *fromKannel) boxRoute(g *group, taken claims) {
	owners, in := k.boxes[g.text("smsbox-id")], config.Inbound{Numbers: split(g.text("shortcode"), ';')}
	if len(owners) != 1 || len(in.Numbers) == 0 || !k.coversLinks(g, "smsc-id") || !taken.claim(&in) {
		g.abandon("only a shortcode that goes from every link to one SMPP login is; see an account's inbound")
		return
	}
	rule := in.Rule("")
	for _, p := range rule.Patterns() {
		taken[inbound.Pattern{Number: p.Number, Keyword: boxed}] = true
	}
	a := k.account(owners[0])
	a.Inbound = append(a.Inbound, in)
}

// coversLinks reports whether a list of smsc-ids, if it is set, excludes no link.
func (k *fromKannel) coversLinks(g *group, key string) bool {
	s := g.take(key)
	return s == nil || !slices.ContainsFunc(k.links, func(l *link) bool { return !slices.Contains(split(s.value, ';'), l.id) })
}

var word = regexp.MustCompile(`^[^\s|*+?()\[\]{}\\^$]+$`) // Kannel reads a keyword as a pattern

func (k *fromKannel) service(g *group, taken claims) {
	var in config.Inbound
	keyword := g.text("keyword")
	if keyword != "default" {
		in.Keywords = append([]string{keyword}, split(g.text("aliases"), ';')...)
	}
	if s := g.take("allowed-receiver-prefix"); s != nil && g.keys["denied-receiver-prefix"] == nil {
		if split(s.value, ';') == nil {
			g.abandon("it allows no receiver")
			return
		}
		in.Numbers = split(s.value, ';')
		k.remark(s, "these are now whole numbers, not prefixes")
	}
	switch {
	case slices.ContainsFunc(in.Keywords, func(w string) bool { return !word.MatchString(w) }):
		g.abandon("a keyword must be one plain word; its messages go to the default service")
		return
	case !taken.claim(&in):
		g.abandon("an earlier group takes the same number and keyword")
		return
	}
	a := config.Account{PasswordHash: noPassword, MaxParts: max(maxParts(g), 0)}
	a.Name = freeName(cmp.Or(g.text("name"), "service-"+keyword), func(name messages.AccountName) bool { return k.account(name) != nil })
	if in.GetURL = k.serviceURL(g, &a); in.GetURL == "" {
		in.StreamOnly, a.MaxParts = true, 0
	} else if in.Reply = a.MaxParts > 0; in.Reply {
		k.policies[a.Name] = k.policyOf(g, a.Name, cmp.Or(g.take("faked-sender"), k.smsbox.take("global-sender")))
	}
	a.Inbound = []config.Inbound{in}
	k.Accounts = append(k.Accounts, a)
}

var serviceFilter = regexp.MustCompile(`^(accepted|allowed|denied|white|black)-`)

// serviceURL is empty for a service that Baton cannot call as Kannel did. It keeps its keyword, so that no other gets its messages.
func (k *fromKannel) serviceURL(g *group, a *config.Account) string {
	const kept = "the service's messages are only kept in its account's event stream"
	s := g.take("get-url", "url")
	if s == nil {
		k.pointOut(cmp.Or(g.keys["post-url"], g.keys["post-xml"]))
		k.remark(g.head, "only a get-url is called; "+kept)
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(g.keys)) {
		if serviceFilter.MatchString(key) && key != "allowed-receiver-prefix" && (key != "accepted-smsc" || !k.coversLinks(g, key)) {
			k.drop(g.keys[key], "Baton has no such filter")
			k.drop(s, "it would get what %s keeps from it, so "+kept, key)
			return ""
		}
	}
	host, networks := privateHost(s.value)
	if err := callbackurl.Check(s.value, networks); err != nil {
		k.drop(s, "it %v; "+kept, err)
		return ""
	}
	if a.Callbacks.Allow = networks; networks != nil {
		k.remark(s, "%s is a private host, so it is in the callbacks.allow of %q", host, a.Name)
	} else {
		k.pointOut(s)
	}
	if !g.flag("catch-all", false) && !strings.Contains(s.value, "%r") && !strings.Contains(s.value, "%a") && g.text("keyword") != "default" {
		k.remark(g.keys["keyword"], "takes any number of words after it, as with catch-all = true")
	}
	return s.value
}

// keywordsFirst repeats keywords on the numbers of default services: in Kannel a keyword outranks those, and in Baton it would not.
func keywordsFirst(services []config.Account, taken claims) {
	var numbers []string
	for _, a := range services {
		if in := a.Inbound[0]; in.Keywords == nil {
			numbers = append(numbers, in.Numbers...)
		}
	}
	for i := range services {
		in := services[i].Inbound[0]
		if in.Keywords == nil || in.Numbers != nil {
			continue
		}
		for _, number := range numbers {
			one := (&config.Inbound{Numbers: []string{number}, Keywords: in.Keywords}).Rule("")
			if !slices.ContainsFunc(one.Patterns(), func(p inbound.Pattern) bool { return taken[p] }) {
				in.Numbers = append(in.Numbers, number)
			}
		}
		if in.Numbers != nil {
			services[i].Inbound = append(services[i].Inbound, in)
		}
	}
}
