package admin

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

type messageView struct {
	*schema.Message
	Account  messages.AccountName `json:"account"`
	Cost     messages.Money       `json:"cost,omitzero"` // of one part
	Attempts []attemptView        `json:"attempts"`
}

type attemptView struct {
	Provider   messages.ProviderName `json:"provider"`
	Outcome    string                `json:"outcome"`
	At         time.Time             `json:"at"`
	ErrorCode  string                `json:"error_code,omitempty"`
	CarrierIDs []string              `json:"carrier_ids,omitempty"`
	Receipt    string                `json:"receipt,omitempty"`
}

func (a api) message(c echo.Context) error {
	m, err := listener.FindMessage(c, a.gateway)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, describeMessage(m))
}

// describeAttempt gives the parts to the attempt that was not delegated: a provider that takes one part keeps the message.
func describeAttempt(m *messages.Message, a messages.Attempt) attemptView {
	view := attemptView{Provider: a.Provider, Outcome: "delegated", At: a.At.Time(), ErrorCode: a.Code}
	if !a.Delegated {
		view.Outcome, view.ErrorCode, view.Receipt = m.State.String(), m.Code, m.Receipt
		for _, part := range m.Parts {
			view.CarrierIDs = append(view.CarrierIDs, part.CarrierID)
		}
	}
	return view
}

func describeMessage(m *messages.Message) *messageView {
	view := &messageView{Message: schema.Describe(m), Account: m.Account, Cost: m.Cost}
	for _, attempt := range m.Attempts {
		view.Attempts = append(view.Attempts, describeAttempt(m, attempt))
	}
	return view
}
