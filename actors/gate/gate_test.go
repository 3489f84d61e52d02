package gate

import (
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
)

func route(provider messages.ProviderName) messages.Route {
	return messages.Route{Providers: []messages.ProviderName{provider}}
}

var testGate = Gate{
	Accounts: accounts.NewDirectory([]accounts.Account{{Name: "app"}}),
	Routes: routing.NewTable([]routing.Rule{
		{ToPrefix: []string{"99912"}, Route: route("narrow")},
		{ToPrefix: []string{"9992", "9991"}, Route: route("wide")},
		{ToPrefix: []string{"99913"}, Route: route("shadowed")},
	}),
	Limits: Limits{Pending: 10, PendingPerAccount: 5},
}

func request(to string) *messages.Request {
	return &messages.Request{Account: "app", To: messages.Address{Value: to}, Content: messages.TextContent("hello")}
}

func TestTheFirstMatchingRouteWins(t *testing.T) {
	for to, want := range map[string]messages.ProviderName{"999120": "narrow", "+999120": "narrow", "999130": "wide", "9992": "wide"} {
		if pass, refusal := testGate.Admit(request(to), Load{}, 0); refusal != nil || pass.Route.Providers[0] != want {
			t.Errorf("%s: %+v, %v", to, pass, refusal)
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
		{func(*r) {}, Load{10, 0}, messages.QueueFull, ""},
		{func(*r) {}, Load{5, 5}, messages.QueueFull, ""},
	} {
		req, got := request("999120"), messages.Refusal{}
		c.change(req)
		if _, refusal := testGate.Admit(req, c.load, 0); refusal != nil {
			got = *refusal
		}
		if got.Code != c.code || got.Field != c.field {
			t.Errorf("got %+v, want %q on %q", got, c.code, c.field)
		}
	}
}
