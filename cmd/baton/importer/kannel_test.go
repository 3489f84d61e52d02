package importer

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still name another
	m.Run()
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func check(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func write(t fataler, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// imported is a result as the gateway reads it.
type imported struct {
	config.Config
	Result
	router *routing.Router
}

func load(t fataler, dir string, r Result) imported {
	t.Helper()
	c, err := config.Load(write(t, dir, "baton.yaml", r.YAML))
	if err != nil {
		t.Fatalf("%v\n%s", err, r.YAML)
	}
	var rules []routing.Rule
	for _, route := range c.Routes {
		rules = append(rules, route.Rule())
	}
	return imported{c, r, routing.NewRouter(routing.Config{Rules: rules})}
}

func fromText(t *testing.T, text string) imported {
	t.Helper()
	dir := t.TempDir()
	r, err := Kannel(write(t, dir, "kannel.conf", text))
	check(t, err)
	return load(t, dir, r)
}

func (i imported) plan(r messages.Request, to string) routing.Plan {
	plan, _ := i.router.Plan(&routing.Query{Request: &r, Digits: to, Dry: true})
	return plan
}

func (i imported) wantNotes(t *testing.T, notes ...string) {
	t.Helper()
	all := fmt.Sprintln(i.Notes)
	for _, note := range notes {
		if !strings.Contains(all, note) {
			t.Errorf("no %q in %s", note, all)
		}
	}
}

func smsc(id string, more ...string) string {
	return fmt.Sprintf("\ngroup = smsc\nsmsc = smpp\nsmsc-id = %s\nhost = %[1]s.example\nport = 2775\ntransceiver-mode = 1\nsmsc-username = gw\n%s\n", id, strings.Join(more, "\n"))
}

func user(name string, more ...string) string {
	return fmt.Sprintf("\ngroup = sendsms-user\nusername = %s\npassword = secret\n%s\n", name, strings.Join(more, "\n"))
}

// modelLink is Kannel's choice, made for one message at a time.
type modelLink map[string]string

func (l modelLink) standing(label, to string) standing {
	has := func(key string) bool { return l[key] != "" }
	holds := func(key string) bool {
		subject, byID := to, strings.Contains(key, "smsc-id")
		if byID {
			subject = label
		}
		if !has(key) || subject == "" {
			return false
		}
		if strings.HasSuffix(key, "regex") {
			return regexp.MustCompile(l[key]).MatchString(subject)
		}
		return slices.ContainsFunc(strings.Split(l[key], ";"), func(s string) bool { return s == subject || !byID && strings.HasPrefix(subject, s) })
	}
	for _, key := range []string{"prefix", "prefix-regex"} {
		if !holds("allowed-"+key) && (holds("denied-"+key) || has("allowed-"+key) && !has("denied-"+key)) {
			return barred
		}
	}
	switch {
	case has("allowed-smsc-id") && !holds("allowed-smsc-id"), holds("denied-smsc-id"), has("allowed-smsc-id-regex") && !holds("allowed-smsc-id-regex"):
		return barred
	case holds("preferred-smsc-id"), holds("preferred-prefix"):
		return preferred
	}
	return usable
}

func drawLink(t *rapid.T) (l modelLink, lines []string) {
	l = modelLink{}
	labels, numbers := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.StringMatching(`999[12]{0,3}`)
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		"allowed-smsc-id", "denied-smsc-id", "preferred-smsc-id", "allowed-prefix", "denied-prefix", "preferred-prefix",
		"allowed-smsc-id-regex", "allowed-prefix-regex", "denied-prefix-regex",
	}), 0, 4, rapid.ID).Draw(t, "keys") {
		switch {
		case key == "allowed-smsc-id-regex":
			l[key] = "^[bz]"
		case strings.HasSuffix(key, "regex"):
			l[key] = rapid.SampledFrom([]string{"1$", "^9992"}).Draw(t, key)
		case strings.HasSuffix(key, "smsc-id"):
			l[key] = strings.Join(rapid.SliceOfN(labels, 1, 2).Draw(t, key), ";")
		default:
			l[key] = strings.Join(rapid.SliceOfN(numbers, 1, 3).Draw(t, key), ";")
		}
		lines = append(lines, key+" = "+l[key])
	}
	return l, lines
}

func TestRoutesChooseAsKannelDoes(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text, links := user("plain")+user("forced", "forced-smsc = a")+user("default", "default-smsc = b"), map[messages.ProviderName]modelLink{}
		for _, name := range []string{"x", "y", "z"}[:rapid.IntRange(1, 3).Draw(t, "links")] {
			l, lines := drawLink(t)
			text, links[messages.ProviderName(name)] = text+smsc(name, lines...), l
		}
		i := imported{router: routing.NewRouter(routing.Config{})}
		if r, err := Kannel(write(t, dir, "kannel.conf", text)); err == nil {
			i = load(t, dir, r)
		}
		for _, label := range []string{"", "a", "b", "c", "q", "z"} {
			fallback := map[bool]string{true: "b", false: label}[label == ""]
			for account, effective := range map[messages.AccountName]string{"plain": label, "forced": "a", "default": fallback} {
				for _, to := range []string{"998000", "999000", "999101", "999110", "999111", "999112", "999120", "999121", "999122", "999200", "999211", "999212", "999221", "999222"} {
					wantChoice(t, i, links, effective, to, i.plan(messages.Request{Account: account, Label: label}, to).Route.Providers)
				}
			}
		}
	})
}

func wantChoice(t *rapid.T, i imported, links map[messages.ProviderName]modelLink, label, to string, got []messages.ProviderName) {
	for name, l := range links {
		s := l.standing(label, to)
		if slices.Contains(got, name) != (s != barred) || s == preferred && links[got[0]].standing(label, to) != preferred {
			t.Fatalf("%q to %s goes to %v, but %s stands at %d\n%s", label, to, got, name, s, i.YAML)
		}
	}
}

func TestSecretsStayExact(t *testing.T) {
	dir := t.TempDir()
	pieces := rapid.SampledFrom([]string{"${", "$", "}", "HOME", "#", " ", `"`, "'", `\`, ": ", ",", "null", "off", "~", "0", "010", "é", "\t", "\u00a0", "- ", "*", "&", "---"})
	rapid.Check(t, func(t *rapid.T) {
		secret := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "secret"), "")
		line := `password = "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret) + `"`
		r, err := Kannel(write(t, dir, "kannel.conf", smsc("x", "smsc-"+strings.ReplaceAll(line, "\t", "t"))+user("app", line)))
		check(t, err)
		if c := load(t, dir, r); c.Accounts[0].Password != secret || c.Providers[0].SMPP.Password != strings.ReplaceAll(secret, "\t", "t") {
			t.Fatalf("%q became\n%s", secret, r.YAML)
		}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := smsc("north", "throughput = 12.5 # a comment", "allowed-prefix = \"9991;\\\n9992\"") + user("app")
	want := fromText(t, text)
	if p := want.Routes[0].Match.ToPrefix; want.Providers[0].TPS != 12.5 || !slices.Equal(p, []string{"9991", "9992"}) {
		t.Fatal(want.YAML)
	}
	for name, variant := range map[string]string{
		"Windows":  "\ufeff" + strings.ReplaceAll(text[1:], "\n", "\r\n"),
		"UTF-16":   "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
		"Latin-1":  "# caf\xe9\n" + text,
		"capitals": strings.NewReplacer("group = smsc", "Group = SMSC", "= smpp", "= SMPP", "host", "HOST").Replace(text),
		"cramped":  strings.NewReplacer("\n\n", "\n", " = ", "\t=").Replace(text),
	} {
		if got := fromText(t, variant); got.YAML != want.YAML {
			t.Errorf("%s gives\n%s", name, got.YAML)
		}
	}
}

func TestIncludes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "links/a.conf", smsc("a", "our-host = 10.0.0.1"))
	write(t, dir, "links/b", smsc("b"))
	write(t, dir, "links/old/c.conf", smsc("c"))
	write(t, dir, "users.conf", user("app"))
	main := write(t, dir, "kannel.conf", "include = links\ninclude = \"users.conf\"")
	r, err := Kannel(main)
	check(t, err)
	i := load(t, dir, r)
	if route := i.Routes[0]; len(i.Providers) != 2 || len(route.Providers) != 2 || route.Strategy != messages.Weighted {
		t.Error(r.YAML)
	}
	i.wantNotes(t, "a.conf:9: our-host: not carried over")
	write(t, dir, "links/b", "include = kannel.conf")
	if _, err = Kannel(main); err == nil || !strings.Contains(err.Error(), "b:1: "+main+" includes itself") {
		t.Errorf("a cycle gives %v", err)
	}
}

func TestGroupsWithOneIDShareAProvider(t *testing.T) {
	receiver := "\ngroup = smsc\nsmsc = smpp\nsmsc-id = a\nhost = rx.example\nreceive-port = 2776\nsmsc-username = gw\n"
	i := fromText(t, receiver+smsc("a", "throughput = 5", "instances = 2")+smsc("a", "throughput = 5", "host = two.example")+smsc("a", "smsc-password = other")+user("app"))
	p := i.Providers[0]
	if got := fmt.Sprint(p.TPS, p.SMPP.Address, p.SMPP.ReceiveAddress, p.SMPP.Transceivers, p.SMPP.Receivers, i.Routes[0].Weights); got != "15 [a.example:2775 two.example:2775] [rx.example:2776] 3 1 map[a:3 a-2:1]" {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
}

func TestAReplyByARenamedProviderKeepsItsID(t *testing.T) {
	i := fromText(t, smsc("a")+smsc("a", "smsc-password = other")+smsc("b", "denied-smsc-id = a")+user("app"))
	if got := fmt.Sprint(i.plan(messages.Request{Label: "a-2"}, "999123").Route.Providers); got != "[a a-2]" {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
}

func TestLinkSettings(t *testing.T) {
	i := fromText(t, smsc("a", "msg-id-type = 0x01", "alt-charset = ISO-8859-1", "source-addr-ton = 5", "source-addr-npi = 0", "dest-addr-ton = 1", "validityperiod = 90", "wait-ack-expire = 0x02")+
		"\ngroup = smpp-tlv\nname = entity\ntag = 0x1400\ntype = nulterminated\nlength = 20\nconst = 0012\nsmsc-id = a\n"+user("app"))
	p, c := i.Providers[0], i.Providers[0].SMPP
	tlv, err := c.TLVs[0].Octets()
	check(t, err)
	if got := fmt.Sprintln(p.IDFormat, p.InDoubt, c.Charset, c.SourceTON, *c.SourceNPI, c.DestTON, c.TLVs[0].Tag, string(tlv)); got != "hex_decimal give_up latin1 5 0 2 5120 0012\x00\n" || i.Lanes[0].Validity != 90*time.Minute {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
	i.wantNotes(t, "dest-addr-ton: not carried over")
}

func TestAddresses(t *testing.T) {
	i := fromText(t, smsc("a")+user("only", `user-deny-ip = "*.*.*.*"`, `user-allow-ip = "10.1.*.*;10.*.0.1"`)+
		user("but", `user-deny-ip = "10.*.*.*;192.0.2.1*"`, "user-allow-ip = 10.1.2.3")+user("nobody", `user-deny-ip = "*.*.*.*"`))
	for address, want := range map[string]string{"10.1.2.3": "only but ", "10.1.2.4": "only ", "10.2.0.1": "", "11.0.0.0": "but ", "192.0.2.17": "", "192.0.3.1": "but "} {
		got := ""
		for _, a := range i.Accounts {
			if a.AllowFrom == nil || slices.ContainsFunc(a.AllowFrom, func(p netip.Prefix) bool { return p.Contains(netip.MustParseAddr(address)) }) {
				got += string(a.Name) + " "
			}
		}
		if got != want {
			t.Errorf("%s may log in as %q, want %q", address, got, want)
		}
	}
}

func TestListsRestrictOrHold(t *testing.T) {
	i := fromText(t, smsc("a")+user("listed", "black-list = http://lists.example/black")+user("app", `black-list-regex = "^\+9992"`))
	if got := fmt.Sprintln(i.Held, i.Accounts[0].Lane, i.Lanes[0].Writers, i.Lanes[1].Paused); got != "[listed] held [app] true\n" {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
	if app := (messages.Request{Account: "app"}); i.plan(app, "99920000").Route.Providers != nil || i.plan(app, "99910000").Route.Providers == nil {
		t.Error(i.YAML)
	}
	if i = fromText(t, "group = core\nwhite-list-receiver = http://lists.example/white\n"+smsc("a")+user("app")); !i.Lanes[0].Paused {
		t.Error(i.YAML)
	}
	i.wantNotes(t, "kannel.conf:2: white-list-receiver: not carried over: sending is HELD")
}

func TestServices(t *testing.T) {
	service := func(lines ...string) string { return "\ngroup = sms-service\n" + strings.Join(lines, "\n") + "\n" }
	i := fromText(t, smsc("a")+smsc("b")+
		service("keyword = quiz", "aliases = q;play", `get-url = "http://10.0.0.5/quiz?text=%a"`, "max-messages = 0")+
		service("keyword = vip", "accepted-smsc = a", "get-url = https://vip.example/")+
		service("keyword = default", "allowed-receiver-prefix = 55501", "get-url = http://app/sms"))
	quiz, vip, rest := i.Accounts[0], i.Accounts[1], i.Accounts[2]
	if got := fmt.Sprint(quiz.Inbound[0].Keywords, quiz.Inbound[0].Reply, quiz.Inbound[1].Numbers, quiz.Callbacks.Allow, vip.Inbound[0].StreamOnly, rest.Inbound[0].Reply); got != "[quiz q play] false [55501] [10.0.0.5/32] true true" {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
	i.wantNotes(t, "10.0.0.5 is a private host", "app is a private host", "accepted-smsc: not carried over")
}

func TestOpensmppboxLogins(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "logins.txt", "shop pw#1 box1 10.0.0.1;10.1.*.*\r\nbroken line\r\n")
	r, err := Kannel(write(t, dir, "kannel.conf", smsc("a", "allowed-smsc-id = a")+smsc("b", "allowed-smsc-id = b")+"\ngroup = smsbox-route\nsmsbox-id = box1\nshortcode = 55501"),
		write(t, dir, "box.conf", "group = opensmppbox\nopensmppbox-port = 2346\nsmpp-logins = logins.txt\nroute-to-smsc = b"))
	check(t, err)
	i := load(t, dir, r)
	a := i.Accounts[0]
	if got := fmt.Sprintln(i.SMPP.Listen, a.Password, a.AllowFrom, a.Inbound[0].Numbers, i.plan(messages.Request{Account: "shop"}, "999123").Route.Providers); got != ":2346 pw#1 [10.0.0.1/32 10.1.0.0/16] [55501] [b]\n" {
		t.Errorf("%s from\n%s", got, r.YAML)
	}
	i.wantNotes(t, "logins.txt:2: login: not carried over")
}

func TestAFakeLinkTakesNoRealTraffic(t *testing.T) {
	if i := fromText(t, "group = smsc\nsmsc = fake\nport = 10000\n"+smsc("a")+user("app")); len(i.Providers) != 1 || i.Providers[0].SMPP == nil {
		t.Error(i.YAML)
	}
}

func TestWithNoLinkNothingIsSent(t *testing.T) {
	if i := fromText(t, user("app")); i.Providers[0].Simulator == nil || !i.Lanes[0].Paused {
		t.Error(i.YAML)
	}
}

func TestFaultsNameTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"group = smsc # north":                              "kannel.conf:1: must name a group",
		"group = core\nadmin-port":                          "kannel.conf:2: must be key = value",
		smsc("a", "", "allowed-prefix = 9991") + user("a"):  "kannel.conf:10: allowed-prefix: is in no group",
		smsc("a", "throughput = fast") + user("a"):          "kannel.conf:9: throughput: must be a number",
		smsc("a", "smsc-password = caf\xe9") + user("a"):    "kannel.conf:9: smsc-password: is not UTF-8",
		smsc("a", "denied-prefix-regex = (9") + user("app"): "kannel.conf:9: denied-prefix-regex: error parsing",
		"group = smsc\nsmsc = at\n" + user("app"):           "no SMPP carrier",
	} {
		if r, err := Kannel(write(t, t.TempDir(), "kannel.conf", text)); err == nil || !strings.Contains(err.Error(), want) || r.YAML != "" {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
