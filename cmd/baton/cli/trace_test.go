package cli_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestTrace(t *testing.T) {
	const token = "a-token-for-the-trace-test-only-1"
	s := start(t, "serve", "-c", simulated(t, `admin: {listen: "127.0.0.1:0", token: `+token+`}`))
	url := s.stderr.listener(t, "admin")
	t.Setenv("BATON_ADMIN_TOKEN", token)

	run("", "trace", "--url", url).want(t, 1, "", "--provider or an --account")
	run("", "trace", "--url", url, "--provider", "nobody").want(t, 1, "", "no provider with this name")
	tracing := start(t, "trace", "--url", url, "--provider", "carrier", "--for", "1h")
	tracing.stderr.await(t, "tracing until")
	r := must(http.NewRequest(http.MethodPost, "http://"+url+"/admin/actors/restart", strings.NewReader(`{"path":"/providers/carrier"}`)))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Close = true
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	answer.Body.Close()
	tracing.stdout.await(t, `out \S+ bind_transceiver seq=1 status=0x00000000 system_id="baton" password="\[masked\]"`)
	tracing.stop()
	run("", "ledger", "export", "--url", url).want(t, 0, "stop_trace", "")
}
