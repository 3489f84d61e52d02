//go:build unix

package test

import (
	"math"
	"testing"
	"time"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/ledger"
	"github.com/baton/baton/actors/retention"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence/postgres/pgtest"
)

func (w *world) billsTo(to int) (records []*billing.Record) {
	filter := billing.Filter{To: math.MaxInt64, Recipient: must(w.HashRecipient(w.t.Context(), w.request(to).To))}
	for r, err := range w.Bills(w.t.Context(), filter) {
		records = append(records, must(r, err))
	}
	return records
}

func TestBillingRecordsOutliveMessagesAndBlocks(t *testing.T) {
	w := newWorld(t)
	w.config.Retention = retention.Periods{Messages: time.Millisecond, Ledger: time.Millisecond}
	w.start()
	sent := w.send(1)
	unsent := w.send(2, func(r *messages.Request) { r.SendAt = messages.At(time.Now().Add(time.Hour)) })
	equal(t, "cancel", w.Cancel(t.Context(), unsent), nil)
	w.hook.expect(t, "delivered", sent)
	eventually(t, "a trimmed chain", func() bool {
		report := must(w.VerifyLedger(t.Context(), nil))
		if !report.OK {
			t.Fatal(report.Findings)
		}
		return report.Chains[0].First > 3 && w.message(sent) == nil
	})
	w.stop()
	w.start()
	equal(t, "records", len(w.billsTo(1))+len(w.billsTo(2)), 2)
	r := w.billsTo(1)[0]
	equal(t, "id", r.ID, sent)
	equal(t, "parts and carrier ids", [2]int{r.BilledParts, len(r.CarrierIDs)}, [2]int{1, 1})
	equal(t, "parts billed of a cancelled message", w.billsTo(2)[0].BilledParts, 0)

	w.stop()
	w.config.Retention.Billing = time.Millisecond
	w.start()
	eventually(t, "the records to go", func() bool { return w.billsTo(1) == nil })
}

func TestAConfiguredBillingKeyIsNotStored(t *testing.T) {
	w := newWorld(t)
	w.config.BillingKey = "sixteen or more characters"
	w.start()
	w.hook.expect(t, "delivered", w.send(1))
	equal(t, "hash", w.billsTo(1)[0].Recipient, billing.NewHasher(w.config.BillingKey).Hash(number(1)))
	equal(t, "stored key", must(billing.Key("").OrStored(t.Context(), w.store)), "")
}

func TestNodesShareTheBillingKeyAndRememberACutTail(t *testing.T) {
	t.Parallel()
	url, c, h := pgtest.URL(t), newCarrier(t), newHook(t, nil)
	one, two := newNode(t, "one", url, c, h).start(), newNode(t, "two", url, c, h).start()
	h.expect(t, "delivered", one.send(1), two.send(1))
	equal(t, "records", len(one.billsTo(1)), 2)
	report := must(one.VerifyLedger(t.Context(), nil))
	equal(t, "two sound chains", report.OK && len(report.Chains) == 2, true)

	two.stop()
	last := must(one.Checkpoint(t.Context())).Chains[1].Block
	pgtest.Exec(t, url, "delete from baton.ledger where node = 'two' and number = (select max(number) from baton.ledger where node = 'two')")
	h.expect(t, "delivered", two.start().send(2))
	findings := must(one.VerifyLedger(t.Context(), nil)).Findings
	equal(t, "findings", len(findings), 1)
	equal(t, "finding", findings[0], ledger.Finding{Node: "two", Block: last, Problem: ledger.Missing, Detail: findings[0].Detail})
}
