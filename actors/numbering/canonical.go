package numbering

import (
	"strconv"
	"strings"

	"github.com/nyaruka/phonenumbers"

	"github.com/baton/baton/messages"
)

const tonNational = 2 // SMPP 3.4 section 5.2.5

// Canonical gives the international digits that lists, rates, prices and routes go by, however the number was spelt.
// Home, which may be empty, is the country of a national number. Short codes and names stay as they are.
func Canonical(a messages.Address, home messages.Country) string {
	digits, _ := read(a, home)
	return digits
}

// Normalise gives the address that goes to the carrier. With no home country that is the client's own.
func Normalise(a messages.Address, home messages.Country) messages.Address {
	if home == "" {
		return a
	}
	if digits, full := read(a, home); full {
		return International(digits)
	}
	return a
}

// International is the address of Canonical digits.
func International(digits string) messages.Address {
	return messages.Address{Value: digits, TON: messages.TONInternational, NPI: messages.NPIISDN}
}

// Full reports whether Canonical digits can be an international number, and so are no name, short code or national number.
func Full(digits string) bool {
	return len(digits) >= shortestNumber && digits[0] != '0' && allDigits(digits)
}

// read goes by the value before the type of number, which SMPP clients often get wrong.
func read(a messages.Address, home messages.Country) (digits string, full bool) {
	if digits = a.Digits(); !allDigits(digits) {
		number, err := messages.ParseRecipient(a.Value)
		if err != nil {
			return a.Value, false
		}
		digits = number.Value
	}
	if len(digits) < shortestNumber {
		return digits, false
	}
	marked := a.TON == messages.TONInternational || strings.HasPrefix(a.Value, "+")
	if r := regions[home]; r != nil && (!marked || digits[0] == '0') {
		digits = r.dial(digits, a.TON == tonNational, home)
	} else {
		digits, _ = cutZeros(digits)
	}
	return dropTrunk(digits), digits[0] != '0'
}

func cutZeros(digits string) (string, bool) {
	if rest, found := strings.CutPrefix(digits, "00"); found && Full(rest) {
		return rest, true
	}
	return digits, false
}

// dial reads digits as they would be meant in the region.
func (r *region) dial(digits string, national bool, home messages.Country) string {
	if abroad, found := r.cutExit(digits); found {
		return abroad
	}
	if rest, found := strings.CutPrefix(digits, r.trunk); found && r.trunk != "" && r.fits(rest) {
		return r.code + rest
	}
	if strings.HasPrefix(strings.TrimPrefix(digits, r.trunk), "0") || digits[0] == '0' {
		return parse(digits, home)
	}
	if national || r.mobile().match(digits) >= 0 || r.fits(digits) && !plausible(digits) {
		return r.code + digits
	}
	return digits
}

// cutExit takes 00 for an exit code everywhere, also where the region's own, such as 001, begins with it.
func (r *region) cutExit(digits string) (string, bool) {
	plain, zeros := cutZeros(digits)
	if zeros && plausible(plain) {
		return plain, true
	}
	if abroad, found := r.exit().cut(digits); found && Full(abroad) && !r.fits(digits) && (!zeros || plausible(abroad)) {
		return abroad, true
	}
	return plain, zeros
}

// plausible reports whether digits are a calling code and as much again as a mobile number has there.
func plausible(digits string) bool {
	z, national := zoneOf(digits)
	return z != nil && z.fits(national)
}

// parse is the slow way, for what is dialled with more than a trunk prefix: Argentina's 15, Brazil's carrier codes.
func parse(digits string, home messages.Country) string {
	n, err := phonenumbers.Parse(digits, string(home))
	if err != nil || digits[0] != '0' && !phonenumbers.IsValidNumber(n) {
		return digits
	}
	return strconv.Itoa(int(n.GetCountryCode())) + phonenumbers.GetNationalSignificantNumber(n)
}

// dropTrunk removes a trunk zero that was left after the calling code, since many carriers would deliver despite it.
func dropTrunk(digits string) string {
	z, national := zoneOf(digits)
	if z != nil && national[0] == '0' && z.regions[0].GetNationalPrefix() == "0" && z.fits(national[1:]) {
		return z.code + national[1:]
	}
	return digits
}

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return true
}
