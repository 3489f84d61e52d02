package numbering_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/nyaruka/phonenumbers"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

// Countries cannot be tested under 999, so the numbers here are the library's examples or from ranges kept for fiction.

func international(n *phonenumbers.PhoneNumber) string {
	return phonenumbers.Format(n, phonenumbers.E164)[1:]
}

func TestCountryAgreesWithTheLibrary(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for region := range phonenumbers.GetSupportedRegions() {
		example := phonenumbers.GetExampleNumber(region)
		code, tries := int(example.GetCountryCode()), 1
		if len(phonenumbers.GetRegionCodesForCountryCode(code)) > 1 {
			tries = 100
		}
		for digits := []byte(international(example)); tries > 0; tries-- {
			if n, err := phonenumbers.Parse("+"+string(digits), ""); err == nil && international(n) == string(digits) && phonenumbers.IsValidNumber(n) {
				if got, want := numbering.CountryOf(string(digits)), phonenumbers.GetRegionCodeForNumber(n); string(got) != want {
					t.Errorf("%s is in %q, want %s", digits, got, want)
				}
				compared++
			} else {
				digits = []byte(international(example))
			}
			national := digits[len(strconv.Itoa(code)):]
			national[random.IntN(len(national))] = byte('0' + random.IntN(10))
		}
	}
	if compared < 1000 {
		t.Errorf("only %d numbers were valid", compared)
	}
}

func TestCountryOfOddNumbers(t *testing.T) {
	for digits, want := range map[string]messages.Country{
		"": "", "55501": "", "9991234567": "", "88212345678": "", "07700900123": "", "Acme Corp": "",
		"447700900123": "GB", "14165550100": "CA", "1876555010099": "JM", "1x765550100": "US",
	} {
		if got := numbering.CountryOf(digits); got != want {
			t.Errorf("%q is in %q, want %q", digits, got, want)
		}
	}
}

func TestEveryCountrysMobileIsReadInEverySpelling(t *testing.T) {
	for region := range phonenumbers.GetSupportedRegions() {
		n := phonenumbers.GetExampleNumberForType(region, phonenumbers.MOBILE)
		if n == nil || region == "AR" { // the library misspells that one's national form
			continue
		}
		want, home := international(n), messages.Country(region)
		for _, typed := range []string{want, "+" + want, "00" + want, phonenumbers.NormalizeDigitsOnly(phonenumbers.Format(n, phonenumbers.NATIONAL))} {
			a, _ := messages.ParseRecipient(typed)
			if got := numbering.Canonical(a, home); got != want && len(typed) > 6 {
				t.Errorf("%s in %s is %s, want %s", typed, home, got, want)
			}
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, c := range []struct {
		value string
		ton   byte
		home  messages.Country
		want  string
	}{
		{"+009991234567", 1, "", "9991234567"},
		{"999 123-4567", 5, "", "9991234567"},
		{"4407700900123", 1, "", "447700900123"},
		{"07700900123", 0, "", "07700900123"},
		{"07700900123", 1, "GB", "447700900123"},
		{"7700900123", 2, "GB", "447700900123"},
		{"12025550100", 0, "GB", "12025550100"},
		{"99912345678", 0, "GB", "99912345678"},
		{"9991234567", 1, "GB", "9991234567"},
		{"4165550100", 0, "US", "14165550100"},
		{"0119991234567", 0, "US", "9991234567"},
		{"8109991234567", 0, "RU", "9991234567"},
		{"0111523456789", 0, "AR", "5491123456789"},
		{"001112025550100", 0, "AU", "12025550100"},
		{"00123", 0, "GB", "00123"},
		{"0000000", 0, "", "0000000"},
		{"Acme Corp", 5, "GB", "Acme Corp"},
	} {
		if got := numbering.Canonical(messages.Address{Value: c.value, TON: c.ton}, c.home); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestOnlyAHomeCountryChangesWhatTheCarrierGets(t *testing.T) {
	full, short := messages.Address{Value: "009991234567", Bare: true}, messages.Address{Value: "55501", Bare: true}
	if numbering.Normalise(full, "") != full || numbering.Normalise(short, "GB") != short {
		t.Error("an address changed")
	}
	if got := numbering.Normalise(full, "GB").String(); got != "+9991234567" {
		t.Error(got)
	}
}

func TestTheMostSpecificDestinationWins(t *testing.T) {
	d := numbering.NewDestinations(map[string]int{"default": 1, "1": 2, "JM": 3, "187655": 4, "999": 5, "9991": 6, "GB": 7, "447": 8})
	for digits, want := range map[string]int{
		"55501": 1, "Acme": 1, "12025550100": 2, "18762220100": 3, "18765550100": 4, "9992000000": 5, "9991000000": 6,
		"442079460000": 7, "447700900123": 8,
	} {
		if got, _ := d.Find(digits, numbering.CountryOf(digits)); got != want {
			t.Errorf("%s finds %d, want %d", digits, got, want)
		}
	}
	for _, d := range []*numbering.Destinations[int]{nil, numbering.NewDestinations(map[string]int{"9991": 1})} {
		if _, found := d.Find("999", ""); found {
			t.Error("found what is not there")
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, c := range [][2]string{{"9991234567", ""}, {"14165550100", ""}, {"14165550100", "GB"}, {"07700900123", "GB"}} {
		b.Run(c[0]+c[1], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				numbering.CountryOf(numbering.Canonical(messages.Address{Value: c[0]}, messages.Country(c[1])))
			}
		})
	}
}
