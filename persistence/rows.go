package persistence

// RowKey orders the rows that the gateway keeps for itself, by its bytes. It begins with a table's name and a slash.
type RowKey string

// Row is a keyed value. Put with an empty value, it removes the key.
type Row struct {
	Key   RowKey
	Value []byte
}

// Span is the keys from From up to, but without, To.
type Span struct{ From, To RowKey }

// Under is the span of the keys that begin with a prefix, whose last byte is a slash.
func Under(prefix RowKey) Span { return Span{prefix, prefix[:len(prefix)-1] + "0"} }

// After is the rest of the span, behind a key in it.
func (s Span) After(key RowKey) Span { return Span{key + "\x00", s.To} }
