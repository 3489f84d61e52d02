package config_test

import (
	"strings"
	"testing"

	"github.com/baton/baton/cmd/baton/config"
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
	list := config.Destinations{"+999 1234-5678\r\n\r\n\"009992\";gr,\n"}.Table()
	for digits, want := range map[string]bool{"99912345678": true, "99920000000": true, "99912345679": false} {
		if _, found := list.Find(digits, ""); found != want {
			t.Errorf("%s: got %v", digits, found)
		}
	}
	if _, found := list.Find("306900000000", "GR"); !found {
		t.Error("the country is not listed")
	}
}
