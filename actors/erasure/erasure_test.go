package erasure

import (
	"strings"
	"testing"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func subject(t *testing.T, number string) *Subject {
	t.Helper()
	s, err := NewSubject(number, []accounts.Account{
		{Name: "london", Permissions: accounts.Permissions{Home: "GB"}}, {Name: "anywhere"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatIsNoWholeNumberIsRefusedAndNotRepeated(t *testing.T) {
	for _, given := range []string{"", "Shop", "12345", "+999 1234 567x"} {
		if _, err := NewSubject(given, nil); err == nil || given != "" && strings.Contains(err.Error(), given) {
			t.Errorf("%q: %v", given, err)
		}
	}
}

// The numbers are from the range that Ofcom keeps for drama, since code 999 has no national form.
func TestANationalNumberIsReadAsItsAccountReadsIt(t *testing.T) {
	s := subject(t, "+44 7700 900123")
	for _, c := range []struct {
		account messages.AccountName
		number  string
		want    bool
	}{
		{"anywhere", "447700900123", true}, {"anywhere", "00447700900123", true}, {"london", "+447700900123", true},
		{"london", "07700900123", true}, {"", "07700900123", true}, {"anywhere", "07700900123", false},
		{"london", "07700900124", false}, {"london", "4477009001234", false}, {"london", "", false},
	} {
		address := messages.Address{Value: c.number}
		for _, r := range []messages.Request{{To: address}, {From: address}, {AskedFrom: c.number}} {
			if r.Account = c.account; s.InMessage(&messages.Message{Request: &r}) != c.want {
				t.Errorf("%+v: want %v", r, c.want)
			}
		}
	}
}

func TestAReceiptsTextCountsOnlyForTheWholeNumber(t *testing.T) {
	s := subject(t, "+99912345678")
	for raw, want := range map[string]bool{"id:1 to:+99912345678 stat:DELIVRD": true, "id:1999123456789": false, "": false} {
		if s.InNotice(&messages.Notice{Receipt: messages.Receipt{Raw: raw}}) != want {
			t.Errorf("%q: want %v", raw, want)
		}
	}
}

func TestACancellationIsNotToldToAURLThatHoldsTheNumber(t *testing.T) {
	event := messages.Event{From: messages.Address{Value: "Shop"}, To: messages.Address{Value: "99912345678"}}
	u := persistence.Unit{Notices: []*messages.Notice{
		{Event: event, URL: "https://app.example/dlr?to=%2B99912345678"}, {Event: event, URL: "https://app.example/dlr"},
	}}
	subject(t, "+99912345678").ScrubUnit(&u)
	if len(u.Notices) != 1 || u.Notices[0].URL != "https://app.example/dlr" || u.Notices[0].Event.To.Value != "" || u.Notices[0].Event.From != event.From {
		t.Errorf("%d notices, the first %+v", len(u.Notices), u.Notices[0])
	}
}
