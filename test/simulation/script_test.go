package simulation

import (
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

const stormSteps = 20

// storm mixes traffic and faults.
func (l *life) storm() {
	l.locked(func() { l.stormy = true })
	for range stormSteps {
		oneOf(l.script, l.send, l.send, l.send, l.send, l.reply, l.crashActor, l.crashActor, l.setTrap, l.setTrap, l.cutOff)()
		time.Sleep(oneOf[time.Duration](l.script, 0, 1, 1, 2, 3, 5, 10, 60, 200) * time.Millisecond)
		l.checkWorkers()
	}
}

// send submits a few messages of any kind, and sometimes tries to cancel them as they leave.
func (l *life) send() {
	dice := l.script
	requests := oneOf(dice, l.shop, l.bank).draft(1+dice.IntN(5), oneOf(dice, viaAlpha, viaBeta, viaEither))
	for _, r := range requests {
		switch r.Priority = messages.Priority(dice.IntN(2)); dice.IntN(8) {
		case 0, 1:
			r.Content = messages.TextContent(strings.Repeat("three parts ", 30))
		case 2:
			r.Validity = oneOf(dice, 5*time.Millisecond, 300*time.Millisecond)
		case 3:
			r.SendAt = messages.At(time.Now().Add(oneOf(dice, 5*time.Millisecond, time.Second)))
		}
	}
	regrets, after := dice.IntN(3) == 0, time.Duration(dice.IntN(4))*time.Millisecond
	l.requests.Go(func() {
		for _, id := range l.submit(requests) {
			if regrets {
				time.Sleep(after)
				l.cancel(id)
			}
		}
	})
}

// reply has a handset write in.
func (l *life) reply() {
	l.serial++
	c, in := oneOf(l.script, l.alpha, l.beta), messages.Inbound{
		From: must(messages.ParseRecipient("99940000001")), To: must(messages.ParseRecipient("99940000002")),
		Content: messages.TextContent("reply " + strconv.Itoa(l.serial)),
	}
	l.locked(func() { c.owe(providers.Report{Inbound: []messages.Inbound{in}}, 0) })
}

// crashActor makes any actor panic between two pieces of mail. Those that hold messages are chosen more often.
func (l *life) crashActor() {
	path, draw := oneOf(l.script, "", "", "", "/journal", "/coordinator", "/dlr-batcher", "/providers/alpha"), l.script.Uint32()
	if nodes := l.actors(); path == "" {
		path = nodes[int(draw>>1)%len(nodes)].Path
	}
	if l.gateway.Restart(path) {
		l.note("panic in " + path)
	}
}

func (l *life) setTrap() {
	t := oneOf(l.script, commitFails, commitAmbiguous, commitAmbiguous, commitAmbiguous, commitStalls, panicBeforeCommit, panicAfterCommit,
		readFails, panicInRead, panicInSplit, panicInSubmit, panicInServe, panicInOffer)
	// The journal gives up a unit on which the store panics twice, and a passing fault must not look like that.
	if t == panicBeforeCommit && l.panicked {
		return
	}
	l.panicked = l.panicked || t == panicBeforeCommit
	l.arm(t)
}

// cutOff takes a carrier or the store away for a while.
func (l *life) cutOff() {
	c, lasts := oneOf(l.script, l.alpha, l.beta, nil), oneOf(l.script, 0, 30*time.Millisecond, 400*time.Millisecond)
	if c == nil {
		l.note("store outage")
		l.locked(func() { l.outage = time.Now().Add(lasts) })
		return
	}
	l.note("links dropped")
	l.locked(func() {
		c.refusing = true
		c.dropLinks()
	})
	l.requests.Go(func() {
		time.Sleep(lasts)
		l.locked(func() { c.refusing = false })
	})
}

// end is a loss of power, at any moment or at a chosen point of a commit, and now and then an orderly shutdown.
func (l *life) end() {
	l.send()
	time.Sleep(time.Duration(l.script.IntN(10)) * time.Millisecond)
	switch t := oneOf(l.script, "", "", darkBeforeCommit, darkInSync, darkInSync, darkAfterCommit); {
	case t != "":
		l.arm(t)
		l.send()
		time.Sleep(50 * time.Millisecond)
	case l.script.IntN(2) == 0:
		l.note("shutdown")
		l.shutDown(oneOf(l.script, 0, time.Second))
	default:
		l.note("power lost")
	}
	l.losePower()
}
