package ingress_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/meter"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

func prepaid(s *settings) {
	s.Accounts[0].Prepaid, s.Accounts[0].Prices = true, numbering.NewDestinations(map[string]messages.Money{"default": 45_000})
}

func TestEachIngressWordsTheGatesRefusals(t *testing.T) {
	lane := func(l gate.Lane) func(*settings) {
		return func(s *settings) { l.Name, s.Accounts[0].Lane = "otp", "otp"; s.Lanes = []gate.Lane{l} }
	}
	permit := func(p accounts.Permissions) func(*settings) {
		return func(s *settings) { s.Accounts[0].Permissions = p }
	}
	for _, c := range []struct {
		change       func(*settings)
		code, step   string
		json, kannel int
		smpp         smpp.Status
	}{
		{lane(gate.Lane{Paused: true}), "lane_paused", "paused", 503, 503, data.ESME_RTHROTTLED},
		{lane(gate.Lane{Writers: []string{"other"}}), "not_a_writer", "writers", 403, 403, data.ESME_RINVSERTYP},
		{permit(accounts.Permissions{Senders: []string{"Bank"}}), "sender_not_allowed", "writers", 403, 400, data.ESME_RINVSRCADR},
		{permit(accounts.Permissions{Blocked: numbering.NewDestinations(map[string]bool{"999": true})}), "recipient_not_allowed", "writers", 403, 400, data.ESME_RINVDSTADR},
		{permit(accounts.Permissions{Limits: meter.Limits{Rate: meter.Rate{Count: 1, Per: time.Hour}}}), "rate_limited", "rate", 429, 503, data.ESME_RTHROTTLED},
		{lane(gate.Lane{Types: []messages.Type{messages.Flash}}), "type_not_allowed", "type", 422, 403, data.ESME_RX_R_APPN},
		{prepaid, "no_credit", "commitment", 402, 402, data.ESME_RSUBMITFAIL},
	} {
		g := start(t, c.change)
		g.api("POST /v1/messages", submission("")) // uses up the rate
		a, k := g.api("POST /v1/messages", submission("")), g.sendSMS("")
		isProblem(t, a, c.json, c.code, "")
		equal(t, c.code, []any{a.text("step"), k.status, g.bind(data.BIND_TRANSMITTER).call(data.SUBMIT_SM, shortMessage()).Status}, []any{c.step, c.kannel, c.smpp})
		contains(t, k.header.Get("X-Error-Detail"), "at the step "+c.step)
		if c.code == "rate_limited" {
			equal(t, "digits in Retry-After", []int{len(a.header.Get("Retry-After")), len(k.header.Get("Retry-After"))}, []int{4, 4})
		}
	}
}

func TestCreditByAPI(t *testing.T) {
	g := start(t, prepaid)
	topUp := func(amount string, options ...option) answer {
		return g.do(g.admin, "POST /admin/accounts/app/credit", `{"amount":`+amount+`}`, append(options, header("Authorization", "Bearer "+token))...)
	}
	once := header("Idempotency-Key", "invoice-7")
	equal(t, "balances", []string{topUp("0.1").text("balance"), topUp(`"0.2"`, once).text("balance"), topUp("0.20", once).text("balance")}, []string{"0.10", "0.30", "0.30"})
	isProblem(t, topUp("5", once), 422, "idempotency_key_reused", "")
	isProblem(t, topUp("-0.300001"), 402, "no_credit", "")
	for _, amount := range []string{"0", "1e3", `"1,5"`, "0.0000001", "null", "999999999999.9"} {
		isProblem(t, topUp(amount), 400, "invalid", "amount")
	}
	sent := g.awaitState(g.send(submission("")), "delivered")
	equal(t, "the charge", []string{sent.text("price"), sent.text("charged"), g.api("GET /v1/balance", "").text("balance")}, []string{"0.045", "0.045", "0.255"})
	equal(t, "the list", column(g.operate("GET /admin/accounts", "").list("accounts"), "balance"), []string{"0.255", ""})
	isProblem(t, g.api("GET /v1/balance", "", as("other")), 404, "not_found", "")
}

func TestOptOutsByAPI(t *testing.T) {
	g := start(t, func(s *settings) { s.Accounts[0].OptOut = new(optout.Words) })
	const path = " /admin/accounts/app/opt-"
	equal(t, "adding", g.operate("POST"+path+"outs", `{"numbers":["+999 1234 5678","0099900000001"]}`).status, http.StatusNoContent)
	isProblem(t, g.api("POST /v1/messages", submission("")), 403, "opted_out", "")
	equal(t, "the list", column(g.operate("GET"+path+"outs", "").list("opt_outs"), "number"), []string{"99900000001", recipient})
	equal(t, "its second page", column(g.operate("GET"+path+"outs?after=99900000001", "").list("opt_outs"), "number"), []string{recipient})
	isProblem(t, g.operate("POST"+path+"ins", `{"numbers":["1","x"]}`), 400, "invalid", "numbers.1")
	g.operate("POST"+path+"ins", `{"numbers":["`+recipient+`"]}`)
	g.send(submission(""))
}

func TestReplaceIfPresentSupersedes(t *testing.T) {
	g := start(t)
	equal(t, "pausing", g.operate("POST /admin/providers/first/pause", "").document["paused"], true)
	c := g.bind(data.BIND_TRANSMITTER)
	replace := func(m *smpp.ShortMessage) { m.ReplaceIfPresent = 1 }
	old, otherService := c.send(shortMessage(replace)), c.send(shortMessage(replace, func(m *smpp.ShortMessage) { m.Content.ServiceType = "VMN" }))
	unflagged, last := c.send(shortMessage()), c.send(shortMessage(replace))
	equal(t, "its successor", g.awaitState(old, "superseded").text("superseded_by"), last)
	g.operate("POST /admin/providers/first/resume", "")
	for _, id := range []string{otherService, unflagged, last} {
		g.awaitState(id, "delivered")
	}
	isProblem(t, g.operate("POST /admin/lanes/none/pause", ""), 404, "not_found", "")
}
