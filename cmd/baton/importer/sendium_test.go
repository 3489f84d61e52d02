package importer

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/baton/baton/messages"
)

// sendiumWith imports the sample, with other routing tables if any are given.
func sendiumWith(t *testing.T, tables string) (imported, error) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/sendium")))
	if tables != "" {
		write(t, dir, "routingTable.conf", tables)
	}
	r, err := Sendium(dir)
	if err != nil {
		return imported{}, err
	}
	return load(t, dir, r), nil
}

func TestSendium(t *testing.T) {
	i, err := sendiumWith(t, "")
	check(t, err)
	north, shop, bank := i.Providers[0], i.Accounts[0], i.Accounts[1]
	got := fmt.Sprintln(north.SMPP.Password, north.TPS, north.SMPP.Backup, north.SMPP.DestTON, shop.Password, bank.Password, bank.AllowFrom, bank.Rate.Count, i.SMPP.Listen, len(i.Accounts), i.Held)
	if got != `a\b#é${x} 50 [one.example:2775 two.example:2775] 2 it's #1 0123 [203.0.113.5/32] 20 localhost:27777 2 []`+"\n" {
		t.Errorf("%s from\n%s", got, i.YAML)
	}
	i.wantNotes(t, "smsg.properties:11: outSms.instance.north.threadCount: not carried over", "192.168.1.9 is a private host",
		"credentials.yml:11: apiKey: not carried over", "routingTable.conf:8: rule: not carried over")
	for _, c := range []struct{ account, reference, from, label, to, want string }{
		{"shop", "", "Shop", "", "99930000", "[north]"},
		{"bank", "", "Shop", "", "99910000", "[south]"},
		{"shop", "7", "Shop", "", "99910000", "[south]"},
		{"shop", "", "Shop", "", "99920000", "[north]"},
		{"shop", "", "Other", "", "99920000", "[south]"},
		{"shop", "", "Shop", "sea", "99910000", "[south]"},
		{"shop", "", "Shop", "isle", "99910000", "[north]"},
	} {
		r := messages.Request{Account: messages.AccountName(c.account), Reference: c.reference, From: messages.Address{Value: c.from}, Label: c.label, Content: messages.TextContent("Hello")}
		if got := fmt.Sprint(i.plan(r, c.to).Route.Providers); got != c.want {
			t.Errorf("%+v goes to %s", c, got)
		}
	}
}

func TestARuleThatBatonCannotExpressHoldsSending(t *testing.T) {
	i, err := sendiumWith(t, "south:queueSize:<:100\r\nnorth::default:\r\n")
	if check(t, err); !i.Lanes[0].Paused {
		t.Error(i.YAML)
	}
	i.wantNotes(t, "routingTable.conf:1: rule: not carried over: sending is HELD")
}

func TestTablesInACircle(t *testing.T) {
	if _, err := sendiumWith(t, "A::default:\n[A]\ndefault::default:"); err == nil || !strings.Contains(err.Error(), "routingTable.conf:3: rule: leads back") {
		t.Error(err)
	}
}
