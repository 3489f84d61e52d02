package gate

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/commitment"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/actors/pause"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

const now messages.Instant = 1_800_000_000_000_000

// counter is a gate whose facts the test keeps.
type counter struct {
	*Gate
	facts Facts
	load  Load
}

func newCounter(account accounts.Account, lanes ...Lane) *counter {
	account.Name = "app"
	rules := []routing.Rule{{ToPrefix: []string{"9991", "30"}, Route: messages.Route{Providers: []messages.ProviderName{"carrier"}}}}
	return &counter{
		Gate: New(Config{
			Accounts: accounts.NewDirectory([]accounts.Account{account}).All(), Lanes: lanes, Limits: Limits{Pending: 10, PendingPerAccount: 5},
			Router: routing.NewRouter(routing.Config{Rules: rules, Trust: routing.NewTrust()}), Pauses: new(pause.Board), Buckets: meter.NewMemory(),
		}),
		facts: Facts{counters: map[persistence.CounterName]int64{}, optedOut: map[persistence.RowKey]bool{}},
	}
}

func (c *counter) try(r *messages.Request, at messages.Instant) (refusal messages.Refusal) {
	a := c.Prepare(r, at)
	pass, refused := c.Admit(&a, &c.facts, c.load, at)
	if refused != nil {
		return *refused
	}
	c.Spend(&a, &c.facts, &pass)
	return refusal
}

func list(entry string) *numbering.Destinations[bool] {
	return numbering.NewDestinations(map[string]bool{entry: true})
}

func request(to string) *messages.Request {
	return &messages.Request{Account: "app", To: messages.Address{Value: to}, Content: messages.TextContent("hello")}
}

// Everything is wrong at first, and each refusal is mended in turn.
func TestTheStepsRefuseInOrder(t *testing.T) {
	once := meter.Rate{Count: 1, Per: time.Hour}
	account := accounts.Account{Prepaid: true, Permissions: accounts.Permissions{
		Lane: "otp", Senders: []string{"Bank", "555*"}, Countries: list("GR"), Blocked: list("999"), OptOut: new(optout.Words),
	}}
	lane := Lane{Name: "otp", Paused: true, Writers: []string{"tag:trusted"}, Types: []messages.Type{messages.Unicode}, Limits: meter.Limits{Rate: once}}
	r, optedOut, used, credit, load := request("0099920000000"), true, true, int64(4), Load{10, 0}
	for _, step := range []struct {
		step messages.Step
		code messages.RefusalCode
		mend func()
	}{
		{messages.StepPaused, messages.LanePaused, func() { lane.Paused = false }},
		{messages.StepWriters, messages.NotAWriter, func() { account.Tags = []string{"trusted"} }},
		{messages.StepWriters, messages.SenderNotAllowed, func() { r.From.Value = "55501" }},
		{messages.StepWriters, messages.RecipientNotAllowed, func() { account.Countries = list("999") }},
		{messages.StepWriters, messages.RecipientNotAllowed, func() { account.Blocked = list("9993") }},
		{messages.StepWriters, messages.OptedOut, func() { optedOut = false }},
		{messages.StepRate, messages.RateLimited, func() { used = false }},
		{messages.StepTrust, messages.NoRoute, func() { r.To.Value, r.From.Value = "99910", "BANK" }},
		{messages.StepType, messages.TypeNotAllowed, func() { r.Content = messages.TextContent("ж") }},
		{messages.StepCommitment, messages.NoRoute, func() { account.Prices = numbering.NewDestinations(map[string]messages.Money{"999": 5}) }},
		{messages.StepCommitment, messages.NoCredit, func() { credit = 5 }},
		{messages.StepCommitment, messages.QueueFull, func() { r.Priority = messages.MaxPriority }},
		{"", "", func() {}},
	} {
		c := newCounter(account, lane)
		c.load, c.facts.optedOut[optout.Key("app", "99920000000")], c.facts.counters[commitment.Credit("app")] = load, optedOut, credit
		if bucket, _ := c.lanes["otp"].meters[0].BucketFor("", "", now); used {
			c.Buckets.Adjust(bucket, new(bucket.Draw(1, now)))
		}
		for range 2 { // a refusal has used nothing up
			if got := c.try(r, now); got.Step != step.step || got.Code != step.code {
				t.Fatalf("got %+v, want %s at %s", got, step.code, step.step)
			} else if step.code == "" {
				break
			}
		}
		step.mend()
	}
}

func TestBucketsCountParts(t *testing.T) {
	three := meter.Rate{Count: 3, Per: time.Minute}
	for name, c := range map[string]struct {
		limits      meter.Limits
		same, other string
		wait        time.Duration
	}{
		"rate":      {meter.Limits{Rate: three}, "3069", "", 20 * time.Second},
		"recipient": {meter.Limits{PerRecipient: three}, "0099912000000", "999121", 20 * time.Second},
		"range":     {meter.Limits{PerPrefix: []meter.PrefixRate{{Rate: three, Digits: 5}}}, "999129", "999130", 20 * time.Second},
		"prefix":    {meter.Limits{PerPrefix: []meter.PrefixRate{{Rate: three, To: list("999")}}}, "999130", "3069", 20 * time.Second},
		"quota":     {meter.Limits{DailyQuota: 3}, "3069", "", 16 * time.Hour},
	} {
		for _, g := range []*counter{
			newCounter(accounts.Account{Permissions: accounts.Permissions{Limits: c.limits}}),
			newCounter(accounts.Account{}, Lane{Name: messages.DefaultLane, Limits: c.limits}),
		} {
			long := request("99912000000")
			long.Content = messages.TextContent(strings.Repeat("a", 161))
			got := []messages.RefusalCode{g.try(long, now).Code, g.try(long, now).Code, g.try(request(c.same), now).Code}
			refusal := g.try(request(c.same), now)
			got = append(got, refusal.Code, g.try(request(c.same), now.Add(c.wait-time.Microsecond)).Code, g.try(request(c.same), now.Add(c.wait)).Code)
			if want := []messages.RefusalCode{"", messages.RateLimited, "", messages.RateLimited, messages.RateLimited, ""}; !slices.Equal(got, want) || refusal.RetryAfter != c.wait {
				t.Errorf("%s: got %q and a wait of %v", name, got, refusal.RetryAfter)
			}
			if c.other != "" && g.try(request(c.other), now).Code != "" {
				t.Errorf("%s: another bucket was empty", name)
			}
		}
	}
}

func TestAFullBucketTakesAMessageLongerThanItself(t *testing.T) {
	g, long := newCounter(accounts.Account{Permissions: accounts.Permissions{Limits: meter.Limits{Rate: meter.Rate{Count: 1, Per: time.Minute}}}}), request("999120")
	long.Content = messages.TextContent(strings.Repeat("a", 400))
	if first, second := g.try(long, now), g.try(request("999120"), now); first.Code != "" || second.RetryAfter != 3*time.Minute {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestAFloodOfRecipientsEvictsNoEmptyBucket(t *testing.T) {
	g := newCounter(accounts.Account{Permissions: accounts.Permissions{Limits: meter.Limits{PerRecipient: meter.Rate{Count: 2, Per: time.Hour}}}})
	for range 2 {
		g.try(request("99910"), now)
	}
	perRecipient := g.clients["app"].meters[0]
	for i := range 1_200_000 {
		bucket, _ := perRecipient.BucketFor(strconv.Itoa(1e9+i), "", now)
		g.Buckets.Adjust(bucket, new(bucket.Draw(1, now)))
	}
	if got := g.try(request("99910"), now); got.Code != messages.RateLimited {
		t.Errorf("got %+v", got)
	}
}

func TestARequestInheritsFromItsLane(t *testing.T) {
	g := newCounter(accounts.Account{Permissions: accounts.Permissions{
		Lane: "bulk", MaxPriority: new(messages.Priority(2)),
		LaneBySender: map[string]messages.LaneName{"bank": "otp"}, LaneByServiceType: map[string]messages.LaneName{"CMT": messages.DefaultLane},
	}}, Lane{Name: "bulk", Priority: 1}, Lane{Name: "otp", Priority: 3, Validity: time.Minute})
	type r = messages.Request
	bank := messages.Address{Value: "Bank"}
	for _, c := range []struct{ given, want r }{
		{r{}, r{Lane: "bulk", Priority: 1}},
		{r{Ranked: true}, r{Lane: "bulk"}},
		{r{From: bank}, r{Lane: "otp", Priority: 2, Validity: time.Minute}},
		{r{From: bank, Priority: 1, Validity: time.Hour}, r{Lane: "otp", Priority: 1, Validity: time.Hour}},
		{r{From: bank, Content: messages.Content{ServiceType: "CMT"}}, r{Lane: "default"}},
		{r{From: bank, Lane: "bulk", Priority: 3}, r{Lane: "bulk", Priority: 2}},
	} {
		c.given.Account = "app"
		if got := g.Prepare(&c.given, now); got.Lane != c.want.Lane || got.Priority != c.want.Priority || got.Validity != c.want.Validity {
			t.Errorf("got %+v, want %+v", got.Request, c.want)
		}
	}
}

func TestAPlainRequestNeedsNoRead(t *testing.T) {
	g := newCounter(accounts.Account{Permissions: accounts.Permissions{Limits: meter.Limits{PerRecipient: meter.Rate{Count: 2, Per: time.Hour}}}},
		Lane{Name: "counted", Limits: meter.Limits{DailyQuota: 1}})
	for lane, want := range map[messages.LaneName]bool{"default": false, "counted": true} {
		r := request("99910")
		if r.Lane = lane; new(Needs).Add(new(g.Prepare(r, now))) != want {
			t.Errorf("the lane %s: want %v", lane, want)
		}
	}
}

func TestTypes(t *testing.T) {
	for coding, want := range map[byte]messages.Type{0: messages.GSM, 0x10: messages.Flash, 0xF0: messages.Flash, 0xF1: messages.GSM, 0x11: messages.GSM, 0xD0: messages.GSM} {
		if got := (&messages.Content{DataCoding: coding}).Type(); got != want {
			t.Errorf("%#x is %s", coding, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	type r = messages.Request
	for _, c := range []struct {
		change func(*r)
		load   Load
		code   messages.RefusalCode
		field  messages.Field
	}{
		{func(r *r) { r.Content = messages.TextContent(strings.Repeat("a", 1530)) }, Load{9, 4}, "", ""},
		{func(r *r) { r.Content = messages.TextContent(strings.Repeat("a", 1531)) }, Load{}, messages.Invalid, messages.FieldText},
		{func(r *r) { r.Content.UDH = []byte{5, 0, 3} }, Load{}, messages.Invalid, messages.FieldUDH},
		{func(r *r) { r.Content.UDH, r.Content.Data = []byte{5, 0, 3, 1, 2, 1}, make([]byte, 154) }, Load{}, messages.Invalid, messages.FieldText},
		{func(r *r) { r.Content.Verbatim, r.Content.Payload, r.Content.Data = true, true, make([]byte, 1531) }, Load{}, messages.Invalid, messages.FieldText},
		{func(r *r) { r.Content.TLVs = make([]byte, MaxTLVs+1) }, Load{}, messages.Invalid, messages.FieldTLVs},
		{func(r *r) { r.Priority = 4 }, Load{}, messages.Invalid, messages.FieldPriority},
		{func(r *r) { r.Validity = -time.Second }, Load{}, messages.Invalid, messages.FieldValidity},
		{func(r *r) { r.SendAt = messages.Instant(1).Add(MaxSchedule) }, Load{}, messages.Invalid, messages.FieldSendAt},
		{func(r *r) { r.Reference = strings.Repeat("x", MaxReference+1) }, Load{}, messages.Invalid, messages.FieldReference},
		{func(r *r) { r.Return = messages.Return{Via: messages.ViaCallback, URL: "http://127.0.0.1/"} }, Load{}, messages.Invalid, messages.FieldCallbackURL},
		{func(r *r) { r.To.Value = "999" }, Load{10, 5}, messages.NoRoute, ""},
		{func(r *r) { r.Lane = "none" }, Load{}, messages.Invalid, messages.FieldLane},
		{func(r *r) { r.Priority = 3 }, Load{14, 14}, "", ""},
		{func(r *r) { r.Priority = 3 }, Load{15, 15}, messages.QueueFull, ""},
		{func(*r) {}, Load{10, 0}, messages.QueueFull, ""},
		{func(*r) {}, Load{5, 5}, messages.QueueFull, ""},
	} {
		req, g := request("999120"), newCounter(accounts.Account{})
		c.change(req)
		g.load = c.load
		if got := g.try(req, 0); got.Code != c.code || got.Field != c.field {
			t.Errorf("got %+v, want %q on %q", got, c.code, c.field)
		}
	}
}

func TestAPieceIsChargedForThePartsThatItNeeds(t *testing.T) {
	for _, c := range []struct {
		octets, parts int
		payload       bool
	}{{153, 1, false}, {153, 1, true}, {254, 2, false}, {1500, 10, true}} {
		g, r := newCounter(accounts.Account{Prepaid: true, Prices: numbering.NewDestinations(map[string]messages.Money{"999": 1})}), request("999120")
		r.Content = messages.TextContent(strings.Repeat("a", c.octets))
		r.Content.Verbatim, r.Content.Payload, r.Content.Piece = true, c.payload, messages.Piece{Index: 1, Of: 2}
		g.facts.counters[commitment.Credit("app")] = 100
		refusal := g.try(r, now)
		if paid := 100 - g.facts.counters[commitment.Credit("app")]; paid != int64(c.parts) {
			t.Errorf("%+v: paid for %d, with %+v", c, paid, refusal)
		}
	}
}

func TestReroutingGoesByTheSenderThatTheClientGave(t *testing.T) {
	g, r := newCounter(accounts.Account{}), request("999120")
	g.Router = routing.NewRouter(routing.Config{Rules: []routing.Rule{{Senders: []string{"Shop"}, Route: messages.Route{Providers: []messages.ProviderName{"new"}}}}})
	r.From.Value, r.AskedFrom = "99955501", "Shop"
	if _, got := g.Reroute(&messages.Message{Request: r}, now, false); !slices.Equal(got.Providers, []messages.ProviderName{"new"}) {
		t.Errorf("got %v", got)
	}
}
