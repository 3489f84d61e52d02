package config

import (
	"cmp"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// rule is a JSON Schema, as far as the configuration needs one.
type rule struct {
	Dialect     string           `json:"$schema,omitempty"`
	Title       string           `json:"title,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	Type        []string         `json:"type,omitempty"`
	Enum        []jsontext.Value `json:"enum,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Minimum     *float64         `json:"minimum,omitempty"`
	Maximum     float64          `json:"maximum,omitzero"`
	AnyOf       []*rule          `json:"anyOf,omitempty"`
	Items       *rule            `json:"items,omitempty"`
	Properties  map[string]*rule `json:"properties,omitempty"`
	Others      jsontext.Value   `json:"additionalProperties,omitzero"`
	Definitions map[string]*rule `json:"definitions,omitempty"`
}

// expanded matches a value that is not known until it is loaded.
const expanded = `\$\{.+\}`

func spelt(pattern string, types ...string) *rule {
	return &rule{Type: append(types, "string"), Pattern: `^\s*(` + pattern + `)\s*$|` + expanded}
}

func choice(names ...string) *rule {
	listed := new(rule)
	for _, name := range names {
		if _, err := strconv.ParseFloat(name, 64); err == nil { // 3.4 needs no quotes
			listed.Enum = append(listed.Enum, jsontext.Value(name))
		}
		listed.Enum = append(listed.Enum, jsontext.Value(strconv.Quote(name)))
	}
	return &rule{AnyOf: []*rule{listed, {Type: []string{"string"}, Pattern: expanded}}}
}

// spellings are the forms that parsers take. Other types pass as text, since the loader reads any scalar as it was typed.
var spellings = map[reflect.Type]*rule{
	reflect.TypeFor[string]():            {Type: []string{"string", "number", "boolean"}},
	reflect.TypeFor[bool]():              spelt(`[Tt][Rr][Uu][Ee]|[Yy][Ee][Ss]|[Oo][Nn]|[Ff][Aa][Ll][Ss][Ee]|[Nn][Oo]|[Oo][Ff][Ff]`, "boolean"),
	reflect.TypeFor[time.Duration]():     {AnyOf: []*rule{spelt(`0|\+?([0-9. ]+(ns|us|µs|ms|s|m|h|d))+`), {Enum: []jsontext.Value{jsontext.Value("0")}}}},
	reflect.TypeFor[Size]():              spelt(`[0-9.eE+_]+ *([kKMG]?B|[KMG]iB)?`, "number"),
	reflect.TypeFor[messages.Money]():    spelt(`[0-9]+(\.[0-9]+)?`, "number"),
	reflect.TypeFor[providers.Outcome](): choice("throttle", "retry", "delegate", "reject"),
}

// Schema is the JSON Schema of the file. It follows the types, tags and checks that Load does, and passes whatever Load does.
func Schema() []byte {
	s := schemer{choices: probeChoices(), definitions: map[string]*rule{}}
	root := s.of(reflect.TypeFor[Config](), "", "")
	root.Dialect, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "Baton's configuration", s.definitions
	return append(encodeRule(root, jsontext.WithIndent(" ")), '\n')
}

func encodeRule(r *rule, options ...json.Options) []byte {
	text, _ := json.Marshal(r, json.Deterministic(true), json.JoinOptions(options...)) // a rule holds nothing that can fail
	return text
}

type schemer struct {
	choices     map[Key][]string
	definitions map[string]*rule
}

// of mirrors decoder.decode.
func (s schemer) of(t reflect.Type, key Key, tag reflect.StructTag) *rule {
	switch {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem(), key, tag)
	case t.Kind() == reflect.Map:
		r := &rule{Type: []string{"object", "null"}, Others: encodeRule(s.of(t.Elem(), key.item(0), ""))}
		if isScalar(t) {
			r.Type = append(r.Type, "string", "number")
		}
		return r
	case isScalar(t):
		return s.scalar(t, key, tag)
	case t.Kind() == reflect.Slice:
		item := s.of(t.Elem(), key.item(0), "")
		list := &rule{Type: []string{"array", "null"}, Items: item}
		if isScalar(t.Elem()) || t == reflect.TypeFor[[]Inbound]() {
			return &rule{AnyOf: []*rule{list, item}}
		}
		return list
	}
	r := &rule{Type: []string{"object", "null"}, Properties: map[string]*rule{}, Others: jsontext.Value("false")}
	for f := range t.Fields() {
		if name := keyName(f); name != "" {
			r.Properties[name] = s.of(f.Type, key.field(name), f.Tag)
		}
	}
	return r
}

func keyName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
	return name
}

func (s schemer) scalar(t reflect.Type, key Key, tag reflect.StructTag) *rule {
	switch {
	case s.choices[key] != nil:
		return choice(s.choices[key]...)
	case spellings[t] != nil:
		name := strings.ToLower(t.Name())
		s.definitions[name] = spellings[t]
		return &rule{Ref: "#/definitions/" + name}
	case parsers[t] != nil || t.Kind() == reflect.String:
		return s.scalar(reflect.TypeFor[string](), "", "")
	}
	r := spelt(`[-+]?[0-9.][0-9a-fA-Fx._+-]*`, "integer")
	if reflect.Zero(t).CanFloat() {
		r.Type[0] = "number"
	}
	most, _ := strconv.ParseFloat(tag.Get("max"), 64)
	if r.Minimum, r.Maximum = new(1.0), cmp.Or(most, 1e15); strings.HasSuffix(tag.Get("yaml"), ",zero") {
		*r.Minimum = 0
	}
	return r
}

// closedList is how oneOf words its finding.
var closedList = regexp.MustCompile(`^must be ([\w.-]+(?: or [\w.-]+)+)$`)

// probeChoices learns which keys take one of a few words, by checking a Config in which every word is wrong.
func probeChoices() map[Key][]string {
	var c Config
	spoil(reflect.ValueOf(&c).Elem())
	choices := map[Key][]string{}
	for _, f := range c.problems(nil) {
		if list := closedList.FindStringSubmatch(f.detail); list != nil {
			choices[f.key] = strings.Split(list[1], " or ")
		}
	}
	return choices
}

func spoil(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString("\x00") // nor can it name a file
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		spoil(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		spoil(v.Index(0))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			spoil(field)
		}
	}
}
