package stomp

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/messages"
)

type ackMode string

const (
	auto       ackMode = "auto"
	cumulative ackMode = "client"
	individual ackMode = "client-individual"
)

const (
	defaultPrefetch = 1024
	mostPrefetch    = 4096 // of a subscription, and of a connection
)

// terms are what a SUBSCRIBE asks for.
type terms struct {
	id, destination string
	bookmark        string // what the destination has after /events/; used unless the mode is auto
	mode            ackMode
	prefetch        int
	after           *messages.Cursor
	orOldest        bool // if that, or the bookmark, is no longer kept
}

var destinations = regexp.MustCompile(`^` + Events + `(?:/([\w.-]{1,64}))?$`)

func termsOf(f *Frame) (terms, error) {
	t := terms{id: f.Get("id"), destination: f.Get("destination"), mode: cmp.Or(ackMode(f.Get("ack")), auto)}
	named := destinations.FindStringSubmatch(t.destination)
	prefetch, err := strconv.Atoi(cmp.Or(f.Get("prefetch-count"), strconv.Itoa(defaultPrefetch)))
	switch {
	case t.id == "" || len(t.id) > frames.MaxID:
		return t, invalid("id", fmt.Sprintf("must be 1 to %d bytes", frames.MaxID))
	case named == nil:
		return t, invalid("destination", "must be /events, or /events/NAME with a name of up to 64 letters, digits, dots, hyphens and underscores")
	case t.mode != auto && t.mode != cumulative && t.mode != individual:
		return t, invalid("ack", "must be auto, client or client-individual")
	case t.mode == auto && named[1] != "":
		return t, invalid("ack", "must be client or client-individual for a named subscription, whose place moves only by ACK")
	case err != nil || prefetch < 1 || prefetch > mostPrefetch:
		return t, invalid("prefetch-count", fmt.Sprintf("must be from 1 to %d", mostPrefetch))
	}
	t.bookmark, t.prefetch, t.orOldest = named[1], prefetch, f.Get("if-gone") == "oldest"
	if after, given := f.Lookup("after"); given {
		var refusal *messages.Refusal
		if t.after, refusal = frames.ParseAfter(&after); refusal != nil {
			return t, refusal
		}
	}
	return t, nil
}
