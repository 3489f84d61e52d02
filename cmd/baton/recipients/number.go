package recipients

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/baton/baton/messages"
)

// What a spreadsheet makes of a phone number that it takes for a quantity.
var (
	scientific = regexp.MustCompile(`^(\+?\d)(?:[.,](\d+))?[eE]\+?(\d{1,3})$`)
	decimal    = regexp.MustCompile(`^(\+?\d+)[.,]00?$`)
	grouped    = regexp.MustCompile(`^(\+?\d{1,3}(?:[,.' ’]\d{3})+)(?:([.,])00?)?$`)
	date       = regexp.MustCompile(`^(\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./]\d{4})$`)

	groupMarks = strings.NewReplacer(",", "", "'", "", "’", "")
)

// shortestNumber tells a phone number from a row's number or a year, where no heading does.
const shortestNumber = 7

// plain drops the marks that keep a cell as text, and the invisible ones that come with a number copied from a phone.
func plain(cell string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Pd, r):
			return '-'
		}
		return r
	}, cell), `'’=" `)
}

func readNumber(cell string) (string, error) {
	s := plain(cell)
	if parts := scientific.FindStringSubmatch(s); parts != nil {
		if exponent, _ := strconv.Atoi(parts[3]); exponent != len(parts[2]) {
			return "", fmt.Errorf("the spreadsheet has rounded the number to %.40s; format the column as text, and enter or import the numbers again", s)
		}
		s = parts[1] + parts[2]
	} else if parts := decimal.FindStringSubmatch(s); parts != nil {
		s = parts[1]
	} else if parts := grouped.FindStringSubmatch(s); parts != nil && !strings.ContainsAny(parts[1], parts[2]) {
		s = groupMarks.Replace(parts[1]) // a mark that also parts the groups begins no decimals
	}
	switch number, err := messages.ParseRecipient(s); {
	case s == "":
		return "", errors.New("has no number")
	case s[0] == '-' || date.MatchString(s):
		return "", fmt.Errorf("%.40q is a sum or a date, not a phone number; format the column as text, and enter it again", s)
	case err != nil:
		return "", fmt.Errorf("the recipient %.40q %w", cell, err)
	default:
		return number.String(), nil
	}
}

func looksLikeNumber(cell string) bool {
	number, _ := readNumber(cell)
	return len(number) >= shortestNumber || scientific.MatchString(plain(cell))
}

// mistyped reports whether a cell that is no number was meant for one: it is mostly digits.
func mistyped(cell string) bool {
	digits := 0
	for _, r := range cell {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return 2*digits > len(cell)
}
