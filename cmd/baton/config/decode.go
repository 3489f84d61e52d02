package config

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// maxValues bounds the work that aliases can multiply.
const maxValues = 500_000

// decoder fills a Config from nodes. Unlike the library's, it goes on after an error and never guesses a scalar's type.
type decoder struct {
	dir      string // of the file
	problems Problems
	lines    map[Key]int
	spoiled  map[Key]bool // keys that could not be read, so that their absence is not reported too
	values   int
}

// bounds is what a field's tags allow.
type bounds struct {
	zero bool
	max  float64 // 0 is no limit
	path bool    // a relative one starts at the configuration file
}

func (d *decoder) fail(line int, key Key, detail string) {
	d.problems.add(line, key, "%s", detail)
	d.spoiled[key] = true
}

// exhausted counts one more value.
func (d *decoder) exhausted(n *node) bool {
	if d.values++; d.values == maxValues {
		d.fail(n.line, "", "the file holds 500,000 values or more, counting those that aliases repeat")
	}
	return d.values >= maxValues
}

func (d *decoder) decode(n *node, into reflect.Value, key Key, b bounds) {
	switch t := into.Type(); {
	case d.exhausted(n):
	case n.kind == unreadable:
		d.fail(n.line, key, n.text)
	case t.Kind() == reflect.Pointer:
		into.Set(reflect.New(t.Elem()))
		d.decode(n, into.Elem(), key, b)
	case isScalar(t) && (t.Kind() != reflect.Map || n.kind != mapping): // a Tariff has both forms
		if err := d.scalar(n, into, b); err != nil {
			d.fail(n.line, key, err.Error())
		}
	case t.Kind() == reflect.Slice:
		d.list(n, into, key)
	case n.kind != mapping && n.kind != null:
		d.fail(n.line, key, "must be a mapping (key: value, with a space after the colon)")
	default:
		d.mapping(n, into, key)
	}
}

func (d *decoder) scalar(n *node, into reflect.Value, b bounds) error {
	switch n.kind {
	case null:
		return errors.New("has no value; put quotes around one that starts with # or &, or is the word null")
	case list, mapping:
		return errors.New("must be a single value; put quotes around one that has brackets, or a colon and a space")
	}
	fileLimit := maxIncluded
	if into.Type() == reflect.TypeFor[Tariff]() || into.Type() == reflect.TypeFor[DestinationList]() {
		fileLimit = maxRateSheet
	}
	text, err := expand(n.text, d.dir, fileLimit)
	if err != nil {
		return err
	}
	if b.path && text != "" {
		text = resolve(d.dir, text)
	}
	return setScalar(into, text, b)
}

// list takes a lone scalar, or a lone inbound rule, as a list of one.
func (d *decoder) list(n *node, into reflect.Value, key Key) {
	items := n.items
	if n.kind == scalar && isScalar(into.Type().Elem()) || n.kind == mapping && into.Type() == reflect.TypeFor[[]Inbound]() {
		items = []*node{n}
	} else if n.kind != list && n.kind != null {
		d.fail(n.line, key, `must be a list: start each item with "- "`)
	}
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	for i := 0; i < len(items) && d.values < maxValues; i++ {
		d.lines[key.item(i)] = items[i].line
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		d.decode(items[i], into.Index(i), key.item(i), bounds{})
	}
}

func (d *decoder) mapping(n *node, into reflect.Value, parent Key) {
	for _, e := range n.entries {
		key := parent.field(printable(e.key.text))
		switch first, repeated := d.lines[key]; {
		case d.exhausted(e.key):
			return
		case e.stray:
			d.problems.add(e.key.line, parent, "has a word with no colon after it; put quotes around a value that has a comma")
		case repeated:
			d.problems.add(e.key.line, key, "is set twice; first on line %d", first)
		case into.Kind() == reflect.Map:
			d.lines[key] = e.key.line
			d.mapEntry(e, into, key)
		default:
			d.lines[key] = e.key.line
			d.field(e, into, parent, key)
		}
	}
}

// printable keeps a key short, and on one line.
func printable(key string) string {
	if len(key) > maxName {
		key = strings.ToValidUTF8(key[:maxName], "") + "…"
	}
	if quoted := strconv.Quote(key); key == "" || strings.ContainsAny(quoted, `\.[ `) {
		return quoted
	}
	return key
}

func (d *decoder) mapEntry(e entry, into reflect.Value, key Key) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	k, v := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	d.decode(e.key, k, key, bounds{})
	if !d.spoiled[key] && into.MapIndex(k).IsValid() {
		d.fail(e.key.line, key, "is set twice, in two spellings")
	}
	d.decode(e.value, v, key, bounds{})
	into.SetMapIndex(k, v)
}

func (d *decoder) field(e entry, into reflect.Value, parent, key Key) {
	var names []string
	for f, value := range into.Fields() {
		name, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if names = append(names, name); name == e.key.text {
			most, _ := strconv.ParseFloat(f.Tag.Get("max"), 64)
			_, path := f.Tag.Lookup("path")
			d.decode(e.value, value, key, bounds{zero: option == "zero", max: most, path: path})
			return
		}
	}
	switch meant := nearest(printable(e.key.text), names); {
	case meant != "":
		d.problems.add(e.key.line, key, "unknown key; did you mean %q?", meant)
		d.spoiled[parent.field(meant)] = true
	case len(names) == 0:
		d.problems.add(e.key.line, key, "unknown key; %s takes none", parent)
	default:
		d.problems.add(e.key.line, key, "unknown key; the keys here are %s", strings.Join(names, ", "))
	}
}

// with adds the checker's problems to the decoder's, less those that only follow from them.
func (d *decoder) with(checked []finding) Problems {
	for _, f := range checked {
		if !d.isSpoiled(f.key) && !slices.ContainsFunc(f.unless, d.isSpoiled) {
			d.problems.add(d.lineOf(f.key), f.key, "%s", f.detail)
		}
	}
	return d.problems
}

func (d *decoder) isSpoiled(key Key) bool {
	return d.spoiled[key] || key != "" && d.isSpoiled(key.parent())
}

// lineOf gives a key that is missing the line of what should hold it.
func (d *decoder) lineOf(key Key) int {
	if line, ok := d.lines[key]; ok || key == "" {
		return max(line, 1)
	}
	return d.lineOf(key.parent())
}
