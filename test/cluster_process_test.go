//go:build unix

package test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/cmd/baton/bench"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
)

type clusterView struct {
	Nodes []struct {
		Name  string `json:"name"`
		Self  bool   `json:"self"`
		Lease *struct {
			Epoch int `json:"epoch"`
		} `json:"lease"`
	} `json:"nodes"`
	Backlog map[string]int `json:"backlog"`
}

func (p *process) call(method, url, authorization, body string, into any) {
	p.t.Helper()
	request := must(http.NewRequestWithContext(p.t.Context(), method, url, strings.NewReader(body)))
	request.Header.Set("Authorization", authorization)
	response, err := unkept.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(response.Body, into); err != nil || response.StatusCode/100 != 2 {
		p.t.Fatalf("%s: %s, %v", url, response.Status, err)
	}
}

func (p *process) cluster() (view clusterView) {
	p.t.Helper()
	p.call(http.MethodGet, "http://"+p.admin+"/admin/cluster", "Bearer admin-token-0123456789", "", &view)
	return view
}

func (p *process) post(to int, callback string) messages.SourceID {
	p.t.Helper()
	var answer struct {
		ID string `json:"id"`
	}
	body := `{"from":"Shop","to":"` + number(to) + `","text":"hello","callback_url":"` + callback + `"}`
	p.call(http.MethodPost, "http://app:secret12@"+p.http+"/v1/messages", "", body, &answer)
	return must(messages.ParseSourceID(answer.ID))
}

func TestAFrozenNodeSendsNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	url, c, h := pgtest.URL(t), newCarrier(t), newHook(t, nil)
	frozen := newProcess(t, url, c.Addr(), "")
	c.awaitBound(t, 1)
	c.always(simulator.Verdict{NoAnswer: true})
	var ids []messages.SourceID
	for i := range 50 {
		ids = append(ids, frozen.post(i, h.URL))
	}
	inFlight := c.submits.await(t, window)
	equal(t, "routed", frozen.cluster().Backlog["routed"], 2*window)

	// Its window opens while it sleeps, with as many again waiting in its worker.
	frozen.freeze()
	c.always(simulator.Verdict{})
	for _, s := range inFlight {
		c.Answer(s, simulator.Verdict{NoReceipt: true})
	}
	survivor := newProcess(t, url, c.Addr(), "")
	h.expect(t, "delivered", ids...)
	equal(t, "submits", len(c.submits.all()), len(ids)+window)

	frozen.signal(syscall.SIGCONT)
	eventually(t, "it to take a new lease", func() bool { return len(survivor.cluster().Nodes) == 2 })
	frozen.awaitReady()
	h.expect(t, "delivered", frozen.post(50, h.URL))
	equal(t, "exit status", frozen.end(syscall.SIGTERM), 0)
	equal(t, "submits", len(c.submits.all()), len(ids)+window+1)
	equal(t, "callbacks", len(h.calls.all()), len(ids)+1)
}

func TestThreeNodesKilledInTurnOnTwoBinds(t *testing.T) {
	t.Parallel()
	const count = 4500
	url, l := pgtest.URL(t), newLoad(t, bench.Plan{Ingress: bench.SendSMS, Count: count, Rate: 300, Connections: 6})
	var nodes []*process
	for range 3 {
		nodes = append(nodes, newProcess(t, url, l.Carrier.Addr(), ", max_binds: 2"))
	}
	l.aim(nodes...)
	for i, node := range nodes {
		l.awaitSubmits((i + 1) * count / 10)
		node.end(syscall.SIGKILL)
		if i == 0 { // this one stays down until its lease has ended and its slot is taken
			(&carrier{Carrier: l.Carrier}).await(t, func(c simulator.Counters) bool { return c.Binds == 3 })
		}
		node.start()
	}
	l.expectNoLoss(len(nodes) * 2 * window)
	equal(t, "the most binds at once", l.Carrier.Counters().MostBound, 2)
	equal(t, "nodes, each under its old name", len(nodes[0].cluster().Nodes), 3)
}
