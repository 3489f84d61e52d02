package smpp

import (
	"cmp"
	"iter"
	"strings"

	"github.com/baton/baton/messages"
)

// field is a part of the receipt text that appendix B suggests, and that each carrier varies.
type field uint8

const (
	otherField field = iota
	idField
	dlvrdField
	statField
	errField
	textField
	fieldCount
)

// fields holds the value of each field, or nothing.
type fields [fieldCount]string

const separators = " ,;|"

// completeFromText fills in what the TLVs left open.
func completeFromText(r *messages.Receipt, s string) {
	var f fields
	head, tail := s, ""
	for l := range labels(s) {
		if l.field == textField {
			head, tail = s[:l.at], l.rest
			break
		}
		f[l.field] = cmp.Or(f[l.field], l.value)
	}
	// Without known fields, beside TLVs that say it all, the user data may be the message itself.
	if f[otherField] = ""; f != (fields{}) || r.CarrierID == "" {
		r.Raw = clip(strings.TrimRight(head, separators), maxRaw)
	}
	// The quoted text can look like fields. It is searched only for what a receipt cannot do without.
	if r.CarrierID == "" && f[idField] == "" || r.State == 0 && f[statField] == "" {
		f.completeFromTail(tail)
	}
	r.CarrierID = cmp.Or(r.CarrierID, clip(firstWord(f[idField]), maxID))
	r.Code = cmp.Or(r.Code, clip(firstWord(f[errField]), maxCode))
	if r.State == 0 {
		r.State = f.state()
	}
}

// completeFromTail takes the last of each field, which is the carrier's if it put any after the text.
func (f *fields) completeFromTail(tail string) {
	var last fields
	for l := range labels(tail) {
		last[l.field] = l.value
	}
	// A state that the carrier's own count contradicts is the user's text.
	if f[dlvrdField] != "" && (f.state() == messages.Delivered) != (stateOfWord(last[statField]) == messages.Delivered) {
		last[statField] = ""
	}
	for i := range f {
		f[i] = cmp.Or(f[i], last[i])
	}
}

func (f *fields) state() messages.State {
	if f[statField] != "" {
		return stateOfWord(f[statField])
	}
	if count := strings.TrimLeft(firstWord(f[dlvrdField]), "0"); count != "" && isDigits([]byte(count)) {
		return messages.Delivered
	}
	return 0
}

func firstWord(s string) string {
	word, _, _ := strings.Cut(s, " ")
	return strings.TrimRight(word, separators)
}

// label is a field's name where it stands in the text.
type label struct {
	field field
	at    int
	value string // up to the next label
	rest  string // up to the end
}

func labels(s string) iter.Seq[label] {
	return func(yield func(label) bool) {
		l, found := nextLabel(s, 0)
		for found {
			from := len(s) - len(l.rest)
			next, more := nextLabel(s, from)
			if l.value = strings.TrimSpace(s[from:next.at]); !yield(l) {
				return
			}
			l, found = next, more
		}
	}
}

// nextLabel finds a name before a colon or an equals sign. A name begins after a separator,
// so that an id may hold either sign; but "text" counts wherever it stands, as what follows is private.
func nextLabel(s string, from int) (label, bool) {
	for sign := from; sign < len(s); sign++ {
		if s[sign] != ':' && s[sign] != '=' {
			continue
		}
		before := strings.TrimRight(s[from:sign], " ")
		at := len(before)
		for at > 0 && isNameCharacter(before[at-1]) {
			at--
		}
		name := before[at:]
		if n := len(name) - len("text"); n >= 0 && strings.EqualFold(name[n:], "text") {
			return label{field: textField, at: from + at + n, rest: s[sign+1:]}, true
		}
		if strings.EqualFold(name, "date") {
			at = startOfDateName(before, at)
		}
		if at += from; name != "" && (at == 0 || strings.IndexByte(separators, s[at-1]) >= 0) {
			return label{field: fieldNamed(name), at: at, rest: s[sign+1:]}, true
		}
	}
	return label{at: len(s)}, false
}

// startOfDateName steps back over the first word of "submit date" or "done date", which is not the last field's value.
func startOfDateName(s string, at int) int {
	for _, word := range [...]string{"submit ", "done "} {
		if at >= len(word) && strings.EqualFold(s[at-len(word):at], word) {
			return at - len(word)
		}
	}
	return at
}

func isNameCharacter(c byte) bool { return isLetter(c) || c == '_' || c == '-' }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// appendLetters keeps only the letters of s, in lower case, as far as b has room.
func appendLetters(b []byte, s string) []byte {
	for i := 0; i < len(s) && len(b) < cap(b); i++ {
		if isLetter(s[i]) {
			b = append(b, s[i]|0x20)
		}
	}
	return b
}

func fieldNamed(name string) field {
	switch string(appendLetters(make([]byte, 0, 16), name)) {
	case "id", "msgid", "messageid":
		return idField
	case "dlvrd":
		return dlvrdField
	case "stat", "state", "status":
		return statField
	case "err", "error", "errcode", "errorcode":
		return errField
	case "txt", "msg", "message", "content":
		return textField
	}
	return otherField
}
