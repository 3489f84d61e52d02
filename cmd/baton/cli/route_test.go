package cli_test

import "testing"

func TestRouteExplainsAndUsesNothingUp(t *testing.T) {
	t.Setenv("BATON_ADMIN_TOKEN", "a-token-for-the-tests")
	path := simulated(t, `admin: {listen: "127.0.0.1:0", token: "${BATON_ADMIN_TOKEN}"}
lanes: [{name: otp, types: [gsm], priority: 3, per_recipient: {count: 1, per: 1h}}]
`)
	url := start(t, "serve", "--config", path).stderr.listener(t, "admin")
	ask := func(more ...string) result {
		return run("", append([]string{"route", "--url", url, "--from", "Shop", "--to", "+999 0000 0101", "--lane", "otp"}, more...)...)
	}
	ask().want(t, 0, "app, on the lane otp, at priority 3", "")
	ask().want(t, 0, "carrier: trust 1.00", "")
	ask("--json").want(t, 0, `"admitted": true`, "")
	ask("--text", "ж").want(t, 1, "refused at the step type: the lane otp takes no unicode messages", "")
	ask("--account", "nobody").want(t, 1, "", "account: must name an account")
}
