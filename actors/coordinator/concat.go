package coordinator

import (
	"hash/crc32"
	"io"

	"github.com/baton/baton/messages"
)

// concatRefs numbers long messages by recipient, so that however many others are sent between
// two to one handset, they are unlikely to share the 8 bits that it joins parts by.
type concatRefs [1 << 14]uint16

func (refs *concatRefs) scramble(entropy io.Reader) {
	var start [len(refs)]byte
	_, _ = entropy.Read(start[:])
	for i, b := range start {
		refs[i] = uint16(b)
	}
}

func (refs *concatRefs) next(to messages.Address) uint16 {
	ref := &refs[crc32.ChecksumIEEE([]byte(to.Digits()))%uint32(len(refs))]
	*ref++
	return *ref
}
