package admin

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

const (
	usualTraceSeconds = 60
	mostTraceSeconds  = 3600
)

// TraceRequest is the body of POST /admin/trace. It names a provider or an account.
type TraceRequest struct {
	Provider messages.ProviderName `json:"provider,omitempty"`
	Account  messages.AccountName  `json:"account,omitempty"`
	Seconds  *int                  `json:"seconds,omitzero"`
}

// startTrace writes the ledger first, so that no trace goes unrecorded.
func (a api) startTrace(c echo.Context) error {
	request, err := readBody[TraceRequest](c, maxBody)
	if err != nil {
		return err
	}
	party, seconds := smpp.Party{Provider: request.Provider, Account: request.Account}, *cmp.Or(request.Seconds, new(usualTraceSeconds))
	if seconds < 1 || seconds > mostTraceSeconds {
		return schema.Invalid("seconds", "must be from 1 to "+strconv.Itoa(mostTraceSeconds))
	} else if err = a.checkParty(party); err != nil {
		return err
	} else if err = a.gateway.RecordTrace(c.Request().Context(), operator(c), true, subjectOf(party)); err != nil {
		return err
	}
	a.Tracer.Start(party, time.Duration(seconds)*time.Second)
	return a.trace(c)
}

func (a api) checkParty(p smpp.Party) error {
	posts := a.gateway.Providers()
	i := slices.IndexFunc(posts, func(post *worker.Post) bool { return post.Name == p.Provider })
	switch {
	case (p.Provider == "") == (p.Account == ""):
		return schema.Invalid("provider", "give either a provider or an account")
	case p.Account != "" && a.gateway.Accounts().Find(p.Account) == nil:
		return listener.NewProblem(listener.NotFound, "there is no account with this name")
	case p.Account != "":
		return nil
	case i < 0:
		return listener.NewProblem(listener.NotFound, "there is no provider with this name")
	}
	if _, ok := posts[i].Destination().Provider.(interface{ Traceable() }); !ok {
		return schema.Invalid("provider", "does not speak SMPP, so it has no PDUs to trace")
	}
	return nil
}

func subjectOf(p smpp.Party) string {
	if p.Account != "" {
		return "account=" + string(p.Account)
	}
	return "provider=" + string(p.Provider)
}

// stopTrace stops first, so that a failing store cannot keep a trace on.
func (a api) stopTrace(c echo.Context) error {
	if party := a.Tracer.Stop(); party != nil {
		if err := a.gateway.RecordTrace(c.Request().Context(), operator(c), false, subjectOf(*party)); err != nil {
			return err
		}
	}
	return c.NoContent(http.StatusNoContent)
}

func (a api) trace(c echo.Context) error {
	after, err := strconv.ParseUint(cmp.Or(c.QueryParam("after"), "0"), 10, 62)
	if err != nil {
		return schema.Invalid("after", "must be the n of a PDU")
	}
	page := a.Tracer.Read(int64(after))
	if page == nil {
		return listener.NewProblem(listener.NotFound, "this node has no trace; POST /admin/trace starts one")
	}
	return listener.WriteJSON(c, http.StatusOK, page)
}
