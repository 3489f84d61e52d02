package bench

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

const inboundPath = "inbound"

// inboundNumber is the short code of an account.
func inboundNumber(account int) string { return strconv.Itoa(550_000 + account) }

// sendInbound plays the handsets. A message counts as accepted once the carrier has it, which offers it until the gateway does.
func (r *run) sendInbound(ctx context.Context) {
	var room int
	hasRoom := func(c simulator.Counters) bool {
		room = r.Connections*r.Window - c.Backlog
		return room > 0
	}
	for r.carrier.Await(ctx, hasRoom) == nil {
		from, to := r.take(ctx, room)
		if from == to {
			return
		}
		for n := from; n < to; n++ {
			if err := r.carrier.SendInbound(r.inbound(n)); err != nil {
				r.abort(err)
				return
			}
			r.tally.onAnswer(n, accepted)
		}
	}
}

func (r *run) inbound(n int) simulator.Inbound {
	return simulator.Inbound{
		From: messages.Address{Value: string(r.tally.appendRecipient(nil, n)), TON: messages.TONInternational, NPI: messages.NPIISDN},
		To:   messages.Address{Value: inboundNumber(rand.IntN(r.Accounts))},
		Text: r.tally.sample(n).text,
	}
}

func (t *tally) onInbound(body []byte) {
	var event struct {
		From string `json:"from"`
		Text string `json:"text"`
	}
	_ = json.Unmarshal(body, &event) // anything else counts as a stray
	t.onText(strings.TrimPrefix(event.From, "+"), []byte(event.Text))
}
