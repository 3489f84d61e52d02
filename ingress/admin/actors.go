package admin

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
)

func (a api) tree(c echo.Context) error {
	root := a.gateway.Tree()
	if c.QueryParams().Has("children") {
		most, err := strconv.ParseUint(c.QueryParam("children"), 10, 31)
		if err != nil {
			return schema.Invalid("children", "must be a whole number, 0 or more")
		}
		root.Prune(int(most))
	}
	return listener.WriteJSON(c, http.StatusOK, &root)
}

type target struct {
	Path string `json:"path"`
}

func (a api) restart(c echo.Context) error {
	actor, err := readBody[target](c, maxBody)
	switch {
	case err != nil:
		return err
	case actor.Path == "":
		return schema.Invalid("path", "is required")
	case !a.gateway.RestartFor(operator(c), actor.Path):
		return listener.NewProblem(listener.NotFound, "there is no actor at this path; GET /admin/actors lists them")
	}
	a.Log.Info().Str("path", actor.Path).Str("peer", c.Request().RemoteAddr).Msg("an operator asked for a restart")
	return listener.WriteJSON(c, http.StatusAccepted, &actor)
}
