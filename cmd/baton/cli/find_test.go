package cli_test

import (
	"testing"
	"time"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func TestFind(t *testing.T) {
	const token = "a-token-for-searching"
	t.Setenv("BATON_ADMIN_TOKEN", token)
	a := must(app.Start(must(config.Load(simulated(t, `admin: {listen: "127.0.0.1:0", token: `+token+`}`))), app.Options{}))
	t.Cleanup(func() { _ = a.Shutdown() })
	id := must(a.Gateway.Submit(t.Context(), []*messages.Request{{
		Account: "app", From: must(messages.ParseSender("Shop")), To: must(messages.ParseRecipient("+99900000001")),
		Content: messages.TextContent("hello"), SendAt: messages.At(time.Now().Add(time.Hour)), Reference: "red\x1b[31m",
	}}, ""))[0].ID
	find := func(args ...string) result { return run("", append([]string{"find", "--url", a.Admin}, args...)...) }

	find("+999 000 000 01").want(t, 0, id.String(), "")
	find(id.String()).want(t, 0, `"red\x1b[31m"`, "")
	find(id.String(), "--json").want(t, 0, `"text": "hello"`, "")
	find("+99900000002").want(t, 1, "", "no message matches")
	find("").want(t, 1, "", "is required")
}
