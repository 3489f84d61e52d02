package cli_test

import (
	"testing"
	"time"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func TestCancel(t *testing.T) {
	const token = "a-token-for-cancelling"
	t.Setenv("BATON_ADMIN_TOKEN", token)
	a := must(app.Start(must(config.Load(simulated(t, `admin: {listen: "127.0.0.1:0", token: `+token+`}`))), app.Options{}))
	t.Cleanup(func() { _ = a.Shutdown() })
	var id messages.SourceID
	for range 3 {
		id = must(a.Gateway.Submit(t.Context(), []*messages.Request{{
			Account: "app", From: must(messages.ParseSender("Shop")), To: must(messages.ParseRecipient("+99900000001")),
			Content: messages.TextContent("hello"), SendAt: messages.At(time.Now().Add(time.Hour)),
		}}, ""))[0].ID
	}
	cancel := func(args ...string) result { return run("", append([]string{"cancel", "--url", a.Admin}, args...)...) }

	cancel().want(t, 1, "", "either a message's id")
	cancel(id.String(), "--lane", "default").want(t, 1, "", "either a message's id")
	cancel("../actors").want(t, 1, "", "is not a message's id")
	cancel("--account", "", "--lane", "default").want(t, 1, "", "must be the name of an account")
	cancel(id.String()).want(t, 0, "cancelled 1 message\n", "")
	cancel("--account", "app", "--lane", "default").want(t, 0, "cancelled 2 messages\n", "")
	cancel("--account", "app", "--json").want(t, 0, `"cancelled": 0`, "")
}
