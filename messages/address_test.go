package messages

import (
	"reflect"
	"strings"
	"testing"
)

func TestAddressesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]Address{
		"+99900000101":          {Value: "99900000101", TON: 1, NPI: 1},
		" +999 (0)12 345-67.8 ": {Value: "99912345678", TON: 1, NPI: 1},
		"(099) 900":             {Value: "099900", Bare: true},
		"My Shop":               {Value: "My Shop", TON: 5},
		"4you":                  {Value: "4you", TON: 5},
		"":                      {},
		"Twelve chars":          {},
		"Shop\x00":              {},
		"123456789012345678901": {},
	} {
		sender, err := ParseSender(typed)
		if sender != want || (err == nil) != (want.Value != "") {
			t.Errorf("sender %q: %+v, %v", typed, sender, err)
		}
		if _, err := ParseRecipient(typed); (err == nil) != (want.Value != "" && want.TON != TONAlphanumeric) {
			t.Errorf("recipient %q: %v", typed, err)
		}
	}
}

func TestQueueNamesReadBack(t *testing.T) {
	for _, q := range []Queue{
		{Kind: PendingQueue, Node: "n", Account: "app", Priority: 3, Route: Route{[]ProviderName{"a", "b"}, Failover}},
		{Kind: RoutedQueue, Node: "n", Account: "app", Epoch: 12, Route: Route{Providers: []ProviderName{"a"}}},
		{Kind: CallbackQueue, Node: "n", Account: "app", Origin: "https://app.example:8443"},
	} {
		if name := q.Name(); !reflect.DeepEqual(name.Parse(), q) || name.Kind() != q.Kind {
			t.Errorf("%q reads as %+v", name, name.Parse())
		}
	}
}

func FuzzAddresses(f *testing.F) {
	f.Add("+999 (0)12 345")
	f.Fuzz(func(t *testing.T, typed string) {
		a, err := ParseSender(typed)
		if err != nil {
			return
		}
		if again, _ := ParseSender(a.String()); again != a || len(a.Value) > maxDigits || strings.ContainsRune(a.Value, 0) {
			t.Fatalf("%q gave %+v, and then %+v", typed, a, again)
		}
	})
}
