package admin

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
)

// readBody decodes a request's JSON object, strictly.
func readBody[T any](c echo.Context, limit int64) (document T, _ error) {
	body, err := listener.ReadJSON(c, limit)
	if err != nil {
		return document, err
	}
	if refusal := schema.Decode(body, &document); refusal != nil {
		return document, refusal
	}
	return document, nil
}

// named is the name in the path. Echo leaves it escaped when the client's escaping is not the usual one.
func named[Name ~string](c echo.Context) Name {
	name := c.Param("name")
	if c.Request().URL.RawPath != "" {
		name, _ = url.PathUnescape(name) // net/http has checked it
	}
	return Name(name)
}
