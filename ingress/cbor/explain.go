package cbor

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

var errNotCBOR = &frames.Closure{Code: frames.Malformed, Reason: "a frame must be one CBOR map, with text in UTF-8 and no tags"}

// explain refuses a map that is wrong, by its field, and closes on what is no CBOR.
func explain[Fields any](c *Codec, encoded []byte, err error) (*messages.Refusal, *frames.Closure) {
	if _, ok := errors.AsType[*cbor.MaxNestedLevelError](err); ok {
		return nil, frames.ErrTooDeep
	}
	if e, ok := errors.AsType[*cbor.DupMapKeyError](err); ok {
		return invalid(fmt.Sprint(e.Key), schema.Repeated), nil
	}
	if _, ok := errors.AsType[*cbor.UnknownFieldError](err); ok {
		return c.unknownField(encoded, reflect.TypeFor[Fields]()), nil
	}
	e, ok := errors.AsType[*cbor.UnmarshalTypeError](err)
	switch {
	case !ok:
		return nil, errNotCBOR
	case e.StructFieldName == "":
		return errKeys, nil
	}
	return invalid(e.StructFieldName[strings.LastIndexByte(e.StructFieldName, '.')+1:], "cannot take this CBOR "+e.CBORType), nil
}

// invalid bounds the name, which is the client's.
func invalid(field, detail string) *messages.Refusal {
	return schema.Invalid(messages.Field(fmt.Sprintf("%.80s", field)), detail)
}

var (
	errKeys = schema.Invalid("", "the keys of a map must be text strings")
	errTLV  = schema.Invalid(messages.FieldTLVs, "must have only the fields tag and value")
)

// unknownField finds the name, where the library tells only its place in some map.
func (c *Codec) unknownField(encoded []byte, fields reflect.Type) *messages.Refusal {
	var given map[string]item
	if c.lenient.Unmarshal(encoded, &given) != nil {
		return errKeys
	}
	for _, field := range reflect.VisibleFields(fields) {
		if !field.Anonymous {
			delete(given, field.Tag.Get("json"))
		}
	}
	if len(given) == 0 {
		return errTLV
	}
	return invalid(slices.Min(slices.Collect(maps.Keys(given))), schema.Unknown)
}
