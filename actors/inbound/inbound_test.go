package inbound

import (
	"slices"
	"testing"

	"github.com/baton/baton/actors/optout"
	"github.com/baton/baton/messages"
)

func TestTheMostSpecificRuleWins(t *testing.T) {
	table := NewTable([]Rule{
		{Account: "anything"},
		{Account: "keyword", Keywords: []string{"stop", "ΝΑΙ"}},
		{Account: "number", Numbers: []string{"55501", "+99900000101"}},
		{Account: "both", Numbers: []string{"55501"}, Keywords: []string{"Join"}},
	})
	for want, cases := range map[messages.AccountName][][2]string{
		"both":     {{"55501", "  jOIN\nnow"}},
		"number":   {{"55501", "STOP"}, {"55501", "joining"}, {"55501", ""}, {"0099900000101", "join"}, {"99900000101", "x"}},
		"keyword":  {{"55502", "Stop it"}, {"55502", "ναι"}},
		"anything": {{"55502", "join"}, {"", ""}},
	} {
		for _, c := range cases {
			if got := table.Find(messages.Address{Value: c[0]}, c[1]).Account; got != want {
				t.Errorf("%q to %s went to %s, want %s", c[1], c[0], got, want)
			}
		}
	}
}

func TestAFragmentGoesOnlyWhereItMustBelong(t *testing.T) {
	table := NewTable([]Rule{
		{Account: "app", Numbers: []string{"55501", "55502"}},
		{Account: "quiz", Numbers: []string{"55501"}, Keywords: []string{"play"}},
		{Account: "rest"},
	})
	shared, own := table.FindFragment(messages.Address{Value: "55501"}), table.FindFragment(messages.Address{Value: "55502"})
	if shared != nil || own.Account != "app" {
		t.Errorf("on a shared number %v, and on an account's own %v", shared, own)
	}
}

func TestStopReachesEveryAccountThatCanBeRepliedToOnTheNumber(t *testing.T) {
	words := &optout.Words{Stop: optout.DefaultStop}
	table := NewTable([]Rule{
		{Account: "club", Numbers: []string{"55501"}, Keywords: []string{"JOIN", "HELP"}, OptOut: words},
		{Account: "pizza", Keywords: []string{"PIZZA"}, OptOut: words},
		{Account: "owner", Numbers: []string{"55502"}, OptOut: words},
	})
	for to, want := range map[string][]string{"55501": {"optout/club/9991", "optout/pizza/9991"}, "55502": {"optout/owner/9991"}} {
		in, got := &messages.Inbound{From: messages.Address{Value: "9991"}, To: messages.Address{Value: to}}, []string{}
		for _, row := range table.Listeners().optOuts(in, table.Find(in.To, "STOP"), "STOP", 1) {
			got = append(got, string(row.Key))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", to, got)
		}
	}
}
