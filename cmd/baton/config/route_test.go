package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func TestARouteBecomesARule(t *testing.T) {
	c := load(t, file(t, accounts+`
providers: [{name: a, simulator: {}}, {name: b, simulator: {}}]
routes:
  - name: night
    match:
      to_prefix: [00999]
      sender: [ACME, +999 555]
      account: app
      lane: default
      type: gsm
      time: {days: fri-sun, from: 22:00, until: 6:30, zone: Europe/Athens}
      expr: parts < 3
    providers: [a, b]
    strategy: weighted
    weights: {a: 0, b: 1}
    sender: {map: {Acme: "+99955501"}}
    recipient: plus
  - {match: {country: [gr, no]}, providers: a}
`))
	equal(t, c.Routes[1].Match.Country, []messages.Country{"GR", "NO"})
	router := routing.NewRouter(routing.Config{Rules: []routing.Rule{c.Routes[0].Rule()}})
	q := &routing.Query{
		Request: &messages.Request{Account: "app", Lane: "default", From: messages.Address{Value: "acme"}, Content: messages.TextContent("hi")},
		Digits:  "9991234567", Parts: 1, Now: messages.At(time.Date(2027, 1, 4, 4, 29, 0, 0, time.UTC)), // Monday, 06:29 in Athens
	}
	plan, _ := router.Plan(q)
	equal(t, fmt.Sprint(plan.Name, plan.Route.Providers, plan.From, plan.To), "night[b a] +99955501 +9991234567")
	q.Now = q.Now.Add(time.Minute)
	_, verdict := router.Plan(q)
	equal(t, verdict, routing.NoRoute)
}

func TestATariffIsAnAmountAMappingOrARateSheet(t *testing.T) {
	for typed, want := range map[string]config.Tariff{
		`0.04`: {numbering.Default: 40_000},
		`{+9991: 0.01, 009992: 0, gr: 1, Default: 2}`: {"9991": 10_000, "9992": 0, "GR": 1_000_000, numbering.Default: 2_000_000},
		`"${file:rates.csv}"`:                         {"9991": 10_000, "GB": 1_500_000},
	} {
		path := file(t, provider("simulator: {}, costs: "+typed))
		write(t, filepath.Join(filepath.Dir(path), "rates.csv"), "prefix,rate\r\n# January\r\n+9991, 0.01\r\n\"gb\",1.5\r\n")
		equal(t, load(t, path).Providers[0].Costs, want)
	}
}

func TestARateSheetReadsAsSpreadsheetsSaveIt(t *testing.T) {
	for _, sheet := range []string{
		"Prefix;Rate\n9991;0,01\nGB;1,5\n",
		"to\trate\n9991\t0.01\nGB\t1.5\n",
		"Rates for 2027,,\n,,\nprefix,rate,\n+999 1,0.01,\n,,\nGB,1.5,\n",
	} {
		path := file(t, provider(`simulator: {}, costs: "${file:rates.csv}"`))
		write(t, filepath.Join(filepath.Dir(path), "rates.csv"), sheet)
		equal(t, load(t, path).Providers[0].Costs, config.Tariff{"9991": 10_000, "GB": 1_500_000})
	}
}

func TestBadRoutesAndTariffsAreExplained(t *testing.T) {
	match := func(fields string) string { return route("providers: carrier, match: {" + fields + "}") }
	other := func(fields string) string { return route("providers: carrier, " + fields) }
	costs := func(typed string) string { return provider("simulator: {}, costs: " + typed) }
	for _, c := range [][2]string{
		{match("country: uk"), "country[0]: must be a country's two-letter code"},
		{match("account: ap"), `there is no account named "ap"; did you mean "app"?`},
		{match("lane: otp"), `there is no lane named "otp"`},
		{match("type: mms"), "type[0]: must be gsm or"},
		{match("sender: []"), "sender: is empty"},
		{match("time: {}"), "time: needs days"},
		{match("time: {from: '25:00'}"), "from: must be a time of day"},
		{match("time: {days: mo}"), "days[0]: must be a day"},
		{match("time: {days: mon, zone: Mars}"), "zone: must be a time zone"},
		{match("expr: prts > 1"), ":1: routes[0].match.expr: unknown name prts, at character 1"},
		{match("expr: parts"), "expected bool"},
		{other("weights: {carrier: 1}"), "needs strategy: weighted"},
		{other("strategy: weighted, weights: {carrier: 0}"), "more than 0"},
		{other("strategy: weighted, weights: {carrier: x}"), "weights.carrier: must be a whole number"},
		{other("strategy: weighted, weights: {carrier: 1, b: 1}"), "weights.b: is not one of the route's providers"},
		{other("sender: {set: TwelveLetters}"), "set[0]: must be a number"},
		{other("sender: {map: {a: x, A: y}}"), "two spellings"},
		{other("sender: {pattern: '(', replace: x}"), "missing closing )"},
		{other("sender: {pattern: '(a)', replace: $1x}"), `pattern has no group "1x"`},
		{other("sender: {pattern: a}"), "needs replace"},
		{other("recipient: national"), "must be international or"},
		{costs("{uk: 1}"), "costs.uk: must be a prefix"},
		{costs("{999: 1, +999: 2}"), "two spellings"},
		{costs("{999: -1}"), "must not be negative"},
		{costs(`"GR,n/a\n9992,1"`), "line 1 of the rate sheet: the amount"},
		{costs(`"0.04,44\n0.05,30"`), "line 1 of the rate sheet: the destination"},
		{costs(`"prefix,rate\n"`), "has no line with a destination"},
		{costs("'0,04'"), "with a point"},
		{costs(`"9991,1\n9992,0,5"`), "line 2 of the rate sheet"},
	} {
		_, err := config.Load(file(t, c[0]))
		if err == nil || !strings.Contains(err.Error(), c[1]) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngives %v, want only %q", c[0], err, c[1])
		}
	}
}

func BenchmarkLoad100000Prefixes(b *testing.B) {
	each := func(format string, step int) string {
		var s strings.Builder
		for i := 0; i < 100_000; i += step {
			fmt.Fprintf(&s, format, 99900000+i)
		}
		return s.String()
	}
	for name, content := range map[string]string{
		"flow list":  route("providers: carrier, match: {to_prefix: [" + each("%d, ", 1) + "]}"),
		"block list": accounts + carrier + "routes:\n- providers: carrier\n  match:\n    to_prefix:\n" + each("    - '%d'\n", 1),
		"10000 routes": accounts + carrier + "routes:\n" +
			each("- providers: carrier\n  match: {to_prefix: [%[1]d0, %[1]d1, %[1]d2, %[1]d3, %[1]d4, %[1]d5, %[1]d6, %[1]d7, %[1]d8, %[1]d9]}\n", 10),
		"flow costs": provider("simulator: {}, costs: {" + each("%d: 0.01, ", 1) + "}"),
		"rate sheet": provider(`simulator: {}, costs: "${file:rates.csv}"`),
	} {
		b.Run(name, func(b *testing.B) {
			dir := b.TempDir()
			write(b, filepath.Join(dir, "rates.csv"), each("%d,0.01\n", 1))
			write(b, filepath.Join(dir, "baton.yaml"), content)
			for b.Loop() {
				if _, err := config.Load(filepath.Join(dir, "baton.yaml")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
