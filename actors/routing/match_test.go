package routing_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

var noon = messages.At(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)) // a Friday

func query(digits string) *routing.Query {
	r := &messages.Request{
		Account: "app", Lane: messages.DefaultLane, Content: messages.TextContent("Your code is 4821"),
		From: messages.Address{Value: "Shop"}, To: messages.Address{Value: digits, Bare: true},
	}
	return &routing.Query{Request: r, Digits: digits, Parts: 1, Now: noon}
}

func router(rules ...routing.Rule) *routing.Router {
	return routing.NewRouter(routing.Config{Rules: rules})
}

func matches(rule routing.Rule, q *routing.Query) bool {
	_, verdict := router(rule).Plan(q)
	return verdict == routing.Routed
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func some[T any](t *rapid.T, values ...T) []T {
	if rapid.IntRange(0, 2).Draw(t, "set") > 0 {
		return nil
	}
	return rapid.SliceOfN(rapid.SampledFrom(values), 1, 2).Draw(t, "values")
}

func one[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "value") }

func among[T comparable](list []T, v T) bool { return len(list) == 0 || slices.Contains(list, v) }

func TestTheIndexFindsWhatAScanWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) routing.Rule {
			return routing.Rule{
				ToPrefix:  rapid.SliceOfN(rapid.StringMatching(`[09]{1,4}`), 0, 3).Draw(t, "prefixes"),
				Countries: some[messages.Country](t, "GR", "GB"), Accounts: some[messages.AccountName](t, "a", "b"),
				Lanes: some[messages.LaneName](t, "otp", "bulk"), Types: some(t, messages.GSM, messages.Unicode),
				Labels: some(t, "x", "y"), Senders: some(t, "SHOP", "+555"),
			}
		}), 0, 30).Draw(t, "rules")
		r := router(rules...)
		for range 20 {
			q := query(rapid.StringMatching(`[09]{0,5}A?`).Draw(t, "to"))
			q.Country, q.Account = one[messages.Country](t, "", "GR", "GB"), one[messages.AccountName](t, "a", "b")
			q.Lane, q.Label = one[messages.LaneName](t, "otp", "bulk"), one(t, "", "x", "y")
			q.From.Value, q.Content = one(t, "Shop", "555", ""), messages.TextContent(one(t, "a", "я"))
			want := slices.IndexFunc(rules, func(r routing.Rule) bool {
				prefixed := func(p string) bool { return strings.HasPrefix(q.Digits, p) }
				sent := func(s string) bool { return strings.EqualFold(strings.TrimPrefix(s, "+"), q.From.Value) }
				return slices.ContainsFunc(routing.OrAny(r.ToPrefix), prefixed) && (r.Senders == nil || slices.ContainsFunc(r.Senders, sent)) &&
					among(r.Countries, q.Country) && among(r.Accounts, q.Account) && among(r.Lanes, q.Lane) &&
					among(r.Types, q.Content.Type()) && among(r.Labels, q.Label)
			})
			if plan, verdict := r.Plan(q); (verdict == routing.NoRoute) != (want < 0) || want >= 0 && plan.Rule != want {
				t.Fatalf("%s by rule %d, want rule %d", verdict, plan.Rule, want)
			}
		}
	})
}

func TestAWindowPastMidnightBelongsToTheDayItOpens(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	night := routing.Rule{Time: &routing.Window{Days: 1 << time.Friday, From: 22 * 60, Until: 6 * 60, Zone: zone}}
	day := routing.Rule{Time: &routing.Window{From: 9 * 60, Until: 17 * 60, Zone: zone}}
	saturday := routing.Rule{Time: &routing.Window{Days: 1 << time.Saturday, Zone: zone}}
	for hour := range 72 { // from Friday's midnight
		q := query("9991")
		q.Now = messages.At(time.Date(2027, 1, 1, hour, 0, 0, 0, zone))
		if hour%2 == 1 {
			q.Now, q.SendAt = 1, q.Now
		}
		equal(t, []any{hour, matches(night, q), matches(day, q), matches(saturday, q)},
			[]any{hour, hour >= 22 && hour < 30, hour%24 >= 9 && hour%24 < 17, hour/24 == 1})
	}
}

func compile(t testing.TB, source string) *routing.Expression {
	t.Helper()
	e, err := routing.Compile(source)
	if err != nil {
		t.Fatal(source, err)
	}
	return e
}

func TestExpressions(t *testing.T) {
	for source, want := range map[string]bool{
		`to startsWith "999" && parts == 1 && type == "gsm"`:  true,
		`lower(sender) in ["shop"] and text matches "\\d{4}"`: true,
		`account != "app" or priority > 0`:                    false,
		`int(sender) > 0 or parts == 1`:                       false, // fails as it runs
		`len(1..int(to)) > 0`:                                 false, // over the budget
	} {
		equal(t, []any{source, matches(routing.Rule{Expr: compile(t, source)}, query("9991234567"))}, []any{source, want})
	}
	for _, source := range []string{
		`to`, `to > 1`, `nobody`, `to ==`, `to matches "("`, `let a = to + to; a == ""`, `all(1..9, # > 0)`,
		`repeat(to, 9) == ""`, `::repeat(to, 9) == ""`, `now().Year() > 0`, strings.Repeat("parts + ", 1000) + "1 > 0",
	} {
		if _, err := routing.Compile(source); err == nil || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s gives %v", source, err)
		}
	}
}

func TestPiecesLookAlikeToAnExpression(t *testing.T) {
	q := query("9991")
	q.Content.Piece = messages.Piece{Index: 2, Of: 3}
	equal(t, matches(routing.Rule{Expr: compile(t, `text == "" && parts == 3`)}, q), true)
}

func TestSendersAreRewritten(t *testing.T) {
	r := router(routing.Rule{Sender: routing.SenderRewrite{
		Map:     map[string]messages.Address{"SHOP": {Value: "Store"}},
		Pattern: regexp.MustCompile(`^0(.+)`), Replace: "+999$1",
		Set: []messages.Address{{Value: "1"}, {Value: "2"}},
	}})
	sender := func(from, to string) string {
		q := query(to)
		q.From.Value = from
		plan, _ := r.Plan(q)
		return plan.From.String()
	}
	equal(t, sender("Shop", "9991"), "Store")
	equal(t, sender("0555", "9991"), "+999555")
	uses := map[string]int{}
	for i := range 100 {
		to := strconv.Itoa(9990000 + 2*i)
		uses[sender("Other", to)]++
		equal(t, sender("0 is no number", to), sender("Other", to))
	}
	equal(t, uses["1"] > 30 && uses["2"] > 30, true)
}

func TestRecipientsAreSpeltForTheCarrier(t *testing.T) {
	for format, want := range map[routing.RecipientFormat]messages.Address{
		"":                      {Value: "9991234567", Bare: true},
		routing.AsInternational: {Value: "9991234567", TON: 1, NPI: 1},
		routing.WithPlus:        {Value: "+9991234567", TON: 1, NPI: 1},
		routing.WithZeros:       {Value: "009991234567", Bare: true},
	} {
		r := router(routing.Rule{Recipient: format})
		full, _ := r.Plan(query("9991234567"))
		short, _ := r.Plan(query("55501"))
		equal(t, []messages.Address{full.To, short.To}, []messages.Address{want, {Value: "55501", Bare: true}})
	}
}

func TestAnExplanationKeepsTheNearMisses(t *testing.T) {
	rules := slices.Repeat([]routing.Rule{{ToPrefix: []string{"9998"}}}, 100)
	rules = append(rules,
		routing.Rule{ToPrefix: []string{"999"}, Lanes: []messages.LaneName{"otp"}},
		routing.Rule{Expr: compile(t, "int(sender) > 0")},
		routing.Rule{Name: "rest", Route: route(messages.Weighted, "a", "b"), Weights: map[messages.ProviderName]int{"a": 1, "b": 2}})
	r := router(rules...)
	e := r.Explain(query("9991"))
	equal(t, []any{*e.Rule, e.Name, len(e.Misses), e.MoreMisses}, []any{102, "rest", 20, 82})
	equal(t, []routing.Condition{e.Misses[0].Condition, e.Misses[18].Condition, e.Misses[19].Condition}, []routing.Condition{"to_prefix", "lane", "expr"})
	equal(t, strings.Contains(e.Misses[19].Error, "int(Shop)"), true)
	equal(t, []any{string(e.Providers[0].Provider), *e.Providers[0].Weight, e.Providers[0].Trust}, []any{"b", 2, 1.0})
	equal(t, r.Explain(query("9991")), e)
	equal(t, router(rules[0]).Explain(query("9991")), routing.Explanation{Verdict: routing.NoRoute, Misses: e.Misses[:1]})
}

// The recipients are scattered over the table, so a large one pays for its cache misses.
func BenchmarkPrefixes(b *testing.B) {
	for _, c := range [][2]int{{10, 1}, {100_000, 1}, {100_000, 10_000}} {
		prefixes, rules := c[0], slices.Repeat([]routing.Rule{{Route: route(messages.Failover, "a")}}, c[1])
		var numbers []string
		for i := range prefixes {
			rule := &rules[i%len(rules)]
			rule.ToPrefix = append(rule.ToPrefix, fmt.Sprintf("999%06d", i*7))
		}
		for i := range 1 << 16 {
			numbers = append(numbers, fmt.Sprintf("999%06d123", i*7919%prefixes*7))
		}
		b.Run(fmt.Sprintf("%d in %d rules", prefixes, len(rules)), func(b *testing.B) {
			b.ReportAllocs()
			r, q := router(rules...), query("")
			for i := 0; b.Loop(); i++ {
				q.Digits = numbers[i%len(numbers)]
				if _, verdict := r.Plan(q); verdict != routing.Routed {
					b.Fatal(verdict)
				}
			}
		})
	}
}

func BenchmarkExpression(b *testing.B) {
	b.ReportAllocs()
	r, q := router(routing.Rule{Expr: compile(b, `to startsWith "999" && parts < 3`)}), query("9991234567")
	for b.Loop() {
		r.Plan(q)
	}
}
