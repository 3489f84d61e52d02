package cli

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/ingress/schema"
)

// story is the admin API's view of a message, as far as the commands show it.
type story struct {
	schema.Message
	Account  string `json:"account"`
	Attempts []struct {
		Provider   string    `json:"provider"`
		Outcome    string    `json:"outcome"`
		At         time.Time `json:"at"`
		ErrorCode  string    `json:"error_code"`
		CarrierIDs []string  `json:"carrier_ids"`
	} `json:"attempts"`
}

func showTimeline(cmd *cobra.Command, gateway *remote, id string, asJSON bool) error {
	s, document, err := look[story](cmd.Context(), gateway, "/admin/messages/"+url.PathEscape(id))
	if err != nil {
		return ifNotFound(err, "give the id that baton send or the API answered with; a finished message is kept for retention.messages")
	}
	return show(cmd, asJSON, document, s.write)
}

func (s *story) write(p *page) {
	p.row("state", words(s.State, s.Reason, s.ErrorCode))
	p.row("message", fmt.Sprintf("%s to %s, %s, %s", s.From, s.To, plural(s.Parts, "part"), s.Encoding))
	p.row("account", fmt.Sprintf("%s, on the lane %s, at priority %d", s.Account, s.Lane, s.Priority))
	for _, field := range [][2]string{{"text", s.Text}, {"reference", s.Reference}, {"superseded by", s.SupersededBy}} {
		if field[1] != "" {
			p.row(field[0], strconv.Quote(field[1]))
		}
	}
	if !s.SendAt.IsZero() {
		p.row("send at", s.SendAt.Format(time.RFC3339))
	}
	if !s.Final {
		p.row("expires", s.ExpiresAt.Format(time.RFC3339))
	}
	p.row()
	for _, m := range s.moments() {
		p.row(m.At.Format("2006-01-02T15:04:05.000Z07:00"), "+"+m.At.Sub(s.AcceptedAt).Round(time.Millisecond).String(), words(m.State, m.Reason))
	}
}

// moments puts each provider's turn among the changes of state, after the first of them.
func (s *story) moments() []schema.Transition {
	var turns []schema.Transition
	for _, a := range s.Attempts {
		outcome := words(a.Outcome, a.ErrorCode)
		if ids := words(a.CarrierIDs...); ids != "" {
			outcome += ", carrier id " + strings.ReplaceAll(ids, " ", ", ")
		}
		turns = append(turns, schema.Transition{At: a.At, State: "with " + a.Provider, Reason: "(" + outcome + ")"})
	}
	all := slices.Insert(s.History, min(1, len(s.History)), turns...)
	slices.SortStableFunc(all, func(a, b schema.Transition) int { return a.At.Compare(b.At) })
	return all
}
