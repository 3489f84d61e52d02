package actors

import (
	"context"
	"iter"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/actors/ledger"
	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// VerifyLedger checks every node's chain, and against a checkpoint unless that is nil.
func (g *Gateway) VerifyLedger(ctx context.Context, against *ledger.Checkpoint) (*ledger.Report, error) {
	return ledger.Verify(ctx, g.config.Store, ledger.Options{Checkpoint: against, Keep: g.config.Retention.Ledger})
}

// Checkpoint marks where every node's chain ends.
func (g *Gateway) Checkpoint(ctx context.Context) (*ledger.Checkpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	return ledger.Take(ctx, g.config.Store)
}

// Ledger yields entries, a page of the store at a time. An error comes last.
func (g *Gateway) Ledger(ctx context.Context, filter ledger.Filter) iter.Seq2[*ledger.Line, error] {
	return ledger.Lines(ctx, g.config.Store, filter)
}

// Bills yields billing records, a page of the store at a time. An error comes last.
func (g *Gateway) Bills(ctx context.Context, filter billing.Filter) iter.Seq2[*billing.Record, error] {
	return billing.Records(ctx, g.config.Store, filter)
}

// HashRecipient gives what stands for a recipient in billing records.
func (g *Gateway) HashRecipient(ctx context.Context, to messages.Address) (billing.RecipientHash, error) {
	return g.recipientHash(ctx, numbering.Canonical(to, ""))
}

// recipientHash takes the digits that numbering.Canonical gives.
func (g *Gateway) recipientHash(ctx context.Context, digits string) (billing.RecipientHash, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	key, err := g.config.BillingKey.OrStored(ctx, g.config.Store)
	if err != nil || key == "" {
		return billing.RecipientHash{}, errNoStore
	}
	return billing.NewHasher(key).Hash(digits), nil
}

func (g *Gateway) recordTrim(ctx context.Context, trim persistence.Action) error {
	_, err := g.commit(ctx, persistence.ByRetention, persistence.Unit{Actions: []persistence.Action{trim}})
	return err
}
