package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// subject is a name in a route's expression.
type subject string

const (
	recipient subject = "to"
	sender    subject = "sender"
	label     subject = "smsc"
)

var (
	expectsPlus  = regexp.MustCompile(`\\\+|\[\+`)
	expectsZeros = regexp.MustCompile(`(^|[\^(|:])00`)
)

// matches also tries the spellings of a number that the pattern expects, since Baton's has no + or 00.
func (s subject) matches(pattern string) string {
	test := " matches " + strconv.Quote(pattern)
	tests := []string{string(s) + test}
	if (s == recipient || s == sender) && expectsPlus.MatchString(pattern) {
		tests = append(tests, `("+" + `+string(s)+")"+test)
	}
	if s == recipient && expectsZeros.MatchString(pattern) {
		tests = append(tests, `("00" + to)`+test)
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

func (s subject) in(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return string(s) + " in [" + strings.Join(quoted, ", ") + "]"
}

// and passes over empty conditions, which always hold.
func and(conditions ...string) string {
	return strings.Join(slices.DeleteFunc(conditions, func(c string) bool { return c == "" }), " && ")
}

func not(condition string) string { return "!(" + condition + ")" }

// internationalDigits spells a prefix as routes see numbers.
func internationalDigits(prefix string) string {
	if digits, found := strings.CutPrefix(prefix, "+"); found {
		return digits
	}
	return strings.TrimPrefix(prefix, "00")
}

var allDigits = regexp.MustCompile(`^[0-9]{1,20}$`)
