package admin

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/ledger"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const maxCheckpoint = 4 << 20

func (a api) checkpoint(c echo.Context) error {
	checkpoint, err := a.gateway.Checkpoint(c.Request().Context())
	if err != nil {
		return readFailed(err)
	}
	if !checkpoint.Valid() {
		return listener.NewProblem(listener.NotFound, "the ledger has no blocks")
	}
	return listener.WriteJSON(c, http.StatusOK, checkpoint)
}

// verify answers 200 whatever it finds. With POST, the body is a checkpoint.
func (a api) verify(c echo.Context) (err error) {
	var against *ledger.Checkpoint
	if c.Request().Method == http.MethodPost {
		if against, err = readCheckpoint(c); err != nil {
			return err
		}
	}
	takeTime(c)
	report, err := a.gateway.VerifyLedger(c.Request().Context(), against)
	startClock(c)
	if err != nil {
		return readFailed(err)
	}
	return listener.WriteJSON(c, http.StatusOK, report)
}

func readCheckpoint(c echo.Context) (*ledger.Checkpoint, error) {
	body, err := listener.ReadJSON(c, maxCheckpoint)
	if err != nil {
		return nil, err
	}
	checkpoint := new(ledger.Checkpoint)
	if json.Unmarshal(body, checkpoint) != nil || !checkpoint.Valid() {
		return nil, schema.Invalid("checkpoint", "must be what baton ledger checkpoint wrote, whole and in UTF-8")
	}
	return checkpoint, nil
}

func (a api) exportLedger(c echo.Context) error {
	e, err := parseExport(c, "node", "message")
	if err != nil {
		return err
	}
	filter := ledger.Filter{From: e.from, To: e.to, Node: messages.NodeName(e.Get("node"))}
	if e.Has("message") {
		if filter.Message, err = messages.ParseSourceID(e.Get("message")); err != nil || filter.Message == (messages.SourceID{}) {
			return schema.Invalid("message", "must be a message's UUID")
		}
	}
	return stream(c, e, ledgerColumns(e.zone), a.gateway.Ledger(c.Request().Context(), filter))
}

func ledgerColumns(zone *time.Location) []column[*ledger.Line] {
	return []column[*ledger.Line]{
		{"at", func(l *ledger.Line) cell { return timeCell(l.At, zone) }},
		{"node", func(l *ledger.Line) cell { return foreign(l.Node) }},
		{"block", func(l *ledger.Line) cell { return whole(l.Block) }},
		{"kind", func(l *ledger.Line) cell { return own(l.Kind.String()) }},
		{"by", func(l *ledger.Line) cell { return own(l.Author.String()) }},
		{"message", func(l *ledger.Line) cell { return idCell(l.Message) }},
		{"stage", func(l *ledger.Line) cell { return own(l.Stage.String()) }},
		{"state", func(l *ledger.Line) cell { return own(l.State.String()) }},
		{"reason", func(l *ledger.Line) cell { return own(l.Reason.String()) }},
		{"superseded_by", func(l *ledger.Line) cell { return idCell(l.SupersededBy) }},
		{"account", func(l *ledger.Line) cell { return foreign(l.Account) }},
		{"amount", func(l *ledger.Line) cell { return unlessZero(l.Amount+l.Action.Amount, amount) }},
		{"action", func(l *ledger.Line) cell { return foreign(l.Action.Verb) }},
		{"subject", func(l *ledger.Line) cell { return foreign(l.Action.Subject) }},
		{"operator", func(l *ledger.Line) cell { return foreign(l.Action.Operator) }},
		{"subject_block", func(l *ledger.Line) cell { return unlessZero(l.Action.Block, whole) }},
		{"subject_time", func(l *ledger.Line) cell { return timeCell(l.Action.Time, zone) }},
	}
}

func unlessZero[T messages.Money | uint64](n T, write func(T) cell) cell {
	if n == 0 {
		return cell{}
	}
	return write(n)
}
