package config_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baton/baton/cmd/baton/config"
)

// report gives a file's problems, without its path.
func report(t *testing.T, content string) []string {
	t.Helper()
	path := file(t, content)
	_, err := config.Load(path)
	if _, ok := errors.AsType[config.Problems](err); !ok {
		t.Fatalf("got %v, want problems with:\n%.500s", err, content)
	}
	return strings.Split(strings.ReplaceAll(err.Error(), path+":", ""), "\n")
}

func TestAllErrorsComeInOneRunWithTheirLines(t *testing.T) {
	const content = `# A comment.
stroe: memory
accounts:   # Another.
  - name: app
    pasword: x
  - name: app
providers:
  - name: carrier
    smpp:
      address: smsc.example
      windwo: 5
      response_timeout: 30
routes:
  - providers: [carier]
`
	for _, newline := range []string{"\n", "\r\n"} {
		equal(t, report(t, strings.ReplaceAll(content, "\n", newline)), []string{
			`2: stroe: unknown key; did you mean "store"?`,
			`5: accounts[0].pasword: unknown key; did you mean "password"?`,
			`6: accounts[1].name: "app" is already the name of accounts[0]`,
			`6: accounts[1].password: is required, or else password_hash`,
			`9: providers[0].smpp.system_id: is required`,
			`10: providers[0].smpp.address: must be the carrier's host:port, such as "smsc.example:2775"`,
			`11: providers[0].smpp.windwo: unknown key; did you mean "window"?`,
			`12: providers[0].smpp.response_timeout: must be a duration with its unit, such as 500ms, 30s, 10m, 48h or 7d, from 1ms to 3650d`,
			`14: routes[0].providers[0]: there is no provider named "carier"; did you mean "carrier"?`,
		})
	}
}

func account(fields string) string {
	return "accounts: [{" + fields + "}]\n" + carrier + routes
}

func provider(fields string) string {
	return "providers: [{name: carrier, " + fields + "}]\n" + accounts + routes
}

func link(fields string) string {
	return provider(`smpp: {address: "a:1", system_id: gw, ` + fields + "}")
}

func route(fields string) string { return "routes: [{" + fields + "}]\n" + accounts + carrier }

func TestOneMistakeGivesOneError(t *testing.T) {
	t.Setenv("EMPTY", "")
	for content, want := range map[string]string{
		"- a list":                         "1: must be a mapping",
		minimal + "---\nstore: memory":     "5: a second YAML document",
		minimal + "log:\n\tlevel: info":    "5: not valid YAML: indent with spaces",
		minimal + "admin: {token: ${T}}":   "a ${NAME} needs quotes",
		minimal + "# caf\xe9":              "4: this line is not UTF-8",
		minimal + "store:\u00a0memory":     "4: not valid YAML: the line has a no-break space",
		minimal + accounts:                 "4: accounts: is set twice; first on line 1",
		minimal + "colour: red":            "colour: unknown key; the keys here are store, data_dir,",
		minimal + "Data-Dir: x":            `did you mean "data_dir"`,
		minimal + `"a\nb": x`:              `"a\nb": unknown key`,
		minimal + "store: disk":            "store: must be embedded or memory",
		minimal + "store: [memory]":        "store: must be a single value",
		minimal + "data_dir: ${EMPTY}":     "data_dir: is empty",
		minimal + "data_dir: ${NOT_SET_7}": "data_dir: the environment variable NOT_SET_7 is not set",
		minimal + "data_dir: ${A:-b}":      "neither ${NAME} nor ${file:PATH}",
		minimal + "data_dir: ${file:none}": "none: no such file",
		minimal + "log: &a {<<: *a}":       "log.<<: unknown key",

		minimal + "http: 8080":                                      "http: must be a mapping",
		minimal + "http: {listen: 8080}":                            "http.listen: must be host:port",
		minimal + `http: {listen: "a:65536"}`:                       "http.listen: must be host:port",
		minimal + `smpp: {listen: "127.0.0.1:8080"}`:                "smpp.listen: is the same address as http.listen",
		minimal + `admin: {token: "a b"}`:                           "admin.token: must be printable",
		minimal + "log: {level: loud}":                              "log.level: must be debug or",
		minimal + "limits: {pending: 0}":                            "limits.pending: must be a whole number, from 1",
		minimal + "limits: {pending: 1.5}":                          "limits.pending: must be a whole number",
		minimal + "websocket: {max_frame: 512}":                     "websocket.max_frame: must be from 1KiB",
		minimal + "websocket: {protocols: [xml]}":                   "websocket.protocols[0]: must be json or cbor",
		minimal + "rabbitmq: {exchange: sms}":                       "rabbitmq.url: must be like amqp://",
		minimal + "rabbitmq: {url: 'amqp://broker'}":                "rabbitmq.url: must be like amqp://",
		minimal + "rabbitmq: {url: 'amqp://me:a/b@broker'}":         "rabbitmq.url: must be like amqp://",
		minimal + "rabbitmq: {url: 'amqp://a:b@c', accounts: [ap]}": "rabbitmq.accounts[0]: there is no account",
		minimal + "limits: {memory: 512}":                           "limits.memory: must be a size",
		minimal + "retention: {events: 0}":                          "retention.events: must be above zero",
		minimal + "retention: {events: 999999999d}":                 "retention.events: must be a duration",
		minimal + "retention: {keep_text: maybe}":                   "must be true or false",
		minimal + "shutdown: {delay: -1s}":                          "shutdown.delay: must be a duration",
		minimal + "callbacks: {allow: [localhost]}":                 "callbacks.allow[0]: must be an IP address",

		carrier + routes:                                               "1: accounts: must list at least one",
		carrier + routes + "accounts: {name: a}":                       "accounts: must be a list",
		account("password: p"):                                         "accounts[0].name: is required",
		account(`name: "a ", password: p`):                             "must not start or end with a space",
		account(`name: "a:b", password: p`):                            "must hold no slash, comma, colon",
		account(`name: "a\tb", password: p`):                           "must hold no slash, comma, colon",
		account("password: p, name: " + strings.Repeat("é", 33)):       "must be at most 64 bytes",
		account(`name: a, password: "${EMPTY}"`):                       "accounts[0].password: is empty",
		account("name: a, password_hash: plain"):                       "must be a bcrypt hash",
		account("name: a, password: p, smpp_password: 123456789"):      "smpp_password: must be at most 8 bytes",
		account("name: a, password: p, max_parts: 256"):                "from 1 to 255",
		account("name: a, password: p, callbacks: {secret: whsec_AA}"): "must be whsec_",

		provider("tps: 1"):                   "providers[0].smpp: is required",
		provider("smp: {}"):                  `did you mean "smpp"`,
		provider("simulator: {fast: true}"):  "providers[0].simulator takes none",
		provider("simulator: {}, tps: -1"):   "tps: must be a number, from 0",
		provider("simulator: {}, tps: nan"):  "tps: must be a number",
		provider("simulator: {}, tps: 1e-9"): "at least 0.001",

		provider("simulator: {}, in_doubt: retry"):                       "must be resend or give_up",
		provider(`simulator: {}, smpp: {address: "a:1", system_id: gw}`): "cannot be set together",

		link("window: 0"):                            "window: must be a whole number, from 1 to 10000",
		link("dest_ton: 256"):                        "dest_ton: must be a whole number, from 0 to 6",
		link(`password: "a\0b"`):                     "password: must hold no control character",
		link("on_status: {00000045: retry}"):         "hexadecimal like 0x45",
		link("on_status: {0x0: retry}"):              "must be an error status",
		link("on_status: {0x45: drop}"):              "on_status.0x45: must be throttle, retry",
		link("on_status: {0x45: retry, 69: reject}"): "in two spellings",

		route("strategy: failover"):                            "routes[0].providers: must name at least one",
		route("providers: [carrier, carrier]"):                 `routes[0].providers[1]: names "carrier" twice`,
		route("providers: carrier, strategy: good"):            "strategy: must be failover",
		route("providers: carrier, match: {to_prefix: []}"):    "to_prefix: is empty",
		route("providers: carrier, match: {to_prefix: [44x]}"): "to_prefix[0]: must be 1 to 20 digits",

		accounts + routes + "providers: [{nme: carrier, simulator: {}}]": `did you mean "name"`,
		accounts + routes + "provider: []":                               `did you mean "providers"`,
	} {
		if got := report(t, content); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("for:\n%s\ngot  %q\nwant %q", content, got, want)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	const secret = "hunter22"
	t.Setenv("SECRET", secret)
	contents := []string{
		account("name: a, password: x," + secret),
		account("name: a, password_hash: " + secret),
		account("name: a, password: p, smpp_password: x" + secret),
		account("name: a, password: p, callbacks: {secret: " + secret + "}"),
		minimal + "store: postgres://baton:" + secret + "/%@db/baton",
		minimal + "limits:\n  pending: ${SECRET}",
		minimal + "admin: " + secret,
		provider(`smpp: {system_id: gw, address: "gw:` + secret + `@smsc.example:2775"}`),
	}
	for _, form := range []string{"!%s", "*%s", "&%s", "#%s", "@%s", ">%s", "|%s", `"%s`, `'%s`, "[%s]", "{%s}", "%s: x", "%s${", `"%s\q"`} {
		contents = append(contents, carrier+routes+"accounts:\n  - name: a\n    password: "+fmt.Sprintf(form, secret))
	}
	for _, content := range contents {
		if got := strings.Join(report(t, content), "\n"); strings.Contains(got, secret[:5]) {
			t.Errorf("for:\n%s\ngot %s", content, got)
		}
	}
}

func TestOvergrownFilesAreRefused(t *testing.T) {
	aliases := "routes:\n- &r {match: {to_prefix: [" + strings.Repeat("1,", 1000) + "1]}}\n" + strings.Repeat("- *r\n", 5000)
	for content, want := range map[string]string{
		strings.Repeat("[", 5000):        "nested more than 32 deep",
		strings.Repeat("- ", 5000):       "nested more than 32 deep",
		strings.Repeat("key: x\n", 1001): "more than 1000 keys",
		aliases:                          "values or more",
	} {
		if got := report(t, content); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %.200q, want %q", got, want)
		}
	}
	if _, err := config.Load(file(t, strings.Repeat("#\n", 3<<20))); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("a 6 MiB file gave %v", err)
	}
}

func TestCheckNamesTheKeyOfAConfigMadeInCode(t *testing.T) {
	c := load(t, file(t, minimal))
	c.Accounts[0].Password = ""
	equal(t, fmt.Sprint(c.Check()), "accounts[0].password: is required, or else password_hash")
}

func TestNoSlipOfTheHandCrashesTheReader(t *testing.T) {
	slips := []string{"", "\n", "\n  ", " ", "\t", ": ", "- ", "? ", ",", "[", "]", "{", "}", "&a ", "*a ", "!!str ", "!!map ", "! ", "<<: ", "|", ">", `"`, "'", "#", "${", "---\n", "\x00"}
	random, whole, path := rand.New(rand.NewPCG(1, 2)), fullText(t), file(t, "")
	for range 500 {
		text := whole
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text))
			text = text[:at] + slips[random.IntN(len(slips))] + text[min(at+random.IntN(8), len(text)):]
		}
		_, err := config.Load(write(t, path, text))
		problems, _ := errors.AsType[config.Problems](err)
		for _, p := range problems {
			if p.Line < 1 || p.Line > strings.Count(text, "\n")+2 || strings.Contains(p.String(), "\n") {
				t.Fatalf("got %q for:\n%s", p, text)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(fullText(f))
	f.Add("a: &a {<<: [*a, {b: !!str }], ? c : , d}\n")
	path := file(f, "")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "file:") {
			t.Skip("it would read outside the test's directory")
		}
		c, err := config.Load(write(t, path, content))
		if err == nil && c.Check() != nil {
			t.Errorf("Load passed what Check refuses: %v", c.Check())
		}
	})
}
