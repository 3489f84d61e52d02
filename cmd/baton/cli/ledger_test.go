package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestLedgerAndUsage(t *testing.T) {
	const token = "0123456789abcdef0123"
	s := start(t, "serve", "--config", simulated(t, "admin: {listen: \"127.0.0.1:0\", token: "+token+"}\nstore: memory\n"))
	t.Setenv("BATON_ADMIN_URL", s.stderr.listener(t, "admin"))
	t.Setenv("BATON_ADMIN_TOKEN", token)
	eventually := func(what string, holds func() bool) {
		for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("waited in vain for " + what)
			}
		}
	}
	post := func(url, authorization, body string) bool {
		request := must(http.NewRequest(http.MethodPost, "http://"+url, strings.NewReader(body)))
		request.Header.Set("Authorization", authorization)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusAccepted
	}
	for _, to := range []string{"+99900000001", "+99900000002"} {
		eventually("admission", func() bool {
			return post("app:secret@"+s.stderr.listener(t, "http")+"/v1/messages", "", `{"from":"Shop","to":"`+to+`","text":"Hello"}`)
		})
	}
	eventually("both records", func() bool {
		return run("", "usage", "--by", "provider,account", "--format", "csv").stdout ==
			"account,provider,messages,delivered,billed_parts,resends,price,cost,charged,refunded\napp,carrier,2,2,2,0,0.00,0.00,0.00,0.00\n"
	})
	run("", "usage", "--by", "").want(t, 0, `{"messages":2,`, "")
	run("", "usage", "--by", "week").want(t, 1, "", "must be any of month")
	run("", "usage", "--from", "1/2/2027").want(t, 1, "", "with the year first")

	one := run("", "ledger", "export", "--billing", "--recipient", "999 0000 0002", "--from", "yesterday")
	if one.want(t, 0, `"state":"delivered"`, ""); strings.Count(one.stdout, "\n") != 1 {
		t.Fatal(one.stdout)
	}
	id := regexp.MustCompile(`"id":"([^"]+)"`).FindStringSubmatch(one.stdout)[1]
	run("", "ledger", "export", "--message", id, "--format", "csv").want(t, 0, ",transition,dlr-batcher,"+id+",finished,delivered,", "")
	run("", "ledger", "export", "--account", "app").want(t, 1, "", "--account needs --billing")
	run("", "ledger", "verfy").want(t, 1, "", "unknown command")

	post(os.Getenv("BATON_ADMIN_URL")+"/admin/actors/restart", "Bearer "+token, `{"path":"/journal"}`)
	eventually("the restart's entry", func() bool {
		return strings.Contains(run("", "ledger", "export").stdout, `"action":"restart_actor","subject":"/journal","operator":"admin"`)
	})

	checkpoint, file := run("", "ledger", "checkpoint").stdout, filepath.Join(t.TempDir(), "checkpoint.json")
	run("", "ledger", "verify").want(t, 0, "ok: the ledger verifies", "")
	run("", "ledger", "verify", "--checkpoint", write(t, file, checkpoint)).want(t, 0, "is the checkpoint's", "")
	inUTF16 := "\xff\xfe" + strings.Join(strings.Split(checkpoint, ""), "\x00") + "\x00"
	run("", "ledger", "verify", "--checkpoint", write(t, file, inUTF16)).want(t, 0, "is the checkpoint's", "")
	write(t, file, regexp.MustCompile(`"hash": ".{8}`).ReplaceAllString(checkpoint, `"hash": "00000000`))
	run("", "ledger", "verify", "--checkpoint", file).want(t, 1, "node local, block ", "")
	run("", "ledger", "verify", "--checkpoint", file, "--json").want(t, 1, `"problem": "rewritten"`, "")
	for _, broken := range []string{"", "{}", checkpoint[:len(checkpoint)/2]} {
		run("", "ledger", "verify", "--checkpoint", write(t, file, broken)).want(t, 1, "", "must be what baton ledger checkpoint wrote")
	}
}
