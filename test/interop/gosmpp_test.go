package interop_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp"
	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"

	"github.com/baton/baton/test/stage"
)

func TestGosmppAsClient(t *testing.T) {
	s, client := newClientScene(t), newReports()
	var recipients sync.Map // by sequence number
	auth := gosmpp.Auth{SMSC: s.Address, SystemID: s.Account, Password: s.Password}
	session, err := gosmpp.NewSession(gosmpp.TRXConnector(gosmpp.NonTLSDialer, auth), gosmpp.Settings{
		EnquireLink: 50 * time.Millisecond, ReadTimeout: stage.Patience,
		OnPDU: func(p pdu.PDU, _ bool) {
			switch p := p.(type) {
			case *pdu.SubmitSMResp:
				to, _ := recipients.Load(p.SequenceNumber)
				client <- report{Kind: "accepted", ID: p.MessageID, Number: to.(string)}
			case *pdu.DeliverSM:
				client <- reportDelivery(t, p)
			}
		},
	}, 0)
	stage.Check(t, err)
	defer session.Close()
	for _, m := range samples {
		for _, part := range split(t, m) {
			part.AssignSequenceNumber() // Split gives every part the same one
			recipients.Store(part.SequenceNumber, m.To)
			stage.Check(t, session.Transceiver().Submit(part))
		}
	}
	s.check(t, client, inParts)
}

func split(t *testing.T, m stage.Message) []*pdu.SubmitSM {
	whole := pdu.NewSubmitSM().(*pdu.SubmitSM)
	whole.RegisteredDelivery = data.SM_SMSC_RECEIPT_REQUESTED
	stage.Check(t, whole.SourceAddr.SetAddress(m.From))
	stage.Check(t, whole.DestAddr.SetAddress(m.To))
	coding := data.GSM7BIT
	if len(data.ValidateGSM7String(m.Text)) > 0 {
		coding = data.UCS2
	}
	stage.Check(t, whole.Message.SetLongMessageWithEnc(m.Text, coding))
	parts, err := whole.Split()
	stage.Check(t, err)
	return parts
}

func reportDelivery(t *testing.T, p *pdu.DeliverSM) report {
	words, err := p.Message.GetMessage()
	if err != nil {
		t.Error(err)
	}
	r := report{Kind: "inbound", Number: p.SourceAddr.Address(), Text: words}
	if p.EsmClass&data.SM_SMSC_DLV_RCPT_TYPE != 0 {
		r.Kind, r.ID = "receipt", strings.TrimSuffix(string(p.OptionalParameters[pdu.TagReceiptedMessageID].Data), "\x00")
	}
	return r
}
