package metrics_test

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/test/stage"
)

func lacks(t *testing.T, trace string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(trace, secret) {
			t.Errorf("the trace has %q: %s", secret, trace)
		}
	}
}

func TestTraceOfAProvider(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.admin(read, "GET /admin/trace", "", http.StatusNotFound)
	g.admin(full, "POST /admin/trace", `{"provider":"nobody"}`, http.StatusNotFound)
	for _, bad := range []string{`{}`, `{"provider":"carrier","account":"app"}`, `{"account":"app","seconds":0}`, `{"account":"app","seconds":3601}`} {
		g.admin(full, "POST /admin/trace", bad, http.StatusBadRequest)
	}
	g.admin(full, "POST /admin/trace", `{"provider":"carrier","seconds":600}`, http.StatusOK)
	g.admin(full, "POST /admin/actors/restart", `{"path":"/providers/carrier"}`, http.StatusAccepted)
	g.await("/admin/trace", `"bind_transceiver"`)
	g.send("app", `"to":"+99910000001"`, http.StatusAccepted)
	trace := g.await("/admin/trace", `"submit_sm"`, `"99910000001"`, `"submit_sm_resp"`, "stat:DELIVRD", `"deliver_sm_resp"`)
	lacks(t, trace, carrierPassword, "Your code")

	g.admin(full, "DELETE /admin/trace", "", http.StatusNoContent)
	g.send("app", `"to":"+99910000002"`, http.StatusAccepted)
	g.await("/admin/stats", `"delivered":2`)
	lacks(t, g.await("/admin/trace", `"active":false`), "99910000002")
	g.await("/admin/ledger?format=csv", "start_trace,provider=carrier,night", "stop_trace,provider=carrier,night")
}

func TestTraceOfAnAccountShowsARefusedBind(t *testing.T) {
	t.Parallel()
	g := start(t)
	g.admin(full, "POST /admin/trace", `{"account":"app","seconds":600}`, http.StatusOK)
	for _, account := range []string{"broke", "app"} {
		socket, err := net.Dial("tcp", g.SMPP)
		stage.Check(t, err)
		conn := smpp.NewConn(socket, smpp.Limits{})
		err = conn.Bind(stage.Patient(t), data.BIND_TRANSMITTER, smpp.Bind{SystemID: account, Password: "mistyped"})
		if conn.Close(); smpp.StatusOf(err) != data.ESME_RINVPASWD {
			t.Fatal(err)
		}
	}
	lacks(t, g.await("/admin/trace", `"bind_transmitter"`, `"status":"0x0000000e"`), "mistyped", "broke", "bind_transceiver")
}
