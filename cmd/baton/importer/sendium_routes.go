package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

const mostRuleVisits = 100_000 // tables that lead to tables multiply

// rule is a line of routingTable.conf.
type rule struct {
	at     *setting
	target string
	tests  []test
}

type test struct {
	attribute, operator, value string
	negated                    bool
}

func parseRule(at *setting, parts []string) rule {
	r := rule{at: at, target: parts[0]}
	operators := strings.Split(parts[2], "~~")
	padding := make([]string, len(operators))
	attributes, values := append(strings.Split(parts[1], "~~"), padding...), append(strings.Split(parts[3], "~~"), padding...)
	for i, operator := range operators {
		operator, negated := strings.CutPrefix(operator, "!")
		r.tests = append(r.tests, test{attributes[i], operator, values[i], negated})
	}
	return r
}

// reach is the messages that get as far as a rule, and pass it.
type reach struct {
	types    []messages.Type
	accounts []messages.AccountName
	prefix   string
	expr     string
	unknown  *setting // a rule on the way that Baton cannot express
}

// tableWalk lays the tables out as one list, in the order that Sendium tries their rules.
type tableWalk struct {
	*fromSendium
	everyone []messages.AccountName
	visits   int
}

func (s *fromSendium) routes() {
	w := tableWalk{fromSendium: s}
	for _, c := range s.clients {
		w.everyone = append(w.everyone, c.name)
	}
	w.walk([]string{firstTable}, reach{types: messages.Types, accounts: w.everyone})
}

func (w *tableWalk) walk(path []string, outer reach) {
	rules := w.tables[path[len(path)-1]]
	for i := 0; i < len(rules) && len(w.faults) == 0; i++ {
		r, in := rules[i], w.narrow(outer, rules[i])
		// Neighbours that send several types to one target make one route.
		for ; i+1 < len(rules) && byType(r) && byType(rules[i+1]) && rules[i+1].target == r.target; i++ {
			in.types = union(in.types, w.narrow(outer, rules[i+1]).types)
		}
		if w.visits++; w.visits > mostRuleVisits {
			w.fail(r.at, "the tables make too many routes")
		}
		w.follow(path, r, in)
	}
}

func byType(r rule) bool {
	_, known := compare(r.tests[0], 0)
	return len(r.tests) == 1 && r.tests[0].attribute == "type" && known
}

func (w *tableWalk) follow(path []string, r rule, in reach) {
	provider, isWorker := w.targets[r.target]
	switch _, isTable := w.tables[r.target]; {
	case len(in.types) == 0 || len(in.accounts) == 0:
		w.drop(r.at, "no client's message matches it; receipts return to their senders without a rule")
	case strings.HasPrefix(r.target, "+"):
		w.drop(r.at, "Baton sends no copies")
	case isTable && slices.Contains(path, r.target):
		w.fail(r.at, "leads back to its own table")
	case isTable:
		w.walk(append(slices.Clone(path), r.target), in)
	case !isWorker:
		w.drop(r.at, "its target is no table or enabled worker, so Sendium passes over it too")
	case in.unknown != nil:
		w.hold(in.unknown, "write it as a route, since its messages would take a later one")
	case provider == "":
		w.hold(r.at, "write it as a route or an account's inbound, since its target is no carrier")
	default:
		w.Routes = append(w.Routes, config.Route{Match: w.match(in), Providers: []messages.ProviderName{provider}})
	}
}

func (w *tableWalk) match(in reach) config.Match {
	m := config.Match{Expr: in.expr}
	if len(in.types) < len(messages.Types) {
		m.Type = in.types
	}
	if len(in.accounts) < len(w.everyone) {
		m.Account = in.accounts
	}
	if in.prefix != "" {
		m.ToPrefix = []string{in.prefix}
	}
	return m
}

var (
	typeCodes = map[messages.Type]int{"gsm": 0, "binary": 10, "unicode": 11, "flash": 14}
	subjects  = map[string]subject{"to": recipient, "from": sender, "body": "text", "message_center": label}
)

func (w *tableWalk) narrow(in reach, r rule) reach {
	r.at.taken = true
	for _, t := range r.tests {
		if !w.apply(&in, t) {
			in.unknown = r.at
		}
	}
	return in
}

// apply reports whether Baton can express the test.
func (w *tableWalk) apply(in *reach, t test) (known bool) {
	digits := internationalDigits(t.value)
	switch {
	case t.operator == "default":
		return !t.negated
	case t.attribute == "type":
		if _, known = compare(t, 0); known {
			in.types = slices.DeleteFunc(slices.Clone(in.types), func(kind messages.Type) bool {
				holds, _ := compare(t, typeCodes[kind])
				return !holds
			})
		}
		return known
	case t.attribute == "owner_id" || t.attribute == "product":
		return w.byClient(in, t)
	case t.attribute == "to" && t.operator == "startsWith" && !t.negated && in.prefix == "" && allDigits.MatchString(digits):
		in.prefix = digits
		return true
	}
	condition, _ := t.onText(subjects[t.attribute])
	in.expr = and(in.expr, condition)
	return condition != "" && subjects[t.attribute] != ""
}

// byClient picks accounts. Over HTTP the account parameter, which Baton keeps as the reference, stands in for the owner.
func (w *tableWalk) byClient(in *reach, t test) bool {
	condition, holds := t.onText("reference")
	if holds == nil {
		return false
	}
	var names []string
	for _, c := range w.clients {
		if t.attribute == "owner_id" && holds(c.owner) || t.attribute == "product" && holds(c.product) {
			names = append(names, string(c.name))
		}
	}
	if t.attribute == "owner_id" && slices.ContainsFunc(w.clients, func(c client) bool { return c.http }) {
		in.expr = and(in.expr, fmt.Sprintf(`(reference == "" ? %s : %s)`, subject("account").in(names), condition))
	} else {
		in.accounts = slices.DeleteFunc(slices.Clone(in.accounts), func(name messages.AccountName) bool { return !slices.Contains(names, string(name)) })
	}
	return true
}

func compare(t test, n int) (holds, known bool) {
	value, err := strconv.Atoi(t.value)
	holds, known = map[string]bool{"==": n == value, ">": n > value, ">=": n >= value, "<": n < value, "<=": n <= value}[t.operator]
	return holds != t.negated, known && err == nil
}

// onText gives a test both as an expression and as a function, or neither. Sendium's null is the empty text.
func (t test) onText(s subject) (condition string, holds func(string) bool) {
	value := t.value
	if t.operator != "matches" && t.operator != "endsWith" {
		switch s {
		case recipient:
			value = internationalDigits(value)
		case sender:
			value = strings.TrimPrefix(value, "+")
		default:
		}
	}
	literal, quoted := regexp.QuoteMeta(value), strconv.Quote(value)
	form, known := map[string]struct{ pattern, operation string }{
		"equals": {"^" + literal + "$", " == " + quoted}, "equalsIgnoreCase": {"(?i)^" + literal + "$", ""},
		"startsWith": {"^" + literal, " startsWith " + quoted}, "endsWith": {literal + "$", " endsWith " + quoted},
		"matches": {"^(?:" + value + ")$", ""}, "isNull": {"^$", ` == ""`},
	}[t.operator]
	pattern, err := regexp.Compile(form.pattern)
	if !known || err != nil || value == "" && t.value != "" { // a bare + or 00 asks how a number was spelt
		return "", nil
	}
	if condition = string(s) + form.operation; form.operation == "" {
		condition = s.matches(form.pattern)
	}
	nullable := t.operator != "isNull" && pattern.MatchString("")
	if nullable && s == label {
		condition = and(`smsc != ""`, condition)
	}
	if t.negated {
		condition = not(condition)
	}
	return condition, func(text string) bool { return (pattern.MatchString(text) && (text != "" || !nullable)) != t.negated }
}
