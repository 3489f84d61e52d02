package simulator

import (
	"math"
	"strconv"
	"strings"
)

// IDStyle is how ids are spelled. The zero value is the same hexadecimal number in the answer and the receipt.
type IDStyle string

// The styles of id. Where there are two bases, the answer's is named first.
const (
	HexThenDecimal IDStyle = "hex-decimal"
	DecimalThenHex IDStyle = "decimal-hex"
	ChangedCase    IDStyle = "changed-case"
	ZerosInAnswer  IDStyle = "zeros-in-answer"
	ZerosInReceipt IDStyle = "zeros-in-receipt"
	LongIDs        IDStyle = "long" // over twice the 64 characters that SMPP allows, and alike but for the end
)

// IDStyles lists every style but the plain one.
var IDStyles = []IDStyle{HexThenDecimal, DecimalThenHex, ChangedCase, ZerosInAnswer, ZerosInReceipt, LongIDs}

const zeros = "0000"

// newID is what the nth submit is answered with.
func (c *Carrier) newID(n int) string {
	if c.options.ReuseIDs > 0 {
		n = (n-1)%c.options.ReuseIDs + 1
	}
	number := c.firstID + int64(n)
	if c.options.Version33 {
		number &= math.MaxUint32
	}
	return c.options.IDs.inAnswer(number)
}

func (style IDStyle) inAnswer(n int64) string {
	id := strconv.FormatInt(n, 16)
	switch style {
	case DecimalThenHex:
		return strconv.FormatInt(n, 10)
	case ChangedCase:
		return "msg-" + id
	case ZerosInAnswer:
		return zeros + id
	case LongIDs:
		return strings.Repeat("smsc-east.", 13) + id
	}
	return id
}

func (style IDStyle) inReceipt(id string) string {
	switch style {
	case HexThenDecimal:
		return rebase(id, 16, 10)
	case DecimalThenHex:
		return rebase(id, 10, 16)
	case ChangedCase:
		return strings.ToUpper(id)
	case ZerosInAnswer:
		return strings.TrimPrefix(id, zeros)
	case ZerosInReceipt:
		return zeros + id
	}
	return id
}

// rebase leaves alone an id that is no number, as a verdict's may be.
func rebase(id string, from, to int) string {
	if n, err := strconv.ParseUint(id, from, 64); err == nil {
		return strconv.FormatUint(n, to)
	}
	return id
}
