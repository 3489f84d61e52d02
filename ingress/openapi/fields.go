package openapi

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// fields maps one or more names to their type and meaning.
type fields map[string]string

// base is the key that names the schema whose fields come too.
const base = "extends"

type field struct {
	name     string
	required bool
	schema   object
}

func (f fields) all() iter.Seq[field] {
	return func(yield func(field) bool) {
		for _, names := range slices.Sorted(maps.Keys(f)) {
			kind, meaning, _ := strings.Cut(f[names], " ")
			for name := range strings.FieldsSeq(names) {
				name, optional := strings.CutSuffix(name, "?")
				schema := schemaOf(kind)
				if meaning != "" {
					schema["description"] = meaning
				}
				if name != base && !yield(field{name, !optional, schema}) {
					return
				}
			}
		}
	}
}

// schema leaves the object open, so that a client generated today takes tomorrow's new fields.
func (f fields) schema(own, common map[string]fields) object {
	properties, required := object{}, []string{}
	for _, part := range []fields{own[f[base]], common[f[base]], f} {
		for field := range part.all() {
			if properties[field.name] = field.schema; field.required {
				required = append(required, field.name)
			}
		}
	}
	slices.Sort(required)
	return object{"type": "object", "properties": properties, "required": slices.Compact(required)}
}

func (f fields) parameters(in string) (list []object) {
	for field := range f.all() {
		list = append(list, object{"name": field.name, "in": in, "required": field.required, "schema": field.schema})
	}
	return list
}

var simple = map[string]object{
	"string": {"type": "string"}, "integer": {"type": "integer"}, "number": {"type": "number"},
	"boolean": {"type": "boolean"}, "null": {"type": "null"}, "object": {"type": "object"},
	"time":  {"type": "string", "format": "date-time"},
	"uuid":  {"type": "string", "format": "uuid"},
	"hex":   {"type": "string", "pattern": `^([0-9a-fA-F]{2})*$`},
	"money": {"type": "string", "pattern": `^-?[0-9]+(\.[0-9]+)?$`},
	"bytes": {"type": "string", "format": "binary"},
}

func schemaOf(kind string) object {
	if item, ok := strings.CutSuffix(kind, "[]"); ok {
		return object{"type": "array", "items": schemaOf(item)}
	} else if value, ok := strings.CutSuffix(kind, "{}"); ok {
		return object{"type": "object", "additionalProperties": schemaOf(value)}
	}
	switch {
	case strings.Contains(kind, "|"):
		var forms []object
		for form := range strings.SplitSeq(kind, "|") {
			forms = append(forms, schemaOf(form))
		}
		return object{"anyOf": forms}
	case strings.HasPrefix(kind, "("):
		return object{"type": "string", "enum": strings.Split(strings.Trim(kind, "()"), ",")}
	case simple[kind] != nil:
		return maps.Clone(simple[kind])
	}
	return object{"$ref": "#/components/schemas/" + kind}
}
