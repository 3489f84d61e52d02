package app

import (
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/kannel"
	"github.com/baton/baton/messages/smpp"
)

func kannelTLVsOf(declared []config.KannelTLV) []kannel.TLV {
	tlvs := make([]kannel.TLV, len(declared))
	for i, t := range declared {
		tlvs[i] = kannel.TLV{Name: t.Name, Tag: smpp.Tag(t.Tag), Type: t.Type, Length: t.Length}
	}
	return tlvs
}
