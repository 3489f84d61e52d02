package importer

import (
	"regexp"
	"slices"
	"strings"
)

// linkRules say which messages a link takes. A nil list is not set, and an empty one holds nothing.
type linkRules struct {
	allowedIDs, deniedIDs, preferredIDs []string
	allowed, denied, preferred          prefixes

	allowedIDsLike, deniedIDsLike          *regexp.Regexp
	allowedLike, deniedLike, preferredLike *regexp.Regexp
}

type prefixes map[string]bool

func (p prefixes) match(number string) bool {
	for n := range len(number) + 1 {
		if p[number[:n]] {
			return true
		}
	}
	return false
}

func (k *fromKannel) linkRules(g *group) linkRules {
	ids := func(key string) []string {
		if s := g.take(key); s != nil {
			return append([]string{}, split(s.value, ';')...)
		}
		return nil
	}
	return linkRules{
		ids("allowed-smsc-id"), ids("denied-smsc-id"), ids("preferred-smsc-id"),
		k.prefixes(g, "allowed-prefix"), k.prefixes(g, "denied-prefix"), k.prefixes(g, "preferred-prefix"),
		k.pattern(g, "allowed-smsc-id-regex"), k.pattern(g, "denied-smsc-id-regex"),
		k.pattern(g, "allowed-prefix-regex"), k.pattern(g, "denied-prefix-regex"), k.pattern(g, "preferred-prefix-regex"),
	}
}

func (k *fromKannel) prefixes(g *group, key string) prefixes {
	s := g.take(key)
	if s == nil {
		return nil
	}
	set := prefixes{}
	if strings.HasPrefix(s.value, ";") { // to Kannel an empty prefix, which every number has
		set[""] = true
	}
	for _, prefix := range split(s.value, ';') {
		switch digits := internationalDigits(prefix); {
		case digits == "":
			k.remark(s, "%q now stands for every number that does not begin with a national 0", prefix)
			for _, first := range "123456789" {
				set[string(first)] = true
			}
		case allDigits.MatchString(digits):
			set[digits] = true
			k.spelt(s, prefix)
		default:
			k.remark(s, "%q is left out: it matches no number in Kannel either", prefix)
		}
	}
	return set
}

// spelt points out a prefix that an earlier list has only in another spelling: Kannel told the two apart.
func (k *fromKannel) spelt(s *setting, prefix string) {
	digits := internationalDigits(prefix)
	first := k.spellings[digits]
	if first.list == nil {
		k.spellings[digits] = spelling{s, prefix}
	} else if first.prefix != prefix && !strings.Contains(";"+s.value+";", ";"+first.prefix+";") {
		k.remark(s, "%q is now the same prefix as %q on line %d; check the routes", prefix, first.prefix, first.list.line)
	}
}

type spelling struct {
	list   *setting
	prefix string
}

func (k *fromKannel) pattern(g *group, key string) *regexp.Regexp {
	s := g.take(key)
	if s == nil {
		return nil
	}
	pattern, err := regexp.CompilePOSIX(s.value)
	if err != nil {
		k.fail(s, err.Error())
	} else if !strings.Contains(key, "smsc-id") {
		k.remark(s, "now sees a number's international digits, however it was spelt; try it with baton route")
	}
	return pattern
}

// outcome says which of some patterns match, and is the condition for just that.
type outcome struct {
	matched   []string
	condition string
}

func (o outcome) has(p *regexp.Regexp) bool {
	return p != nil && slices.Contains(o.matched, p.String())
}

// outcomes lists every way that the patterns can fall.
func outcomes(s subject, patterns []string) []outcome {
	all := []outcome{{}}
	for _, pattern := range patterns {
		var next []outcome
		for _, o := range all {
			test := s.matches(pattern)
			next = append(next, outcome{append(slices.Clone(o.matched), pattern), and(o.condition, test)}, outcome{o.matched, and(o.condition, not(test))})
		}
		all = next
	}
	return all
}

// probe stands for all the messages that no rule tells apart.
type probe struct {
	label               string // empty for none, and unlisted for one that no list names
	prefix              string // the longest that any list names
	labelLike, numberIs outcome
}

const unlisted = ";"

type standing int

const (
	barred standing = iota
	usable
	preferred
)

// judge follows smscconn_usable in Kannel's gw/smscconn.c.
func (r *linkRules) judge(m *probe) standing {
	switch {
	case r.allowedIDs != nil && !slices.Contains(r.allowedIDs, m.label), slices.Contains(r.deniedIDs, m.label),
		r.allowedIDsLike != nil && !m.labelLike.has(r.allowedIDsLike), r.allowedIDsLike == nil && m.labelLike.has(r.deniedIDsLike),
		excluded(r.allowed != nil, r.denied != nil, r.allowed.match(m.prefix), r.denied.match(m.prefix)),
		excluded(r.allowedLike != nil, r.deniedLike != nil, m.numberIs.has(r.allowedLike), m.numberIs.has(r.deniedLike)):
		return barred
	case slices.Contains(r.preferredIDs, m.label), r.preferred.match(m.prefix), m.numberIs.has(r.preferredLike):
		return preferred
	}
	return usable
}

// excluded takes an allowed list alone as the only numbers, and beside a denied list as the exceptions to that.
func excluded(hasAllowed, hasDenied, allowed, denied bool) bool {
	if hasDenied {
		return denied && !allowed
	}
	return hasAllowed && !allowed
}
