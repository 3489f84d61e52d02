package routing

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

// index files each rule under its most telling condition, so that a message meets only rules that might take it.
// Each list is in the rules' order.
type index struct {
	byPrefix  numbering.Prefixes[span]
	prefixed  []int // the lists of byPrefix
	byCountry map[messages.Country][]int
	byAccount map[messages.AccountName][]int
	others    []int
}

type span struct{ from, to int32 }

func newIndex(rules []Rule) index {
	x := index{byCountry: map[messages.Country][]int{}, byAccount: map[messages.AccountName][]int{}}
	byPrefix := map[string][]int{}
	for i := range rules {
		switch rule := &rules[i]; {
		case len(rule.ToPrefix) > 0:
			enter(byPrefix, rule.ToPrefix, i)
		case len(rule.Countries) > 0:
			enter(x.byCountry, rule.Countries, i)
		case len(rule.Accounts) > 0:
			enter(x.byAccount, rule.Accounts, i)
		default:
			x.others = append(x.others, i)
		}
	}
	x.pack(byPrefix)
	return x
}

// pack stores equal lists once, so that they stay in the processor's cache.
func (x *index) pack(byPrefix map[string][]int) {
	spans, stored := make(map[string]span, len(byPrefix)), map[string]span{}
	for prefix, list := range byPrefix {
		key := fmt.Sprint(list)
		if _, ok := stored[key]; !ok {
			stored[key] = span{int32(len(x.prefixed)), int32(len(x.prefixed) + len(list))}
			x.prefixed = append(x.prefixed, list...)
		}
		spans[prefix] = stored[key]
	}
	x.byPrefix = numbering.NewPrefixes(spans)
}

func (x *index) list(s *span) []int { return x.prefixed[s.from:s.to] }

func enter[K comparable](lists map[K][]int, keys []K, rule int) {
	for _, key := range keys {
		if list := lists[key]; len(list) == 0 || list[len(list)-1] != rule {
			lists[key] = append(list, rule)
		}
	}
}

// first returns the first rule that matches, or the number of rules.
func (r *Router) first(q *Query) int {
	first := len(r.rules)
	for _, s := range r.index.byPrefix.Of(q.Digits) {
		first = r.firstOf(r.index.list(s), first, q)
	}
	first = r.firstOf(r.index.byCountry[q.Country], first, q)
	first = r.firstOf(r.index.byAccount[q.Account], first, q)
	return r.firstOf(r.index.others, first, q)
}

func (r *Router) firstOf(list []int, before int, q *Query) int {
	for _, i := range list {
		if i >= before {
			break
		}
		if r.rules[i].unmet(q) == "" {
			return i
		}
	}
	return before
}

// Condition names a part of a rule's match, as the configuration spells it.
type Condition string

// conditions are a rule's, but for its prefixes, which the index answers for. They are nil if it has no others.
type conditions struct {
	countries set[messages.Country]
	accounts  set[messages.AccountName]
	lanes     set[messages.LaneName]
	types     set[messages.Type]
	labels    set[string]
	from      set[string]
	window    *Window
	expr      *Expression
}

func conditionsOf(r *Rule) *conditions {
	senders := make([]string, len(r.Senders))
	for i, sender := range r.Senders {
		senders[i] = string(foldSender(nil, sender))
	}
	c := conditions{setOf(r.Countries), setOf(r.Accounts), setOf(r.Lanes), setOf(r.Types), setOf(r.Labels), setOf(senders), r.Time, r.Expr}
	if reflect.ValueOf(c).IsZero() {
		return nil
	}
	return &c
}

// unmet returns the first condition that does not hold, the cheap ones first.
func (c *conditions) unmet(q *Query) Condition {
	switch {
	case c == nil:
	case !c.countries.admits(q.Country):
		return "country"
	case !c.accounts.admits(q.Account):
		return "account"
	case !c.lanes.admits(q.Lane):
		return "lane"
	case c.types != nil && !c.types[q.Content.Type()]:
		return "type"
	case !c.labels.admits(q.Label):
		return "smsc"
	case c.from != nil && !c.from[string(foldSender(make([]byte, 0, senderRoom), q.From.Value))]:
		return "sender"
	case c.window != nil && !c.window.holds(q.departure()):
		return "time"
	case c.expr != nil && !c.expr.holds(q):
		return "expr"
	}
	return ""
}

// departure is when the message is due to leave, which is what a night rate goes by.
func (q *Query) departure() time.Time { return max(q.Now, q.SendAt).Time() }

// set is nil where any value will do.
type set[T comparable] map[T]bool

func setOf[T comparable](values []T) set[T] {
	if len(values) == 0 {
		return nil
	}
	s := make(set[T], len(values))
	for _, v := range values {
		s[v] = true
	}
	return s
}

func (s set[T]) admits(v T) bool { return s == nil || s[v] }

// senderRoom holds any sender, so that folding one allocates nothing.
const senderRoom = 32

// foldSender appends a sender without its plus and its capitals.
func foldSender(b []byte, sender string) []byte {
	for _, c := range []byte(strings.TrimPrefix(sender, "+")) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		b = append(b, c)
	}
	return b
}

// Days is a set of weekdays, with a bit for each time.Weekday. Zero is every day.
type Days uint8

// Window is a time of day, on some days of the week.
type Window struct {
	Days Days
	// From and Until are minutes on the local clock. Unless Until is the later, the window runs past midnight,
	// and belongs to the day on which it opened.
	From, Until int
	Zone        *time.Location
}

func (w *Window) holds(t time.Time) bool {
	t = t.In(w.Zone)
	hour, minute, _ := t.Clock()
	now, day := hour*60+minute, t.Weekday()
	switch overnight := w.Until <= w.From; {
	case overnight && now < w.Until:
		day = (day + 6) % 7
	case now < w.From, !overnight && now >= w.Until:
		return false
	}
	return w.Days == 0 || w.Days&(1<<day) != 0
}
