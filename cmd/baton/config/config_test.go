package config_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// The three sections that every file needs, a line each.
const (
	accounts = "accounts: [{name: app, password: pw}]\n"
	carrier  = "providers: [{name: carrier, simulator: {}}]\n"
	routes   = "routes: [{providers: [carrier]}]\n"
	minimal  = accounts + carrier + routes
)

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func file(t testing.TB, content string) string {
	return write(t, filepath.Join(t.TempDir(), "baton.yaml"), content)
}

func load(t *testing.T, path string) config.Config {
	t.Helper()
	c, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func networks(list ...string) (prefixes []netip.Prefix) {
	for _, s := range list {
		prefixes = append(prefixes, netip.MustParsePrefix(s))
	}
	return prefixes
}

func full(dir string) config.Config {
	return config.Config{
		Store: config.Memory, DataDir: filepath.Join(dir, "queue"),
		HTTP:      config.HTTP{Listen: "0.0.0.0:80"},
		SMPP:      config.SMPPServer{Listen: "[::1]:2000", Window: 500, BindTimeout: 5 * time.Second, IdleTimeout: 10 * time.Minute, ResponseTimeout: 20 * time.Second},
		Admin:     config.Admin{Listen: "127.0.0.1:81", Token: "0123456789abcdef"},
		Log:       config.Log{Level: "debug", Format: config.LogJSON},
		Shutdown:  config.Shutdown{Delay: 2 * time.Second, Timeout: time.Minute},
		Limits:    config.Limits{Pending: 2_000_000, PendingPerAccount: 1000, Memory: 512 << 20},
		Retention: config.Retention{Messages: 720 * time.Hour, Events: 36 * time.Hour, KeepText: true, Ledger: time.Hour, Billing: time.Hour},
		Callbacks: config.Callbacks{Allow: networks("10.0.0.0/8", "192.168.1.7/32"), Expiry: 6 * time.Hour},
		Receipts:  config.Receipts{Grace: time.Hour},
		Accounts: []config.Account{
			{Name: "shop", Password: "0123", SMPPPassword: "1e3", MaxParts: 4, Callbacks: config.AccountCallbacks{
				Allow: networks("fd00::/8"), Secret: []byte("twenty-four bytes of key"),
			}},
			{Name: "café", PasswordHash: "$2a$04$abcdefghijklmnopqrstuvABCDEFGHIJKLMNOPQRSTUVWXYZ01234"},
		},
		Providers: []config.Provider{
			{Name: "north", TPS: 12.5, Receipts: new(false), InDoubt: config.GiveUp, SMPP: &config.SMPPClient{
				Address: []string{"smsc.example:2775"}, SystemID: "007", Password: "p#w", SystemType: "VMA", Window: 20, Transceivers: 2,
				ResponseTimeout: 10 * time.Second, EnquireLink: 15 * time.Second,
				SourceTON: 3, SourceNPI: new(uint8(0)), DestTON: 2, DestNPI: new(uint8(8)),
				OnStatus: map[uint32]providers.Outcome{0x45: providers.Throttled, 0x0B: providers.Retry, 0x401: providers.Delegate, 8: providers.Reject},
			}},
			{Name: "trial", Simulator: &config.Simulator{}},
		},
		Routes: []config.Route{
			{Match: config.Match{ToPrefix: []string{"030", "+44"}}, Providers: []messages.ProviderName{"north", "trial"}, Strategy: messages.Failover},
			{Providers: []messages.ProviderName{"trial"}},
		},
	}
}

func fullText(t testing.TB) string {
	text, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryKeyIsReadHoweverTheFileWasSaved(t *testing.T) {
	text := fullText(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"plain":            text,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no last newline":  strings.TrimSpace(text),
		"trailing spaces":  strings.ReplaceAll(text, "\n", " \t\n"),
		"document markers": "%YAML 1.2\n---\n" + text + "...\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := file(t, saved)
			equal(t, load(t, path), full(filepath.Dir(path)))
		})
	}
}

func TestDefaults(t *testing.T) {
	path := file(t, minimal)
	c := load(t, path)
	c.Accounts, c.Providers, c.Routes = nil, nil, nil
	equal(t, c, config.Config{
		Store: config.Embedded, DataDir: filepath.Join(filepath.Dir(path), "data"),
		HTTP: config.HTTP{Listen: "127.0.0.1:8080"}, SMPP: config.SMPPServer{Listen: "127.0.0.1:2775"}, Admin: config.Admin{Listen: config.Off},
		Log: config.Log{Level: "info", Format: config.LogAuto}, Shutdown: config.Shutdown{Timeout: 10 * time.Second},
	})

	c = load(t, file(t, minimal+"store: memory\nadmin: {token: t}\ndata_dir: /srv/baton\nhttp: {listen: off}\nsmpp: {listen: false}\ncallbacks:\n"))
	equal(t, c.Limits, config.Limits{Pending: 10_000, PendingPerAccount: 10_000, Memory: 1 << 30})
	equal(t, c.Retention, config.Retention{Messages: time.Hour, Events: time.Hour, Ledger: time.Hour, Billing: time.Hour})
	equal(t, []config.Listen{c.HTTP.Listen, c.SMPP.Listen, c.Admin.Listen}, []config.Listen{config.Off, config.Off, "127.0.0.1:8081"})
	equal(t, c.DataDir, "/srv/baton")
}

func TestTextKeepsItsCharacters(t *testing.T) {
	t.Setenv("TRICKY", "x: [1, ${OTHER}] # 'y\"\nz")
	t.Setenv("EMPTY", "")
	for typed, want := range map[string]string{
		"0123": "0123", "%d": "%d", "+44": "+44", "1.10": "1.10", "0x1F": "0x1F", "1_000": "1_000", "True": "True", "no": "no", ".inf": ".inf",
		"2027-01-01": "2027-01-01", "123456789012345678901234567890": "123456789012345678901234567890",
		"!!str 012": "012", `"null"`: "null", `" a "`: " a ", "a$b$$c$": "a$b$$c$", "|\n      block": "block",
		"${TRICKY}": os.Getenv("TRICKY"), "a${EMPTY}b": "ab", "$${TRICKY}": "${TRICKY}",
		"${file:secret.txt}": "from ${A} file",
	} {
		path := file(t, carrier+routes+"accounts:\n  - name: app\n    password: "+typed)
		write(t, filepath.Join(filepath.Dir(path), "secret.txt"), "\ufefffrom ${A} file\r\n")
		equal(t, load(t, path).Accounts[0].Password, want)
	}
}

func TestValuesAreReadAsPeopleTypeThem(t *testing.T) {
	t.Setenv("WINDOW", "25")
	with := func(line string) config.Config { return load(t, file(t, minimal+line)) }
	for typed, want := range map[string]int{"010": 10, `"7"`: 7, "1_000": 1000, "1e3": 1000, "0x10": 16, "${WINDOW}": 25} {
		equal(t, with("smpp:\n  window: "+typed).SMPP.Window, want)
	}
	for typed, want := range map[string]time.Duration{"0": 0, "1.5d": 36 * time.Hour, "1d 30m": 1470 * time.Minute, "30 s": 30 * time.Second} {
		equal(t, with("shutdown:\n  delay: "+typed).Shutdown.Delay, want)
	}
	for typed, want := range map[string]config.Size{"2GB": 2e9, "1.5 GiB": 3 << 29, "64000000": 64e6} {
		equal(t, with("limits:\n  memory: "+typed).Limits.Memory, want)
	}
	equal(t, with("websocket: {max_frame: 256KiB}").WebSocket.MaxFrame, 256<<10)
	for typed, want := range map[string]string{"10.1.2.3": "10.1.2.3/32", "10.1.2.3/8": "10.0.0.0/8", "::1": "::1/128", "::ffff:10.0.0.1": "10.0.0.1/32"} {
		equal(t, with("callbacks:\n  allow: "+typed).Callbacks.Allow, networks(want))
	}
	equal(t, with("retention: {keep_text: Yes}").Retention.KeepText, true)
}

func TestJSON(t *testing.T) {
	c := load(t, file(t, "{\n\t\"accounts\":[{\"name\":\"app\",\"password\":\"\\ud83d\\ude00\\/\"}],\n"+
		"\t\"providers\":[{\"name\":\"c\",\"simulator\":{}}],\"routes\":[{\"providers\":[\"c\"]}]}"))
	equal(t, c.Accounts[0].Password, "😀/")
}

func TestAnchorsAndMerges(t *testing.T) {
	c := load(t, file(t, accounts+`providers:
  - name: a
    smpp: &link {address: "a.example:1", system_id: gw, window: 5}
  - name: b
    smpp:
      address: b.example:1
      <<: *link
  - {name: c, smpp: *link}
routes: [{providers: a}]
`))
	equal(t, *c.Providers[1].SMPP, config.SMPPClient{Address: []string{"b.example:1"}, SystemID: "gw", Window: 5})
	equal(t, c.Providers[2].SMPP, c.Providers[0].SMPP)
}

func TestSuppliedProvidersNeedNoSettings(t *testing.T) {
	path := file(t, accounts+"providers: [{name: mine, tps: 5}]\nroutes: [{providers: [mine, unlisted]}]")
	if _, err := config.Load(path, "mine", "unlisted"); err != nil {
		t.Error(err)
	}
	if _, err := config.Load(path); err == nil {
		t.Error("the file passed without its providers")
	}
}

func TestWarnings(t *testing.T) {
	c := load(t, file(t, accounts+carrier+"store: memory\nadmin: {token: short}\nroutes: [{providers: carrier}, {providers: carrier}]"))
	got := strings.Join(c.Warnings(), "\n")
	for _, want := range []string{"acknowledged messages are lost", "admin.token is shorter", "SIMULATED", "routes[0] matches every message"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
	equal(t, load(t, file(t, accounts+routes+`providers: [{name: carrier, smpp: {address: "a:1", system_id: gw}}]`)).Warnings(), nil)
}
