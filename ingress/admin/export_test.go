package admin

import (
	"errors"
	"io"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/rs/zerolog"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/messages"
)

func TestCellsStayText(t *testing.T) {
	for given, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-x": "'-x", "@SUM(A1)": "'@SUM(A1)", " \t=x": "' \t=x", "＝x": "'＝x", "\x00=x": "'\x00=x",
		"a;=x": "a;'=x", "a\n@x": "a\n'@x", `a;"=x`: `a;'"=x`, "'a": "''a", "a\xff": "a\uFFFD",
		"007": "'007", "123456789012": "'123456789012", "12E34": "'12E34", "1-2": "'1-2", "1.50": "'1.50", "1 2": "'1 2",
		"": "", "12345678901": "12345678901", "app-1": "app-1", "0a1f": "0a1f", "a=b": "a=b",
	} {
		if got := inert(given); got != want {
			t.Errorf("%q: got %q, want %q", given, got, want)
		}
	}
}

func TestPeriods(t *testing.T) {
	now := time.Date(2027, 3, 1, 23, 30, 0, 0, time.UTC)
	for query, want := range map[string]string{
		"from=2027-02&to=2027-2":                                   "02-01T00:00 03-01T00:00",
		"from=2027/1/2&to=2027-01-02":                              "01-02T00:00 01-03T00:00",
		"from=yesterday&to=Today&tz=Europe/Berlin":                 "02-28T23:00 03-02T23:00",
		"from=2027-03-28&to=2027-03-28&tz=Europe/Berlin":           "03-27T23:00 03-28T22:00",
		"from=2018-11-04&to=2018-11-04&tz=America/Sao_Paulo":       "11-04T03:00 11-05T02:00", // it had no midnight
		"from=2027-01-02+9:30&to=2027-01-02t10:00:00.5z&tz=+02:00": "01-02T07:30 01-02T10:00",
		"from=2027-01-02T09:30:00+01:00&to=2027-01-02T09:30-0100":  "01-02T08:30 01-02T10:30",
		"from=2027-01-02+09:30+UTC&to=2027-01-03&tz=utc":           "01-02T09:30 01-04T00:00",

		"from=01/02/2027":                          "from: must be a month",
		"from=27-01-02":                            "from: must be a month",
		"to=2027-02-30":                            "to: must be a month",
		"to=2027-02-03+25:00":                      "to: must be a month",
		"to=2027-02-03+6:00+PM":                    "to: must be a month",
		"from=2027-01-03&to=2027-01-02":            "to: must be later",
		"tz=Mars/Olympus":                          "tz: must be",
		"tz=Local":                                 "tz: must be",
		"from=2027-03-28T02:30&tz=Europe/Berlin":   "from: is skipped or repeated",
		"from=2027-10-31T02:30:00&tz=Europe/Paris": "from: is skipped or repeated",
	} {
		values, _ := url.ParseQuery(query)
		p, err := parsePeriod(values, now)
		got := p.from.Time().Format("01-02T15:04 ") + p.to.Time().Format("01-02T15:04")
		if err != nil {
			refusal, _ := errors.AsType[*messages.Refusal](err)
			got = string(refusal.Field) + ": " + refusal.Detail
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

// fetch exports rows from a server whose limit on an answer has run out before it starts.
func fetch(t *testing.T, query string, rows int, last error) (string, error) {
	e := listener.NewRouter(nil, zerolog.Nop())
	e.GET("/", func(c echo.Context) error {
		request, err := parseExport(c)
		if err != nil {
			takeTime(c)
			return err
		}
		columns := []column[int]{
			{"n", whole[int]}, {"none", func(int) cell { return cell{} }},
			{"ids", func(int) cell { return foreignList([]string{"=a", `"`}) }},
		}
		return stream(c, request, columns, func(yield func(int, error) bool) {
			for i := 0; i < rows && yield(i, nil); {
				i++
			}
			if last != nil {
				yield(0, last)
			}
		})
	})
	server := httptest.NewUnstartedServer(e)
	server.Config.WriteTimeout = time.Nanosecond
	server.Start()
	defer server.Close()
	response, err := server.Client().Get(server.URL + query)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.Header.Get("Content-Type") + " " + string(body), err
}

func TestExports(t *testing.T) {
	for query, want := range map[string]string{
		"/":            `application/jsonl {"n":0,"ids":["=a","\""]}` + "\n" + `{"n":1,`,
		"/?format=CSV": "text/csv; charset=utf-8 n,none,ids\n0,,\"'=a \"\"\"\n1,",
		"/?format=xml": `"field":"format"`,
		"/?acount=app": `"field":"acount"`,
		"/?from=":      `"field":"from"`,
	} {
		if got, err := fetch(t, query, 5000, nil); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %.200q, %v", query, got, err)
		}
	}
}

func TestAFailedExportNeverLooksWhole(t *testing.T) {
	failure := errors.New("the disk is on fire")
	for _, query := range []string{"/", "/?format=csv"} {
		if got, err := fetch(t, query, 3, failure); err != nil || !strings.HasPrefix(got, `application/problem+json {"title":"Service Unavailable"`) {
			t.Errorf("early: got %q, %v", got, err)
		}
		if got, err := fetch(t, query, 5000, failure); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("late: got %d bytes, %v", len(got), err)
		}
	}
}
