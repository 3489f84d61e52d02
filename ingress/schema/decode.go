// Package schema holds the JSON documents that clients send and are sent, whatever carries them.
package schema

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages"
)

// Decode reads one JSON object. It refuses unknown and repeated fields, invalid UTF-8 and wrong types, naming the field.
func Decode[T any](document []byte, into *T, options ...json.Options) *messages.Refusal {
	err := json.Unmarshal(document, into, json.RejectUnknownMembers(true), json.JoinOptions(options...))
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(e)
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainMeaning(e)
	}
	return Invalid("", "the body is not a JSON object")
}

// Invalid refuses a request for what one field holds.
func Invalid(field messages.Field, detail string) *messages.Refusal {
	return &messages.Refusal{Code: messages.Invalid, Field: field, Detail: detail}
}

// What is wrong with a field, in any spelling.
const (
	Repeated = "is repeated"
	Unknown  = "is not a known field"
)

func explainSyntax(e *jsontext.SyntacticError) *messages.Refusal {
	switch field := fieldAt(e.JSONPointer); {
	case errors.Is(e, jsontext.ErrDuplicateName):
		return Invalid(field, Repeated)
	case errors.Is(e, io.ErrUnexpectedEOF):
		return Invalid(field, fmt.Sprintf("the JSON ends too early, at byte %d", e.ByteOffset))
	default:
		return Invalid(field, fmt.Sprintf("malformed JSON at byte %d: %v", e.ByteOffset, e.Err))
	}
}

func explainMeaning(e *json.SemanticError) *messages.Refusal {
	field := fieldAt(e.JSONPointer)
	if refusal, ok := errors.AsType[*messages.Refusal](e); ok {
		return refusal
	}
	switch {
	case errors.Is(e, json.ErrUnknownName):
		return Invalid(field, Unknown)
	case field == "":
		return Invalid("", "a JSON object is expected")
	}
	return Invalid(field, "must be "+describe(e.GoType))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Int:
		return "a whole number within its range"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

// fieldAt spells /tlvs/0/tag as tlvs.0.tag. The name is the client's, so its length is bounded.
func fieldAt(p jsontext.Pointer) messages.Field {
	path := strings.TrimPrefix(fmt.Sprintf("%.80s", p), "/")
	return messages.Field(strings.ReplaceAll(path, "/", "."))
}

const maxKeyLength = 255

// CheckKey checks an idempotency key that was given.
func CheckKey(field messages.Field, key string) *messages.Refusal {
	if key == "" || len(key) > maxKeyLength || strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return Invalid(field, fmt.Sprintf("must be 1 to %d printable ASCII characters", maxKeyLength))
	}
	return nil
}
