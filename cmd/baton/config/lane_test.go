package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

func TestMistakesInLanesAndPermissions(t *testing.T) {
	lane := func(fields string) string { return minimal + "lanes: [{name: otp, " + fields + "}]" }
	app := func(fields string) string { return account("name: app, password: x, " + fields) }
	for content, want := range map[string]string{
		lane(`writers: ["tag:none"]`):             "writers[0]: must name an account, or a tag",
		lane("writers: []"):                       "writers: is empty",
		lane("types: [text]"):                     "types[0]: must be gsm or unicode",
		lane("per_recipient: {count: 5}"):         "per_recipient.per: is required",
		lane("per_prefix: [{count: 5, per: 1m}]"): "per_prefix[0].to: is required, or else digits",
		lane("min_trust: 80"):                     "min_trust: must be a number, from 0 to 1",
		app("lane: otp"):                          "lane: must name a lane",
		app("lane_by_sender: {Bank: otp}"):        "lane_by_sender.Bank: must name a lane",
		app("countries: [GR, Greece]"):            "countries[1]: must hold only numbers, prefixes and country codes",
		app(`block: ["9991,1\n9992,2"]`):          "block[0]: must have one entry on a line, but line 1 has more",
		app(`block: ["9991\n99912345678.0"]`):     "but line 2 has something else",
		app(`country: GB, block: ["0900"]`):       "block[0]: has a number that begins with 0",
		app("countries: []"):                      "countries: is empty",
		app("prepaid: true"):                      "prices: is required for a prepaid account",
		app("stop_words: [ARRET]"):                "opt_out: must be true",
	} {
		if got := report(t, content); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAListReadsAsPeopleSaveIt(t *testing.T) {
	list := config.Destinations{"+999 1234-5678\r\n\r\n# from support\n\"009992\";;\ngr,\n", "9997, 9998"}.Table()
	for digits, want := range map[string]bool{"99912345678": true, "99920000000": true, "99980000000": true, "99912345679": false} {
		if _, found := list.Find(digits, ""); found != want {
			t.Errorf("%s: got %v", digits, found)
		}
	}
	if _, found := list.Find("306900000000", "GR"); !found {
		t.Error("the country is not listed")
	}
}

func TestAnAccountsSendersMayBeWrittenWithSpaces(t *testing.T) {
	a := config.Account{Senders: []string{"+999 555 01", "+999 556*", "My Bank"}, LaneBySender: map[string]messages.LaneName{"+999 555 01": "otp"}}
	p := a.Permissions()
	equal(t, p.LaneBySender["99955501"], "otp")
	for _, want := range []string{"99955501", "999556*", "My Bank"} {
		equal(t, slices.Contains(p.Senders, want), true)
	}
}
