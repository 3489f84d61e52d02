package admin

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
)

type searchQuery struct {
	Query string `json:"query"`
}

type searchResult struct {
	Messages []*messageView `json:"messages"`
	More     bool           `json:"more"`
}

// search only reads. It takes the query in the body, since URLs end up in logs.
func (a api) search(c echo.Context) error {
	q, err := readBody[searchQuery](c, maxBody)
	if err != nil {
		return err
	} else if strings.TrimSpace(q.Query) == "" {
		return schema.Invalid("query", "is required: an id, a number, a reference or a carrier's id")
	}
	found, more, err := a.gateway.Search(c.Request().Context(), q.Query)
	if err != nil {
		return err
	}
	result := searchResult{More: more}
	for _, m := range found {
		result.Messages = append(result.Messages, describeMessage(m))
	}
	return listener.WriteJSON(c, http.StatusOK, &result)
}
