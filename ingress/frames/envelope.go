package frames

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const (
	fieldType    = "type"
	fieldID      = "id"
	fieldPayload = "payload"
	fieldKey     = "idempotency_key"
)

var (
	errNotJSON = &Closure{Malformed, "a frame must be one JSON object, in UTF-8"}
	noPayload  = []byte("{}")

	// A repeated name is found where it can be refused under the frame's id.
	skimming = []jsontext.Options{jsontext.AllowDuplicateNames(true)}
)

// envelope is a JSON frame whose payload is only skimmed, since the type that gives it a meaning may come after it.
type envelope struct {
	kind    Type
	id, key string
	payload []byte
	refusal *messages.Refusal

	keyMember []byte // within the payload, with the comma before it
	afterKey  []byte // the rest of the payload
}

type skimmer struct {
	envelope
	decoder jsontext.Decoder
	source  bytes.Buffer
	message []byte
	seen    struct{ kind, id, payload, key bool }
	closure *Closure
}

var skimmers = sync.Pool{New: func() any { return new(skimmer) }}

func openEnvelope(message []byte) (envelope, *Closure) {
	s := skimmers.Get().(*skimmer)
	defer skimmers.Put(s)
	s.envelope, s.message, s.source, s.closure = envelope{payload: noPayload}, message, *bytes.NewBuffer(message), nil
	s.seen.kind, s.seen.id, s.seen.payload, s.seen.key = false, false, false, false
	s.decoder.Reset(&s.source, skimming...)
	if s.token().Kind() != '{' {
		return envelope{}, errNotJSON
	}
	for s.more() {
		s.member()
	}
	if _, err := s.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		s.closure = cmp.Or(s.closure, errNotJSON)
	}
	return s.envelope, s.closure
}

func (s *skimmer) token() jsontext.Token {
	t, err := s.decoder.ReadToken()
	if err != nil {
		s.closure = cmp.Or(s.closure, errNotJSON)
	} else if s.decoder.StackDepth() > MaxNesting {
		s.closure = cmp.Or(s.closure, ErrTooDeep)
	}
	return t
}

// more reports whether the object has another member, and leaves it if not.
func (s *skimmer) more() bool {
	if s.closure == nil && s.decoder.PeekKind() == '}' {
		s.token()
		return false
	}
	return s.closure == nil
}

// name is valid until the next read.
func (s *skimmer) name() []byte {
	quoted, err := s.decoder.ReadValue()
	switch {
	case err != nil:
		s.closure = errNotJSON
		return nil
	case bytes.IndexByte(quoted, '\\') < 0:
		return quoted[1 : len(quoted)-1]
	}
	name, _ := jsontext.AppendUnquote(nil, quoted) // the decoder has checked it
	return name
}

func (s *skimmer) member() {
	switch name := s.name(); string(name) {
	case fieldType:
		s.kind = Type(s.text(fieldType, &s.seen.kind))
	case fieldID:
		if s.id = s.text(fieldID, &s.seen.id); len(s.id) > MaxID {
			s.id, s.refusal = "", ErrLongID
		}
	case fieldPayload:
		s.once(fieldPayload, &s.seen.payload)
		s.skimPayload()
	default:
		s.refuse(messages.Field(fmt.Sprintf("%.80s", name)), schema.Unknown)
		s.skip()
	}
}

func (s *skimmer) refuse(field messages.Field, detail string) {
	if s.refusal == nil {
		s.refusal = schema.Invalid(field, detail)
	}
}

func (s *skimmer) once(field messages.Field, seen *bool) {
	if *seen {
		s.refuse(field, schema.Repeated)
	}
	*seen = true
}

func (s *skimmer) text(field messages.Field, seen *bool) string {
	if s.once(field, seen); s.decoder.PeekKind() == '"' {
		return s.token().String()
	}
	if s.skip() != 'n' {
		s.refuse(field, "must be a string")
	}
	return ""
}

// skip passes a value token by token, so as to stop at the first level too many.
func (s *skimmer) skip() jsontext.Kind {
	depth, kind := s.decoder.StackDepth(), s.token().Kind()
	for s.closure == nil && s.decoder.StackDepth() > depth {
		s.token()
	}
	return kind
}

func (s *skimmer) skimPayload() {
	if s.decoder.PeekKind() != '{' {
		if s.skip() != 'n' {
			s.refuse(fieldPayload, "must be an object")
		}
		return
	}
	s.token()
	start := s.decoder.InputOffset() - 1
	for from := start + 1; s.more(); from = s.decoder.InputOffset() {
		if string(s.name()) != fieldKey {
			s.skip()
			continue
		}
		s.key = s.text(fieldKey, &s.seen.key)
		s.keyMember, s.afterKey = s.message[from:s.decoder.InputOffset()], s.message[s.decoder.InputOffset():]
		s.refusal = cmp.Or(s.refusal, schema.CheckKey(fieldKey, s.key))
	}
	s.payload = s.message[start:s.decoder.InputOffset()]
}

// submission blanks the idempotency key and one comma, which leaves the body that the JSON API takes.
func (e *envelope) submission() []byte {
	if e.keyMember == nil {
		return e.payload
	}
	if rest := bytes.TrimSpace(e.afterKey); bytes.TrimSpace(e.keyMember)[0] != ',' && rest[0] == ',' {
		rest[0] = ' '
	}
	for i := range e.keyMember {
		e.keyMember[i] = ' '
	}
	return e.payload
}
