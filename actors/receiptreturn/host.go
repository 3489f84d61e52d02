package receiptreturn

import (
	"cmp"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

const (
	firstWidth = 4
	mostWidth  = 64 // requests at once, for one account at one host

	// After this many failures in a row the host gets one request at a time, with a pause between them.
	failuresToPause = 16
	pause           = 500 * time.Millisecond
)

// nobody stands for an account that has left the configuration, and its private addresses with it.
var nobody = new(accounts.Account)

// host is the outlet to one HTTP origin. It widens while the host keeps up, and narrows when it fails.
type host struct {
	ctx     *supervision.Context
	origin  string
	account func() *accounts.Account // as it is configured now
	submit  Submit
	done    func(ended)
	log     zerolog.Logger

	jobs     chan *messages.Notice
	callers  int // goroutines, each with its own connection
	busy     int
	limit    int
	failures int
	resume   time.Time
}

func newHost(ctx *supervision.Context, origin string, account func() *accounts.Account, submit Submit, done func(ended)) *host {
	return &host{
		ctx: ctx, origin: origin, account: account, submit: submit, done: done, limit: firstWidth, jobs: make(chan *messages.Notice, 2*mostWidth),
		log: ctx.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second}),
	}
}

func (h *host) width() int { return h.limit }

// room lets one notice wait for each caller of a host at full width, so that none idles between requests.
func (h *host) room() int {
	if h.limit == mostWidth {
		return 2 * mostWidth
	}
	return h.limit
}

func (h *host) offer(n *messages.Notice, now time.Time) (taken bool, wait time.Duration) {
	switch {
	case h.failures < failuresToPause && h.busy < h.room():
	case h.failures < failuresToPause || h.busy > 0:
		return false, 0
	case now.Before(h.resume):
		return false, h.resume.Sub(now)
	}
	if h.busy++; h.busy > h.callers && h.callers < h.limit {
		h.callers++
		h.ctx.Go(h.call)
	}
	h.jobs <- n
	return true, 0
}

func (h *host) ended(result Result, now time.Time) {
	if result == Acknowledged {
		if h.failures = 0; h.busy >= h.limit {
			h.limit = min(h.limit+1, mostWidth)
		}
	} else {
		h.failures++
		h.limit, h.resume = max(h.limit/2, firstWidth), now.Add(pause)
	}
	h.busy--
}

func (h *host) call() {
	caller := newCaller(h.origin, nobody)
	defer caller.hangUp()
	for {
		select {
		case <-h.ctx.Done():
			return
		case n := <-h.jobs:
			if account := cmp.Or(h.account(), nobody); account != caller.account {
				caller.hangUp() // its address was checked against the old callbacks.allow
				caller.account = account
			}
			end := ended{notice: n, result: Acknowledged}
			err := caller.call(h.ctx, n)
			if err == nil && n.Via == messages.ViaGetURLReply {
				err = h.reply(n, string(caller.response.Header.ContentType()), caller.response.Body())
			}
			if err != nil {
				end.result, end.failure = Refused, explain(err)
				if h.ctx.Err() == nil {
					h.log.Warn().Err(err).Stringer("id", n.Event.Message).Msg("a callback failed, and will be tried again")
				}
			}
			h.done(end)
		}
	}
}
