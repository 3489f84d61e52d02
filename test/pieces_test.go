//go:build unix

package test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/simulator"
)

func pieceOf(index, of byte) messages.Content {
	return messages.Content{
		Alphabet: text.GSM, Verbatim: true, UDH: []byte{5, 0, 3, 42, of, index}, Data: fmt.Append(nil, "part", index),
		Piece: messages.Piece{Ref: 42, Index: index, Of: of},
	}
}

func piece(index, of byte) func(*messages.Request) {
	return func(r *messages.Request) { r.Content = pieceOf(index, of) }
}

func (c *carrier) texts() string {
	var texts []string
	for _, s := range c.submits.all() {
		texts = append(texts, string(s.Content.Data))
	}
	return strings.Join(texts, " ")
}

func TestAClientsPiecesTravelTogetherAndEachIsReported(t *testing.T) {
	w := newWorld(t)
	backup := w.withBackup()
	backup.RefuseBinds(data.ESME_RSYSERR)
	w.carrier.always(simulator.Verdict{Status: data.ESME_RSUBMITFAIL})
	backup.decide(func(s *simulator.Submit) simulator.Verdict {
		return map[int]simulator.Verdict{1: {Status: data.ESME_RTHROTTLED}, 2: {State: messages.Failed, Code: "009"}}[s.N]
	})
	third := w.start().send(1, piece(3, 3))
	first := w.send(1, piece(1, 3))
	w.stop()
	second := w.start().send(1, piece(2, 3))
	w.carrier.submits.await(t, 3)
	backup.RefuseBinds(data.ESME_ROK)

	w.hook.expect(t, "delivered", first, third)
	failed := w.hook.finals(t, second)[0]
	equal(t, "the second piece", failed.State+" "+failed.ErrorCode, "failed 009")
	equal(t, "what the backup got", backup.texts(), "part1 part2 part3 part1")
	equal(t, "history", w.history(third), "queued sent delivered")
	w.awaitEmpty()
}

func TestPiecesWhoseRestNeverComesAreForwarded(t *testing.T) {
	w := newWorld(t)
	w.config.GatherFor = time.Second
	w.start()
	// In one batch, so that the wait cannot end between them.
	both := must(w.Submit(t.Context(), []*messages.Request{w.request(1, piece(3, 3)), w.request(1, piece(1, 3))}, ""))
	w.hook.expect(t, "delivered", both[0].ID, both[1].ID)
	equal(t, "what the carrier got", w.carrier.texts(), "part1 part3")
}

func TestPiecesMeetAcrossNodes(t *testing.T) {
	a, b, _ := pair(t)
	a.config.GatherFor, b.config.GatherFor = time.Hour, time.Hour
	a.start()
	b.start()
	const long = 50
	var ids tally[messages.SourceID]
	for index, w := range []*world{a, b} {
		go func() {
			for to := range long {
				ids.add(w.try(w.request(to, piece(byte(index+1), 2))).ID)
			}
		}()
	}
	a.hook.expect(t, "delivered", ids.await(t, 2*long)...)
	equal(t, "submits", len(a.carrier.submits.all()), 2*long)
}

func TestOneReceiptCanStandForAllParts(t *testing.T) {
	w := newWorld(t)
	w.config.Destinations[0].OneReceipt = true
	w.carrier.decide(func(s *simulator.Submit) simulator.Verdict {
		return simulator.Verdict{NoReceipt: s.Content.UDH[5] != 2}
	})
	w.start()
	w.hook.expect(t, "delivered", w.send(1, threeParts), w.send(2, piece(1, 2)), w.send(2, piece(2, 2)))
}

func codeOf(err error) messages.RefusalCode {
	if refusal, ok := errors.AsType[*messages.Refusal](err); ok {
		return refusal.Code
	}
	return ""
}

func TestAMessageCanBeChangedOnlyUntilItIsSent(t *testing.T) {
	w := newWorld(t)
	w.carrier.RefuseBinds(data.ESME_RSYSERR)
	ids := w.start().sendMany(0, 3)
	pieces := []messages.SourceID{w.send(9, piece(1, 2)), w.send(9, piece(2, 2))}
	eventually(t, "the pieces to join", func() bool { return w.message(pieces[1]).Stage == messages.Riding })
	say := func(words string) func(*messages.Request) {
		return func(r *messages.Request) { r.Content = messages.TextContent(words) }
	}
	equal(t, "errors", errors.Join(w.Replace(t.Context(), ids[0], say("new")), w.Cancel(t.Context(), ids[1]), w.Cancel(t.Context(), pieces[1])), nil)
	equal(t, "too long a replacement", codeOf(w.Replace(t.Context(), ids[2], say(strings.Repeat("x", 2000)))), messages.Invalid)
	w.carrier.RefuseBinds(data.ESME_ROK)

	w.hook.expect(t, "cancelled", append(pieces, ids[1])...)
	w.hook.expect(t, "delivered", ids[0], ids[2])
	equal(t, "what the carrier got", w.carrier.texts(), "new Your code is 4821")
	equal(t, "a late cancellation", codeOf(w.Cancel(t.Context(), ids[0])), messages.TooLate)
	w.awaitEmpty()
}

func TestCancellingRacesSendingAndOneWins(t *testing.T) {
	w := newWorld(t).start()
	ids := w.sendMany(0, 300)
	var cancelled []string
	for i, id := range slices.Backward(ids) {
		if w.Cancel(t.Context(), id) == nil {
			cancelled = append(cancelled, number(i))
		}
	}
	w.hook.finals(t, ids...)
	equal(t, "sent and cancelled", len(w.carrier.submits.all())+len(cancelled), len(ids))
	for _, s := range w.carrier.submits.all() {
		equal(t, "a cancelled message was sent", slices.Contains(cancelled, s.To.Value), false)
	}
}

func TestAShortIDFindsItsMessageForItsAccountAlone(t *testing.T) {
	w := newWorld(t).start()
	d := w.try(w.request(1, func(r *messages.Request) { r.IDFormat = messages.HexID }))
	equal(t, "it fits SMPP 3.3", len(d.ShortID) > 0 && len(d.ShortID) <= 8, true)
	equal(t, "the message", must(w.Find(t.Context(), "app", "0"+strings.ToUpper(d.ShortID))).ID, d.ID)
	for _, id := range []string{d.ShortID, d.ID.String()} {
		_, err := w.Find(t.Context(), "other", id)
		equal(t, "for another account", codeOf(err), messages.NotFound)
	}
}
