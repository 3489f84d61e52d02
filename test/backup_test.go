//go:build unix

package test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/cmd/baton/cli"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence/backup"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const prepaidConfig = `store: %q
http: {listen: %q}
smpp: {listen: off}
admin: {listen: %q, token: admin-token-0123456789, tokens: [{name: viewer, scope: read, token: viewer-token-0123456789}]}
callbacks: {allow: [127.0.0.0/8]}
accounts: [{name: app, password: secret12, prepaid: true, opt_out: true, prices: {default: 1}}]
providers: [{name: carrier, smpp: {address: %q, system_id: gw, window: 10}}%s]
routes: [{providers: [carrier%s]}]
`

// prepaidProcess is not started.
func prepaidProcess(t *testing.T, store string, c *carrier) *process {
	p := &process{t: t, file: filepath.Join(t.TempDir(), "baton.yaml"), http: stage.StableAddress(), admin: stage.StableAddress()}
	p.configurePrepaid(store, c, "", "")
	t.Cleanup(func() {
		if p.cmd != nil {
			p.end(syscall.SIGKILL)
		}
		if t.Failed() {
			t.Log(p.logs.lines.all())
		}
	})
	return p
}

func (p *process) configurePrepaid(store string, c *carrier, moreProviders, moreInRoute string) {
	stage.Check(p.t, os.WriteFile(p.file, fmt.Appendf(nil, prepaidConfig, store, p.http, p.admin, c.Addr(), moreProviders, moreInRoute), 0o600))
}

// baton runs a command with the gateway's file, and returns what it printed.
func (p *process) baton(status int, says string, args ...string) string {
	p.t.Helper()
	var out strings.Builder
	if got := cli.Run(p.t.Context(), append(args, "--config", p.file), strings.NewReader(""), &out, &out); got != status || !strings.Contains(out.String(), says) {
		p.t.Fatalf("%v: got %d and %q, want %d and %q", args, got, &out, status, says)
	}
	return out.String()
}

const fullToken = "Bearer admin-token-0123456789"

// credit reads or changes the account's balance.
func (p *process) credit(method, body string) string {
	p.t.Helper()
	var answer struct {
		Balance string `json:"balance"`
	}
	p.call(method, "http://"+p.admin+"/admin/accounts/app/credit", fullToken, body, &answer)
	return answer.Balance
}

func (p *process) awaitNoBacklog() {
	p.t.Helper()
	eventually(p.t, "empty queues", func() bool { return len(p.cluster().Backlog) == 0 })
}

// answerTo makes a request that may be refused, and returns the status and any message's id.
func answerTo(method, url, body string, header ...string) (status int, id string) {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response, err := unkept.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	var answer struct {
		ID string `json:"id"`
	}
	_ = json.UnmarshalRead(response.Body, &answer) // not every answer has one
	return response.StatusCode, answer.ID
}

func (p *process) offer(to int, callback string, header ...string) (status int, id string) {
	body := `{"from":"Shop","to":"+` + number(to) + `","text":"hello","callback_url":"` + callback + `"}`
	return answerTo(http.MethodPost, "http://app:secret12@"+p.http+"/v1/messages", body, header...)
}

func (p *process) eventsFromStart() []callback {
	var page struct {
		Events []callback `json:"events"`
	}
	p.call(http.MethodGet, "http://app:secret12@"+p.http+"/v1/events?after=0&limit=1000", "", "", &page)
	return page.Events
}

// keepSending adds messages from several clients, until stop or a bound.
func (p *process) keepSending(callback string) (accepted *tally[messages.SourceID], stop func()) {
	var clients sync.WaitGroup
	var stopped atomic.Bool
	accepted = new(tally[messages.SourceID])
	for client := range 4 {
		clients.Go(func() {
			for i := 0; i < 200 && !stopped.Load(); i++ {
				if status, id := p.offer(1000*(client+1)+i, callback); status == http.StatusAccepted {
					accepted.add(must(messages.ParseSourceID(id)))
				}
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		clients.Wait()
	}
	p.t.Cleanup(stop)
	return accepted, stop
}

func intoBothStores(t *testing.T, test func(t *testing.T, store string)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, "embedded")
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, pgtest.URL(t))
	})
}

func TestABackupUnderLoadIsRestoredAndDelivered(t *testing.T) {
	intoBothStores(t, func(t *testing.T, store string) {
		const credit, optedOut = 5000, 9
		var reachable atomic.Bool
		c, h := newCarrier(t), newHook(t, func(*http.Request) int {
			if reachable.Load() {
				return http.StatusOK
			}
			return http.StatusServiceUnavailable
		})
		old := prepaidProcess(t, "embedded", c).start()
		old.credit(http.MethodPost, fmt.Sprintf(`{"amount":"%d"}`, credit))
		c.awaitBound(t, 1)
		status, _ := answerTo(http.MethodPost, "http://"+old.admin+"/admin/accounts/app/opt-outs", `{"numbers":["+`+number(optedOut)+`"]}`, "Authorization", fullToken)
		equal(t, "the opt-out", status, http.StatusNoContent)

		// One has finished and its callback waits; one awaits its receipt; a window is in doubt; the rest are queued.
		_, keyed := old.offer(1, h.URL, "Idempotency-Key", "order-1")
		eventually(t, "an event", func() bool { return len(old.eventsFromStart()) == 1 })
		oldEvent := old.eventsFromStart()[0]
		c.always(simulator.Verdict{NoReceipt: true})
		awaiting := old.post(2, h.URL)
		eventually(t, "its answer", func() bool { return len(old.cluster().Backlog) == 1 })
		c.always(simulator.Verdict{NoAnswer: true})
		accepted, stop := old.keepSending(h.URL)
		submits := c.submits.await(t, 2+window)
		promised := accepted.await(t, 100)

		file := filepath.Join(t.TempDir(), "monday.baton")
		var saved backup.Summary
		stage.Check(t, json.Unmarshal([]byte(old.baton(0, "", "backup", file, "--json")), &saved))
		stop()
		old.end(syscall.SIGKILL)
		equal(t, "mode", must(os.Stat(file)).Mode(), 0o600)

		p := prepaidProcess(t, store, c)
		p.baton(0, "baton resume provider carrier", "restore", file)
		newcomer := newCarrier(t)
		p.configurePrepaid(store, c, fmt.Sprintf(", {name: later, smpp: {address: %q, system_id: gw}}", newcomer.Addr()), ", later")
		c.always(simulator.Verdict{})
		reachable.Store(true)
		p.start()
		newcomer.awaitBound(t, 1)

		// Callbacks and receipts go on while nothing is sent.
		event, called := p.eventsFromStart()[0], h.finals(t, must(messages.ParseSourceID(keyed)))[0]
		equal(t, "the old event", event.EventID, oldEvent.EventID)
		equal(t, "its callback's cursor", called.Cursor, event.Cursor)
		status, _ = answerTo(http.MethodGet, "http://app:secret12@"+p.http+"/v1/events?after="+oldEvent.Cursor, "")
		equal(t, "an old cursor", status, http.StatusGone)
		c.await(t, func(n simulator.Counters) bool { return n.Binds == 2 && n.Bound == 1 })
		c.SendReceipt(submits[1], messages.Delivered, "000")
		h.expect(t, "delivered", awaiting)
		_, again := p.offer(1, h.URL, "Idempotency-Key", "order-1")
		equal(t, "a repeated request", again, keyed)
		status, _ = p.offer(optedOut, h.URL)
		equal(t, "an opted-out recipient", status, http.StatusForbidden)
		fresh := p.post(3, h.URL)
		eventually(t, "those in doubt to be taken back", func() bool { return p.cluster().Backlog["routed"] == 0 })
		equal(t, "submits while paused", len(c.submits.all())+len(newcomer.submits.all()), len(submits))

		p.baton(0, "", "resume", "provider", "carrier")
		h.expect(t, "delivered", append([]messages.SourceID{fresh}, promised...)...)
		total := saved.Live + saved.Archived + 1
		eventually(t, "all to finish", func() bool { return len(p.cluster().Backlog) == 0 && len(p.eventsFromStart()) == total })
		equal(t, "submits since", len(c.submits.all())+len(newcomer.submits.all())-len(submits), total-2)
		equal(t, "balance", p.credit(http.MethodGet, ""), fmt.Sprint(credit-total, ".00"))
		p.baton(0, fmt.Sprintf(`"messages":%d,`, total), "usage", "--by", "")
		p.baton(0, keyed, "ledger", "export", "--billing", "--recipient", "+"+number(1))
		p.baton(0, keyed, "find", "+"+number(1))
		p.baton(0, `"action":"restore"`, "ledger", "export", "--node", "local")
		p.baton(0, "ok: the ledger verifies", "ledger", "verify")

		p.baton(1, "in use", "restore", file)
		if store != "embedded" {
			p.baton(1, "pg_dump", "backup", file+"2")
		}
		p.end(syscall.SIGTERM)
		p.baton(1, "not empty", "restore", file)
	})
}

// The documented SQL is run on a database as pg_dump would have saved it.
func TestTheStepsAfterPostgreSQLsOwnRestore(t *testing.T) {
	t.Parallel()
	url, c, h := pgtest.URL(t), newCarrier(t), newHook(t, nil)
	p := prepaidProcess(t, url, c).start()
	p.credit(http.MethodPost, `{"amount":"100"}`)
	c.awaitBound(t, 1)
	first := h.finals(t, p.post(0, h.URL))[0]
	p.awaitNoBacklog()
	p.end(syscall.SIGKILL)

	_, sql, _ := strings.Cut(string(must(os.ReadFile("../docs/backup.md"))), "```sql")
	sql, _, _ = strings.Cut(sql, "```")
	pgtest.Exec(t, url, sql)
	p.start()
	equal(t, "the old event", p.eventsFromStart()[0].EventID, first.EventID)
	status, _ := answerTo(http.MethodGet, "http://app:secret12@"+p.http+"/v1/events?after="+first.Cursor, "")
	equal(t, "an old cursor", status, http.StatusGone)
	c.await(t, func(n simulator.Counters) bool { return n.Binds == 2 && n.Bound == 1 })
	id := p.post(1, h.URL)
	equal(t, "pending", p.cluster().Backlog["pending"], 1)
	p.baton(0, "", "resume", "provider", "carrier")
	h.expect(t, "delivered", id)
	equal(t, "events", len(p.eventsFromStart()), 2)
	p.baton(0, "ok: the ledger verifies", "ledger", "verify")
}

func TestAStoppedGatewayMovesWithoutARepeat(t *testing.T) {
	intoBothStores(t, func(t *testing.T, store string) {
		c, h := newCarrier(t), newHook(t, nil)
		old := prepaidProcess(t, "embedded", c).start()
		old.credit(http.MethodPost, `{"amount":"100"}`)
		h.expect(t, "delivered", old.post(0, h.URL))
		old.awaitNoBacklog()
		old.baton(0, "", "pause", "provider", "carrier")
		ids := []messages.SourceID{old.post(1, h.URL), old.post(2, h.URL)}
		status, _ := answerTo(http.MethodPost, "http://"+old.admin+"/admin/backup", "", "Authorization", "Bearer viewer-token-0123456789")
		equal(t, "a backup with a read-only token", status, http.StatusForbidden)

		dataDir, file := filepath.Join(filepath.Dir(old.file), "data"), filepath.Join(t.TempDir(), "move.baton")
		checkpoint := stage.WriteFile(t, "checkpoint.json", []byte(old.baton(0, "", "ledger", "checkpoint")))
		old.baton(1, "stop the gateway", "backup", "--data-dir", dataDir, file)
		old.end(syscall.SIGKILL)
		old.baton(1, "is the gateway running?", "backup", file)
		old.baton(1, "holds no embedded store", "backup", "--data-dir", filepath.Join(dataDir, "typo"), file)
		equal(t, "files left by failures", len(must(os.ReadDir(filepath.Dir(file)))), 0)
		old.baton(0, "2 live messages, 1 finished message", "backup", "--data-dir", dataDir, file)
		old.baton(1, "--force", "backup", "--data-dir", dataDir, file)
		old.baton(0, "saved", "backup", "--data-dir", dataDir, file, "--force")
		old.baton(0, "checked", "restore", "--check", file)

		p, whole := prepaidProcess(t, store, c), must(os.ReadFile(file))
		p.baton(1, "not a file that baton backup wrote", "restore", p.file)
		p.baton(1, "cut short", "restore", stage.WriteFile(t, "cut.baton", whole[:len(whole)-1]))
		if store == "embedded" {
			p.baton(1, "run baton restore again", "serve")
		}
		p.baton(0, "restored", "restore", file)
		p.start().baton(0, "", "resume", "provider", "carrier")
		h.expect(t, "delivered", ids...)
		equal(t, "submits", len(c.submits.all()), 3)
		p.baton(0, "is the checkpoint's", "ledger", "verify", "--checkpoint", checkpoint)
	})
}
