package messages

import (
	"errors"
	"strings"
)

// Types of number and numbering plans, from SMPP 3.4 sections 5.2.5 and 5.2.6.
const (
	TONInternational = 1
	TONAlphanumeric  = 5
	NPIISDN          = 1
)

const (
	maxDigits  = 20 // SMPP 3.4 section 4.4.1
	maxLetters = 11 // 3GPP TS 23.040 section 9.1.2.5
)

// Address is a sender or a recipient.
type Address struct {
	Value    string // without a leading plus, unless an SMPP client sent one
	TON, NPI byte
	Bare     bool // digits with no plus: the provider's configuration gives TON and NPI
}

// ParseRecipient reads a number as people type it: digits, perhaps after a plus, perhaps with separators.
func ParseRecipient(s string) (Address, error) {
	if a, ok := parseNumber(s); ok {
		return a, nil
	}
	return Address{}, errors.New("must be a number of 1 to 20 digits, with or without a leading +")
}

// ParseSender reads a number, or a name that a handset can show.
func ParseSender(s string) (Address, error) {
	if a, ok := parseNumber(s); ok {
		return a, nil
	}
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	if s = strings.TrimSpace(s); s == "" || len(s) > maxLetters || strings.ContainsFunc(s, unprintable) {
		return Address{}, errors.New("must be a number of up to 20 digits, or a name of up to 11 ASCII characters")
	}
	return Address{Value: s, TON: TONAlphanumeric}, nil
}

func parseNumber(s string) (Address, bool) {
	digits, plus := strings.CutPrefix(strings.TrimSpace(s), "+")
	// In "+44 (0)20…" the zero is dialled only from inside the country.
	if plus {
		digits = strings.Replace(digits, "(0)", "", 1)
	}
	digits = strings.Map(func(r rune) rune {
		if (r < '0' || r > '9') && strings.ContainsRune(" -.()\u00a0", r) {
			return -1
		}
		return r
	}, digits)
	if digits == "" || len(digits) > maxDigits || strings.Trim(digits, "0123456789") != "" {
		return Address{}, false
	}
	if plus {
		return Address{Value: digits, TON: TONInternational, NPI: NPIISDN}, true
	}
	return Address{Value: digits, Bare: true}, true
}

// String gives an international number its plus.
func (a Address) String() string {
	if a.TON == TONInternational && !strings.HasPrefix(a.Value, "+") {
		return "+" + a.Value
	}
	return a.Value
}

// Digits is the value without a plus, for comparing and routing.
func (a Address) Digits() string { return strings.TrimPrefix(a.Value, "+") }
