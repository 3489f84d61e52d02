package admin

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const (
	defaultKept = 100
	maxKept     = 1000
)

type keptPage[T any] struct {
	Items []T    `json:"items"`
	Total int64  `json:"total"`
	Next  string `json:"next,omitempty"`
}

type unmatchedView struct {
	At        time.Time             `json:"at"`
	Reason    string                `json:"reason"`
	Provider  messages.ProviderName `json:"provider"`
	CarrierID string                `json:"carrier_id"`
	To        string                `json:"to"`
	State     string                `json:"state"`
	ErrorCode string                `json:"error_code,omitempty"`
	Raw       string                `json:"raw"`
}

func (a api) unmatched(c echo.Context) error {
	return listKept(a, c, messages.UnmatchedQueue, func(n *messages.Notice) unmatchedView {
		r := &n.Receipt
		return unmatchedView{n.Created.Time(), n.Mismatch.String(), r.Provider, r.CarrierID, r.To, r.State.String(), r.Code, r.Raw}
	})
}

type unclaimedView struct {
	Provider messages.ProviderName `json:"provider"`
	Message  *messages.Event       `json:"message"`
}

func (a api) unclaimed(c echo.Context) error {
	return listKept(a, c, messages.UnclaimedQueue, func(n *messages.Notice) unclaimedView { return unclaimedView{n.Receipt.Provider, &n.Event} })
}

func listKept[T any](a api, c echo.Context, kind messages.QueueKind, describe func(*messages.Notice) T) error {
	after, limit, err := parseKeptPaging(c)
	if err != nil {
		return err
	}
	notices, total, err := a.gateway.Kept(c.Request().Context(), kind, after, limit)
	if err != nil {
		return listener.StoreFailed(err)
	}
	page := keptPage[T]{Total: total}
	for _, n := range notices {
		page.Items, page.Next = append(page.Items, describe(n)), fmt.Sprintf("%d-%x", n.Place.Due, n.ID[:])
	}
	return listener.WriteJSON(c, http.StatusOK, &page)
}

func parseKeptPaging(c echo.Context) (after messages.Position, limit int, err error) {
	if limit = defaultKept; c.QueryParam("limit") != "" {
		if limit, err = strconv.Atoi(c.QueryParam("limit")); err != nil || limit < 1 || limit > maxKept {
			return after, 0, schema.Invalid("limit", fmt.Sprintf("must be from 1 to %d", maxKept))
		}
	}
	if given := c.QueryParam("after"); given != "" {
		var id []byte
		if _, err = fmt.Sscanf(given, "%d-%x", &after.Due, &id); err != nil || copy(after.ID[:], id) != len(after.ID) {
			return after, 0, schema.Invalid("after", "must be the next of an earlier answer")
		}
	}
	return after, limit, nil
}
