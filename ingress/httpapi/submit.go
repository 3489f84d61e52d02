package httpapi

import (
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const maxBatchBytes = 8 << 20

func (a api) submit(c echo.Context, account *accounts.Account) error {
	body, err := listener.ReadJSON(c, schema.MaxSubmission)
	if err != nil {
		return err
	}
	results, err := a.admit(c.Request(), account, body)
	if err != nil {
		return err
	}
	if results[0].refusal != nil {
		return results[0].refusal
	}
	c.Response().Header().Set(echo.HeaderLocation, "/v1/messages/"+results[0].accepted.ID)
	return listener.WriteJSON(c, http.StatusAccepted, results[0].accepted)
}

func (a api) submitBatch(c echo.Context, account *accounts.Account) error {
	body, err := listener.ReadJSON(c, maxBatchBytes)
	if err != nil {
		return err
	}
	documents, refusal := schema.SplitBatch(body)
	if refusal != nil {
		return refusal
	}
	results, err := a.admit(c.Request(), account, documents...)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &batchAnswer{results})
}

type batchAnswer struct {
	Results []result `json:"results"`
}

// result has one of its fields.
type result struct {
	accepted *schema.Accepted
	refusal  *messages.Refusal
}

func (r *result) MarshalJSONTo(enc *jsontext.Encoder) error {
	if r.refusal != nil {
		return json.MarshalEncode(enc, listener.ProblemOf(r.refusal))
	}
	return json.MarshalEncode(enc, r.accepted)
}

// admit gives a result for each document, or an error for them all.
func (a api) admit(r *http.Request, account *accounts.Account, documents ...jsontext.Value) ([]result, error) {
	key, err := listener.IdempotencyKey(r.Header)
	if err != nil {
		return nil, err
	}
	requests, results := make([]*messages.Request, len(documents)), make([]result, len(documents))
	for i, document := range documents {
		requests[i], results[i].refusal = schema.ParseSubmission(document, account)
	}
	decisions, err := a.gateway.Submit(r.Context(), requests, key)
	if err != nil {
		return nil, err
	}
	for i, request := range requests {
		if request != nil {
			results[i].accepted, results[i].refusal = schema.Answer(request, decisions[i])
		}
	}
	return results, nil
}
