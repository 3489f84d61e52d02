package kannel

import "strings"

// UnifiedPrefix is Kannel's unified-prefix, such as "+999,00999,0;+,00". In each rule the first prefix replaces the others,
// and a first of "-" removes them.
type UnifiedPrefix string

// apply respells each of the numbers, which have spaces between.
func (u UnifiedPrefix) apply(numbers string) string {
	if u == "" {
		return numbers
	}
	list := strings.Fields(numbers)
	for i, number := range list {
		list[i] = u.respell(number)
	}
	return strings.Join(list, " ")
}

// respell stops at the first prefix that fits, even if that is a rule's own. An empty prefix fits every number.
func (u UnifiedPrefix) respell(number string) string {
	for rule := range strings.SplitSeq(string(u), ";") {
		official, _, _ := strings.Cut(rule, ",")
		for prefix := range strings.SplitSeq(rule, ",") {
			if rest, fits := strings.CutPrefix(number, prefix); fits {
				return strings.TrimPrefix(official, "-") + rest
			}
		}
	}
	return number
}
