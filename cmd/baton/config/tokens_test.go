package config_test

import (
	"strings"
	"testing"
)

func TestBadAdminTokens(t *testing.T) {
	for tokens, want := range map[string]string{
		`{name: a, token: x}`:                                                    "admin.tokens[0].scope: is required",
		`{name: a, token: x, scope: write}`:                                      "must be full or read or metrics",
		`{name: a, scope: read}`:                                                 "admin.tokens[0].token: is required",
		`{name: a, token: first, scope: read}`:                                   "is the same as admin.token",
		`{name: a, token: "x y", scope: read}`:                                   "printable ASCII",
		`{name: admin, token: x, scope: read}`:                                   "already the name of admin.token",
		`{name: a, token: x, scope: read}, {name: a, token: other, scope: read}`: "already the name of admin.tokens[0]",
	} {
		if got := strings.Join(report(t, "admin: {token: first, tokens: ["+tokens+"]}\n"+accounts+carrier), "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", tokens, got, want)
		}
	}
}
