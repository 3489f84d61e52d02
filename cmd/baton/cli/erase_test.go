package cli_test

import (
	"strings"
	"testing"
)

func TestErase(t *testing.T) {
	const token, number = "a-token-for-the-erase-test-only-1", "+99912345678"
	s := start(t, "serve", "-c", simulated(t, `admin: {listen: "127.0.0.1:0", token: `+token+`}`))
	url := s.stderr.listener(t, "admin")

	t.Setenv("BATON_ADMIN_TOKEN", "another")
	run("", "erase", "--url", url, number).want(t, 1, "", "token")
	t.Setenv("BATON_ADMIN_TOKEN", token)
	run("", "erase", "--url", url, number).want(t, 0, "cancelled 0 waiting messages, removed 0 notices", "")
	run(number+"\n", "erase", "--url", url, "--json", "-").want(t, 0, `"remaining": 0`, "")
	run(number+"\n"+number+"9\n", "erase", "--url", url, "-").want(t, 1, "", "just one number")
	run("", "erase", "--url", url, "12345").want(t, 1, "", "not a short code")
	if s.stop(); strings.Contains(s.stderr.String(), number[1:]) {
		t.Errorf("the log has the number:\n%s", s.stderr)
	}
}
