package messages

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Money is an exact amount in millionths of the operator's currency.
type Money int64

const moneyDecimals = 6

var (
	decimal  = regexp.MustCompile(`^(-?[0-9]{1,12})(?:\.([0-9]{1,6})0*)?$`)
	errMoney = errors.New("must be a decimal number such as 0.045, with a point, and at most 12 digits before it and 6 after")
)

// ParseMoney reads a decimal number. It never rounds.
func ParseMoney(s string) (Money, error) {
	m := decimal.FindStringSubmatch(s)
	if m == nil {
		return 0, errMoney
	}
	n, err := strconv.ParseInt(m[1]+m[2]+strings.Repeat("0", moneyDecimals-len(m[2])), 10, 64)
	return Money(n), err
}

// String writes at least two decimals, and as many more as are needed.
func (m Money) String() string {
	digits, negative := strings.CutPrefix(strconv.FormatInt(int64(m), 10), "-")
	digits = strings.Repeat("0", max(0, moneyDecimals+1-len(digits))) + digits
	point := len(digits) - moneyDecimals
	s := digits[:point] + "." + digits[point:point+2] + strings.TrimRight(digits[point+2:], "0")
	if negative {
		return "-" + s
	}
	return s
}

// Times is the amount for so many parts.
func (m Money) Times(parts int) Money { return m * Money(parts) }

// MarshalText makes it a string in JSON, which no client will read as a float.
func (m Money) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText is ParseMoney.
func (m *Money) UnmarshalText(b []byte) (err error) {
	*m, err = ParseMoney(string(b))
	return err
}
