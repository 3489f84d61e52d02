package simulation

import (
	"time"

	"github.com/baton/baton/messages"
)

const (
	backlog = 40 // messages for the dead carrier, and as many notices for the stalled client
	waves   = 2

	// A courier keeps a page of 16 times its client's window, reads the next when half is left, and has a window under way.
	mostWithCourier = 16*clientWindow*3/2 + clientWindow
	mostMail        = backlog

	// A message's whole way takes some ten commits. The time is simulated, so a slow machine adds nothing.
	toldWithin = 250 * time.Millisecond
)

// sufferNeighbours builds a backlog behind a dead carrier and a stalled client, while nothing else is wrong.
// It checks the fourth and fifth promises, and leaves the backlog to the storm.
func (l *life) sufferNeighbours() {
	silent := l.script.IntN(2) == 0
	l.locked(func() {
		l.beta.silent, l.beta.refusing, l.bank.stalled = silent, !silent, true
		l.beta.dropLinks()
	})
	for range waves {
		l.submit(append(l.shop.draft(backlog/waves, viaBeta), l.bank.draft(backlog/waves, viaAlpha)...))
		l.probe()
	}
	l.watch(time.Second)
	// What starts again must not read the whole backlog in.
	for _, path := range []string{"/receipt-return/bank", "/providers/beta", "/coordinator"} {
		l.gateway.Restart(path)
	}
	l.watch(200 * time.Millisecond)
	l.probe()
	l.locked(func() {
		l.beta.silent, l.beta.refusing = false, false
		l.beta.dropLinks()
		l.bank.resume()
	})
}

// probe sends a message that shares its account with the dead carrier's, and its carrier with the stalled client's.
func (l *life) probe() {
	began := time.Now()
	ids := l.submit(l.shop.draft(1, viaAlpha))
	for len(ids) == 1 && time.Since(began) <= toldWithin {
		if l.wasTold(ids[0]) {
			return
		}
		l.watch(10 * time.Millisecond)
	}
	l.broke(neighbourly, "a message beside bad neighbours was refused, or its client not told within %v", toldWithin)
}

func (l *life) wasTold(id messages.SourceID) (told bool) {
	l.locked(func() { told = len(l.told[id]) > 0 })
	return told
}

// watch lets time pass, and looks now and then at what the actors hold.
func (l *life) watch(d time.Duration) {
	for range 4 {
		time.Sleep(d / 4)
		l.checkWorkers()
		for _, a := range l.actors() {
			if a.Mailbox > mostMail || a.Kind == "smpp-courier" && a.Holding > mostWithCourier {
				l.broke(bounded, "%s holds %d, with %d in its mailbox", a.Path, a.Holding, a.Mailbox)
			}
		}
	}
}

// checkWorkers holds under any fault: a worker has no more messages than its credit.
func (l *life) checkWorkers() {
	for _, post := range l.gateway.Providers() {
		if a, credit := post.Snapshot(), 2*l.links*l.window; a.Holding > credit {
			l.broke(bounded, "%s holds %d on a credit of %d", a.Path, a.Holding, credit)
		}
	}
}
