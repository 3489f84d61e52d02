package admin

import (
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/telemetry"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

// Stats answers GET /admin/stats. It is of one node.
type Stats struct {
	Node      messages.NodeName            `json:"node"`
	Version   string                       `json:"version"`
	StartedAt time.Time                    `json:"started_at"`
	Ready     bool                         `json:"ready"`
	Problems  []string                     `json:"problems"`
	Totals    telemetry.Totals             `json:"totals"`
	Backlog   map[messages.QueueKind]int64 `json:"backlog"`
	Samples   []telemetry.Sample           `json:"samples"`
}

// stats reads only memory, so that it answers while the store does not.
func (a api) stats(c echo.Context) (err error) {
	var after time.Time
	if given := c.QueryParam("after"); given != "" {
		// An offset's plus sign that was not escaped arrives as a space.
		if after, err = time.Parse(time.RFC3339, strings.ReplaceAll(given, " ", "+")); err != nil {
			return schema.Invalid("after", "must be an RFC 3339 time, such as a sample's at")
		}
	}
	g := a.gateway
	s := Stats{Node: g.Name(), Version: a.Version, StartedAt: g.Started().UTC(), Problems: g.Problems(), Backlog: g.Counters().Backlog().Kinds}
	s.Totals, s.Samples = g.Counters().Samples(after, time.Now())
	s.Ready = len(s.Problems) == 0
	return listener.WriteJSON(c, http.StatusOK, &s)
}
