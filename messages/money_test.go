package messages

import "testing"

func TestMoneyIsExact(t *testing.T) {
	for given, want := range map[string]string{
		"0": "0.00", "12": "12.00", "0.1": "0.10", "-0.000001": "-0.000001", "0.0450000": "0.045", "999999999999.999999": "999999999999.999999",
		"": "", "1,5": "", "1e3": "", "0.0000001": "", "1000000000000": "", "NaN": "",
	} {
		if amount, err := ParseMoney(given); (err == nil) != (want != "") || err == nil && amount.String() != want {
			t.Errorf("%q: got %v, %v", given, amount, err)
		}
	}
}
