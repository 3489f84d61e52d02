package campaign

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/cmd/baton/recipients"
	"github.com/baton/baton/ingress/listener"
)

// once runs a campaign of one row, whose every request gets the same answer.
func once(t *testing.T, dir string, answer Result, failure error) (fates []Fate, keys []string) {
	list, err := recipients.Open(strings.NewReader("+99900000001"), recipients.Options{Text: "Hi"})
	record, notOpen := OpenRecord(dir, "app", "sale")
	if err != nil || notOpen != nil {
		t.Fatal(err, notOpen)
	}
	defer record.Close()
	c := &Campaign{
		List: list, Record: record, Patience: time.Minute, Waiting: func(error) {},
		Report:  func(o Outcome) { fates = append(fates, o.Fate) },
		Compose: func(recipients.Row) ([]byte, error) { return []byte("{}"), nil },
		Post: func(_ context.Context, key string, _ []byte) ([]Result, error) {
			keys = append(keys, key)
			return []Result{answer}, failure
		},
	}
	if err = c.Resume(t.Context()); err == nil {
		_, err = c.Check(t.Context(), c.Report)
	}
	if err == nil {
		_ = c.Send(t.Context()) // the fates tell
	}
	return fates, slices.Compact(keys)
}

func TestASecondRun(t *testing.T) {
	const days = 72 * time.Hour
	taken, broken := Result{ID: "id"}, errors.New("the connection broke")
	for name, c := range map[string]struct {
		answer   Result
		failure  error
		later    time.Duration
		want     []Fate
		requests int // under different keys, in both runs
	}{
		"accepted days ago":    {taken, nil, days, []Fate{Repeated}, 1},
		"unanswered just now":  {Result{}, broken, time.Hour, []Fate{Repeated}, 1},
		"unavailable just now": {Result{Problem: *listener.NewProblem(unavailable, "")}, nil, time.Hour, []Fate{Repeated}, 1},
		"unanswered days ago":  {Result{}, broken, days, []Fate{InDoubt, Repeated}, 1},
		"never connected":      {Result{}, &net.OpError{Op: "dial", Err: broken}, days, []Fate{Accepted}, 2},
		"wrong password":       {Result{}, listener.NewProblem(listener.Unauthorized, ""), days, []Fate{Accepted}, 2},
		"over the day's quota": {Result{Problem: listener.Problem{Status: 429, RetryAfter: 3600}}, nil, days, []Fate{Accepted}, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			_, first := once(t, dir, c.answer, c.failure)
			time.Sleep(c.later)
			fates, second := once(t, dir, taken, nil)
			if keys := slices.Compact(append(first, second...)); !slices.Equal(fates, c.want) || len(keys) != c.requests {
				t.Errorf("%s: %v, under the keys %v", name, fates, keys)
			}
		})
	}
}
