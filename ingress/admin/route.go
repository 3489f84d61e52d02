package admin

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Draft is a message that an operator asks about in an account's name.
type Draft struct {
	Account     messages.AccountName `json:"account,omitempty"` // may be left out if there is only one
	Message     jsontext.Value       `json:"message"`           // as for POST /v1/messages
	SMSC        string               `json:"smsc,omitempty"`
	ServiceType string               `json:"service_type,omitempty"`
}

// Explanation is the gate's and the router's decision on a Draft.
type Explanation struct {
	Admitted   bool                    `json:"admitted"`
	Refusal    *listener.Problem       `json:"refusal,omitempty"`
	Account    messages.AccountName    `json:"account"`
	Lane       messages.LaneName       `json:"lane"`
	Priority   messages.Priority       `json:"priority"`
	From       string                  `json:"from"`
	To         string                  `json:"to"`
	Country    messages.Country        `json:"country,omitempty"`
	Type       messages.Type           `json:"type"`
	Encoding   string                  `json:"encoding"`
	Parts      int                     `json:"parts"`
	Price      messages.Money          `json:"price"` // of one part
	Charge     messages.Money          `json:"charge"`
	Supersedes string                  `json:"supersedes,omitempty"`
	Providers  []messages.ProviderName `json:"providers"` // in the order that they would be tried
	Routing    *routing.Explanation    `json:"routing,omitempty"`
}

func (a api) readDraft(c echo.Context) (*messages.Request, error) {
	draft, err := readBody[Draft](c, schema.MaxSubmission+maxBody)
	if err != nil {
		return nil, err
	}
	account := a.gateway.Accounts().Find(draft.Account)
	if all := a.gateway.Accounts().All(); draft.Account == "" && len(all) == 1 {
		account = all[0]
	}
	if account == nil {
		return nil, schema.Invalid("account", "must name an account")
	}
	r, refusal := schema.ParseSubmission(draft.Message, account)
	if refusal != nil {
		return nil, refusal
	}
	r.Label, r.Content.ServiceType = draft.SMSC, draft.ServiceType
	return r, nil
}

func (a api) route(c echo.Context) error {
	r, err := a.readDraft(c)
	if err != nil {
		return err
	}
	e, err := a.gateway.Explain(c.Request().Context(), r)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, describeExplanation(e))
}

// send puts a Draft through the gate as its account's own.
func (a api) send(c echo.Context) error {
	r, err := a.readDraft(c)
	if err != nil {
		return err
	}
	decision, err := a.gateway.SubmitAs(c.Request().Context(), operator(c), r)
	if err != nil {
		return err
	}
	accepted, refusal := schema.Answer(r, decision)
	if refusal != nil {
		return refusal
	}
	return listener.WriteJSON(c, http.StatusAccepted, accepted)
}

func describeExplanation(e *actors.Explanation) *Explanation {
	view := &Explanation{
		Admitted: e.Refusal == nil, Account: e.Account, Lane: e.Lane, Priority: e.Priority, From: e.From.String(), To: e.To.String(),
		Country: e.Country, Type: e.Content.Type(), Encoding: e.Content.Alphabet.String(), Parts: e.Content.Parts(),
		Price: e.Pass.Price, Charge: e.Pass.Charge, Providers: e.Pass.Route.Providers, Routing: e.Routing,
	}
	if routed := e.Pass.Request; routed != nil {
		view.From, view.To = routed.From.String(), routed.To.String()
	}
	if e.Pass.Supersedes != nil {
		view.Supersedes = e.Pass.Supersedes.ID.String()
	}
	if e.Refusal != nil {
		view.Refusal = listener.ProblemOf(e.Refusal)
	}
	return view
}

type trustList struct {
	Scores []routing.Score `json:"scores"`
}

func (a api) trust(c echo.Context) error {
	return listener.WriteJSON(c, http.StatusOK, &trustList{a.gateway.Trust()})
}
