package smpp

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/linxGnu/gosmpp/data"
)

const tlvHeaderSize = 4

// Tag names an optional parameter (section 5.3.2).
type Tag uint16

// TLVs yields the optional parameters in raw, in order, up to the first that is not whole.
func TLVs(raw []byte) iter.Seq2[Tag, []byte] {
	return func(yield func(Tag, []byte) bool) {
		for tag, value, rest, ok := cutTLV(raw); ok && yield(tag, value); {
			tag, value, rest, ok = cutTLV(rest)
		}
	}
}

func cutTLV(raw []byte) (tag Tag, value, rest []byte, ok bool) {
	if len(raw) >= tlvHeaderSize {
		if end := tlvHeaderSize + int(binary.BigEndian.Uint16(raw[2:])); end <= len(raw) {
			return Tag(binary.BigEndian.Uint16(raw)), raw[tlvHeaderSize:end:end], raw[end:], true
		}
	}
	return 0, nil, nil, false
}

// AppendTLV appends one optional parameter, whose value is at most 65,535 octets.
func AppendTLV(b []byte, tag Tag, value []byte) []byte {
	return append(appendTLVHeader(b, tag, len(value)), value...)
}

func appendTLVHeader(b []byte, tag Tag, size int) []byte {
	return append(b, byte(tag>>8), byte(tag), byte(size>>8), byte(size))
}

// cutPayload splits raw around its first message_payload. Without one, all of raw comes before.
// It does without the iterator, which would move a caller's buffer to the heap.
func cutPayload(raw []byte) (before, payload, after []byte, found bool) {
	for rest := raw; ; {
		tag, value, next, ok := cutTLV(rest)
		if !ok {
			return raw, nil, nil, false
		}
		if tag == data.OPT_PAR_MSG_PAYLOAD {
			return raw[:len(raw)-len(rest)], value, next, true
		}
		rest = next
	}
}

func checkTLVs(raw []byte) error {
	size, payloads := 0, 0
	for tag, value := range TLVs(raw) {
		if size += tlvHeaderSize + len(value); tag == data.OPT_PAR_MSG_PAYLOAD {
			payloads++
		}
	}
	switch {
	case size != len(raw):
		return &Error{data.ESME_RINVOPTPARSTREAM, "tlvs", "the last one runs past the end of the PDU"}
	case payloads > 1:
		return &Error{data.ESME_ROPTPARNOTALLWD, "message_payload", "must not be repeated"}
	}
	return nil
}

// WithoutTLVs copies the whole parameters in raw, but for those with the given tags.
func WithoutTLVs(raw []byte, tags ...Tag) (kept []byte) {
	for tag, value := range TLVs(raw) {
		if !slices.Contains(tags, tag) {
			kept = AppendTLV(kept, tag, value)
		}
	}
	return kept
}
