package smpp

import (
	"reflect"
	"testing"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
)

func FuzzParseMulti(f *testing.F) {
	f.Add([]byte("\x00\x05\x00Shop\x00\x02\x01\x01\x019991\x00\x01\x01\x019992\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02hi"))
	f.Add([]byte("\x00\x00\x00\x00\x01\x02list\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		m, recipients, err := ParseMulti(PDU{Header{Command: data.SUBMIT_MULTI}, body})
		if err != nil {
			refusedInSMPPTerms(t, err)
			return
		}
		m.To = anyRecipient
		again, err := ParseShortMessage(PDU{Header{Command: data.SUBMIT_SM}, m.Append(nil)})
		if err != nil || !reflect.DeepEqual(again.Content, m.Content) || len(recipients) == 0 || len(recipients) > 255 {
			t.Fatalf("%d recipients of %+v, which reads back as %+v, %v", len(recipients), m, again, err)
		}
	})
}

func FuzzParseReplacement(f *testing.F) {
	f.Add([]byte("1f\x00\x05\x00Shop\x00000001000000000R\x00\x00\x01\x00\x02hi"))
	f.Add([]byte("1f\x00\x00\x00\x00\x00\x00\x00\x00\x00\x04\x24\x00\x02hi"))
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := ParseReplacement(PDU{Header{Command: data.REPLACE_SM}, body})
		if err != nil {
			refusedInSMPPTerms(t, err)
			return
		}
		if c, err := r.Content(messages.Content{DataCoding: 8}); err != nil || string(c.Data) != string(r.UserData) || c.DataCoding != 8 {
			t.Fatalf("%x became %+v, %v", r.UserData, c, err)
		}
	})
}

func FuzzParseReference(f *testing.F) {
	f.Add([]byte("1f\x00\x05\x00Shop\x00"))
	f.Add([]byte("\x001f\x00\x05\x00Shop\x00\x01\x019991\x00"))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, command := range []Command{data.QUERY_SM, data.CANCEL_SM} {
			if r, err := ParseReference(PDU{Header{Command: command}, body}); err != nil {
				refusedInSMPPTerms(t, err)
			} else if len(r.ID) > data.SM_MSGID_LEN || max(len(r.From.Value), len(r.To.Value)) > data.SM_ADDR_LEN {
				t.Fatalf("unbounded: %+v", r)
			}
		}
	})
}

func refusedInSMPPTerms(t *testing.T, err error) {
	if status := StatusOf(err); status == data.ESME_RSYSERR || status == data.ESME_ROK {
		t.Fatalf("%v has the status %v", err, status)
	}
}
