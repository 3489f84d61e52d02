package admin

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const exportChunk = 32 << 10

// export is a request for a table.
type export struct {
	url.Values
	period
	csv bool
}

// parseExport refuses a parameter that it does not know, since a misspelt filter would export everything.
func parseExport(c echo.Context, filters ...string) (e export, err error) {
	if !c.Request().ProtoAtLeast(1, 1) {
		return e, listener.NewProblem(listener.Code(messages.Invalid), "an export needs HTTP/1.1, which shows when an answer is cut short")
	}
	if e.Values, err = url.ParseQuery(c.Request().URL.RawQuery); err != nil {
		return e, listener.NewProblem(listener.Code(messages.Invalid), "the query is malformed")
	}
	known := append([]string{"from", "to", "tz", "format"}, filters...)
	for _, name := range slices.Sorted(maps.Keys(e.Values)) {
		if !slices.Contains(known, name) {
			return e, schema.Invalid(messages.Field(name), "is not one of "+strings.Join(known, ", "))
		} else if len(e.Values[name]) > 1 || e.Get(name) == "" && name != "by" {
			return e, schema.Invalid(messages.Field(name), "must have one value")
		}
	}
	format := strings.ToLower(e.Get("format"))
	if e.csv = format == "csv"; !e.csv && format != "" && format != "jsonl" {
		return e, schema.Invalid("format", "must be jsonl or csv")
	}
	e.period, err = parsePeriod(e.Values, time.Now())
	return e, err
}

// takeTime lifts the listener's limit on a whole answer.
func takeTime(c echo.Context) { setWriteDeadline(c, time.Time{}) }

// startClock sets that limit afresh, so that a client who stops reading is still cut off.
func startClock(c echo.Context) {
	setWriteDeadline(c, time.Now().Add(listener.DefaultLimits().Response))
}

func setWriteDeadline(c echo.Context, t time.Time) {
	_ = http.NewResponseController(c.Response()).SetWriteDeadline(t) // fails only when the client has gone
}

// patientWriter applies the limit to each write.
type patientWriter struct{ echo.Context }

func (w patientWriter) Write(p []byte) (int, error) {
	startClock(w)
	defer takeTime(w)
	return w.Response().Write(p)
}

// stream answers with rows as they come. A failure within the first chunk is a problem document.
// After that the connection is broken, so that the answer lacks its last chunk and no client takes it as whole.
func stream[Row any](c echo.Context, e export, columns []column[Row], rows iter.Seq2[Row, error]) error {
	takeTime(c)
	err := writeRows(c, e, columns, rows)
	if err != nil && c.Response().Committed {
		setWriteDeadline(c, time.Unix(1, 0))
		return err
	}
	startClock(c)
	if err != nil {
		c.Response().Header().Del(echo.HeaderContentType)
	}
	return err
}

func writeRows[Row any](c echo.Context, e export, columns []column[Row], rows iter.Seq2[Row, error]) error {
	mediaType, begin := "application/jsonl", writeJSONLines[Row]
	if e.csv {
		mediaType, begin = "text/csv; charset=utf-8", writeCSV[Row]
	}
	c.Response().Header().Set(echo.HeaderContentType, mediaType)
	c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
	out := bufio.NewWriterSize(patientWriter{c}, exportChunk)
	write := begin(unflushed{out}, columns)
	for row, err := range rows {
		if err != nil {
			return readFailed(err)
		}
		if err = write(row); err != nil {
			return listener.NewProblem(listener.RequestTimeout, "the client stopped reading")
		}
	}
	return out.Flush()
}

// unflushed hides a bufio.Writer from package csv, which would take it for its own and flush it.
type unflushed struct{ io.Writer }

func readFailed(err error) error {
	p := listener.StoreFailed(err)
	switch {
	case errors.Is(err, billing.ErrOverflow):
		return schema.Invalid("by", err.Error())
	case errors.Is(err, messages.ErrCorrupt):
		p.Detail = "the store holds a damaged row: " + err.Error()
	}
	return p
}
