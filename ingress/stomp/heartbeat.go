package stomp

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	connectWithin = 10 * time.Second
	fastestBeat   = time.Second
	missedBeats   = 4
)

// pulse keeps the heart-beats that CONNECT agreed on. A zero interval is none.
type pulse struct {
	every, patience time.Duration
	next, heard     time.Time
}

// agree takes a client's heart-beat header, and returns the answering one. The gateway asks for a beat each interval.
func (p *pulse) agree(offer string, interval time.Duration, now time.Time) (answer string, _ error) {
	first, second, _ := strings.Cut(offer, ",")
	sends, sendsErr := strconv.ParseUint(strings.TrimSpace(first), 10, 31)
	wants, wantsErr := strconv.ParseUint(strings.TrimSpace(second), 10, 31)
	if sendsErr != nil || wantsErr != nil {
		return "", invalid("heart-beat", "must be two numbers of milliseconds, such as 10000,10000")
	}
	fastest := min(fastestBeat, interval)
	if *p = (pulse{heard: now}); wants > 0 {
		p.every = max(time.Duration(wants)*time.Millisecond, fastest)
		p.next = now.Add(p.every)
	}
	if sends > 0 {
		p.patience = missedBeats * max(time.Duration(sends)*time.Millisecond, interval)
	}
	return fmt.Sprintf("%d,%d", fastest.Milliseconds(), interval.Milliseconds()), nil
}

// due reports whether a beat is to be sent now, and whether the client's have stopped.
func (p *pulse) due(now time.Time) (beat, silent bool) {
	if beat = p.every > 0 && !now.Before(p.next); beat {
		p.next = now.Add(p.every)
	}
	if silent = p.patience > 0 && now.Sub(p.heard) >= p.patience; silent {
		p.patience = 0
	}
	return beat, silent
}

// sooner is when due will next have news, if that is before a time.
func (p *pulse) sooner(than time.Time) time.Time {
	if p.every > 0 && p.next.Before(than) {
		than = p.next
	}
	if end := p.heard.Add(p.patience); p.patience > 0 && end.Before(than) {
		than = end
	}
	return than
}
