package importer

import (
	"fmt"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/cmd/baton/config"
)

const lineWidth = 110

// marshal writes what differs from the defaults, and puts on one line what fits there.
func marshal(c config.Config) string {
	return strings.Join(block(reflect.ValueOf(c), lineWidth), "\n") + "\n"
}

type entry struct {
	key   string
	value reflect.Value
}

func entries(v reflect.Value) (all []entry) {
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			all = append(all, entry{quote(key.String()), value})
		}
		slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.key, b.key) })
		return all
	}
	for field, value := range v.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); !value.IsZero() {
			if key == "tag" {
				value = reflect.ValueOf(fmt.Sprintf("0x%04X", value.Interface()))
			}
			all = append(all, entry{key, reflect.Indirect(value)})
		}
	}
	return all
}

func isMapping(t reflect.Type) bool {
	return t.Kind() == reflect.Map || t.Kind() == reflect.Struct && t != reflect.TypeFor[netip.Prefix]()
}

func block(v reflect.Value, width int) (lines []string) {
	const indent = "  "
	for _, e := range entries(v) {
		line, t := e.key+": "+flow(e.value), e.value.Type()
		list := t.Kind() == reflect.Slice && isMapping(t.Elem())
		if !list && (!isMapping(t) || len(line) <= width) {
			lines = append(lines, line)
			continue
		}
		lines = append(lines, e.key+":")
		if !list {
			lines = append(lines, indented(block(e.value, width-len(indent)), indent, indent)...)
			continue
		}
		for _, item := range e.value.Seq2() {
			lines = append(lines, indented(block(item, width-2*len(indent)), indent+"- ", indent+indent)...)
		}
	}
	return lines
}

func indented(lines []string, first, rest string) []string {
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

func flow(v reflect.Value) string {
	var items []string
	switch {
	case isMapping(v.Type()):
		for _, e := range entries(v) {
			items = append(items, e.key+": "+flow(e.value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			items = append(items, flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case v.Kind() == reflect.String:
		return quote(v.String())
	case v.Type() == reflect.TypeFor[time.Duration]():
		return idleUnits.ReplaceAllString(time.Duration(v.Int()).String(), "$1")
	}
	return quote(fmt.Sprint(v.Interface()))
}

var (
	idleUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

	// Baton reads a value by its key, so digits need no quotes. Those that other tools would misread get them.
	plain    = regexp.MustCompile(`^(0|0x[0-9A-F]+|[A-Za-z1-9][\w./-]*)$`)
	reserved = regexp.MustCompile(`(?i)^(null|off)$`)
)

// quote keeps every character, and keeps ${ from being read as a variable.
func quote(s string) string {
	if plain.MatchString(s) && !reserved.MatchString(s) {
		return s
	}
	s = strings.ReplaceAll(s, "${", "$${")
	if strings.ContainsAny(s, `"\`) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return strconv.Quote(s)
}
