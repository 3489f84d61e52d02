package admin

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
)

// Reloaded answers a reload that took effect.
type Reloaded struct {
	NeedRestart []string `json:"need_restart"` // top-level keys with changes that wait for one
}

func (a api) reload(c echo.Context) error {
	if a.Reload == nil {
		return listener.NewProblem(listener.NotFound, "this gateway has no configuration file to reload")
	}
	needRestart, err := a.Reload(operator(c))
	if err != nil {
		return schema.Invalid("", "nothing has changed:\n"+err.Error())
	}
	return listener.WriteJSON(c, http.StatusOK, &Reloaded{needRestart})
}
