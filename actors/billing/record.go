// Package billing writes a record of each message at its final state, which outlives the message, and adds records up.
package billing

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Record is what an invoice needs to know of one message.
type Record struct {
	ID        messages.SourceID
	Recipient RecipientHash
	Account   messages.AccountName
	Lane      messages.LaneName
	Provider  messages.ProviderName // the last that was tried
	Country   messages.Country
	State     messages.State
	Reason    messages.Reason

	Accepted messages.Instant
	Sent     messages.Instant // zero unless the carrier took every part
	Finished messages.Instant // the time of the final commit, by which records are filed

	Parts       int
	BilledParts int // that were, or may have been, sent
	Resends     int

	PartPrice, PartCost messages.Money
	Charged, Refunded   messages.Money // from and to a prepaid account

	CarrierIDs []string
}

// Price is what the account owes for the message.
func (r *Record) Price() messages.Money { return r.PartPrice.Times(r.BilledParts) }

// Cost is what the provider is owed for it.
func (r *Record) Cost() messages.Money { return r.PartCost.Times(r.BilledParts) }

// Clerk writes records without allocating. It is for one goroutine.
type Clerk struct {
	hasher *Hasher
	ids    []string
	buf    []byte
}

// NewClerk makes a Clerk.
func NewClerk(key Key) *Clerk { return &Clerk{hasher: NewHasher(key)} }

// Append adds a record for each client's message that a unit finishes. now is the time of the commit.
func (c *Clerk) Append(bills []byte, u *persistence.Unit, now messages.Instant) []byte {
	for _, change := range u.Changes {
		if m := change.New; m.Final() && !m.Inbound() {
			r := c.describe(m, now)
			c.buf = r.encode(c.buf[:0])
			bills = frame(bills, c.buf)
		}
	}
	return bills
}

func (c *Clerk) describe(m *messages.Message, now messages.Instant) Record {
	r := Record{
		ID: m.ID, Recipient: c.hasher.Hash(numbering.Canonical(m.To, "")),
		Account: m.Account, Lane: m.Lane, Provider: m.Provider, Country: m.Country, State: m.State, Reason: m.Reason,
		Accepted: m.History[0].At, Finished: now,
		Parts: m.Segments, BilledParts: m.Billable(), Resends: int(m.Tries.Resends),
		PartPrice: m.Price, PartCost: m.Cost, Charged: m.Charged,
	}
	if m.Refunded {
		r.Refunded = m.Charged
	}
	if i := slices.IndexFunc(m.History, func(t messages.Transition) bool { return t.State == messages.Sent }); i >= 0 {
		r.Sent = m.History[i].At
	}
	c.ids = c.ids[:0]
	for i := range m.Parts {
		if id := m.Parts[i].CarrierID; id != "" {
			c.ids = append(c.ids, id)
		}
	}
	r.CarrierIDs = c.ids
	return r
}

func frame(bills, record []byte) []byte {
	return append(binary.AppendUvarint(bills, uint64(len(record))), record...)
}

func (r *Record) encode(b []byte) []byte {
	b = append(append(append(b, r.Recipient[:]...), r.ID[:]...), byte(r.State), byte(r.Reason))
	for _, name := range [...]string{string(r.Account), string(r.Lane), string(r.Provider), string(r.Country)} {
		b = persistence.AppendText(b, name)
	}
	for _, n := range [...]int64{
		int64(r.Finished), int64(r.Finished - r.Accepted), int64(r.Finished - r.Sent),
		int64(r.Parts), int64(r.BilledParts), int64(r.Resends),
		int64(r.PartPrice), int64(r.PartCost), int64(r.Charged), int64(r.Refunded), int64(len(r.CarrierIDs)),
	} {
		b = binary.AppendVarint(b, n)
	}
	for _, id := range r.CarrierIDs {
		b = persistence.AppendText(b, id)
	}
	return b
}

// decode ignores what follows the fields that it knows, so that a later release can add some.
func decode(record []byte) (r Record, _ error) {
	f := persistence.Fields{Rest: record}
	f.Fill(r.Recipient[:])
	f.Fill(r.ID[:])
	r.State, r.Reason = messages.State(f.Byte()), messages.Reason(f.Byte())
	r.Account, r.Lane = messages.AccountName(f.Text()), messages.LaneName(f.Text())
	r.Provider, r.Country = messages.ProviderName(f.Text()), messages.Country(f.Text())
	r.Finished = messages.Instant(f.Int())
	r.Accepted, r.Sent = r.Finished-messages.Instant(f.Int()), r.Finished-messages.Instant(f.Int())
	r.Parts, r.BilledParts, r.Resends = int(f.Int()), int(f.Int()), int(f.Int())
	r.PartPrice, r.PartCost = messages.Money(f.Int()), messages.Money(f.Int())
	r.Charged, r.Refunded = messages.Money(f.Int()), messages.Money(f.Int())
	for n := f.Int(); n > 0 && f.Err == nil; n-- {
		r.CarrierIDs = append(r.CarrierIDs, f.Text())
	}
	return r, f.Err
}

// Forget takes a recipient's hash out of a row's records, and the carrier's ids too, which lead to the number
// in the carrier's own records. What is owed stays. It does not change row.
func Forget(row []byte, hash RecipientHash) (rewritten []byte, changed bool) {
	if !bytes.Contains(row, hash[:]) {
		return row, false
	}
	for f := (persistence.Fields{Rest: row}); len(f.Rest) > 0; {
		rest := f.Rest
		record := f.Bytes()
		if f.Err != nil {
			return append(rewritten, rest...), changed
		}
		if r, err := decode(record); err == nil && r.Recipient == hash {
			r.Recipient, r.CarrierIDs = RecipientHash{}, nil
			record, changed = r.encode(nil), true
		}
		rewritten = frame(rewritten, record)
	}
	return rewritten, changed
}

// Filter chooses records. A zero field, but for To, matches all.
type Filter struct {
	From, To  messages.Instant // of Finished, without To itself
	Account   messages.AccountName
	Provider  messages.ProviderName
	Recipient RecipientHash
}

func (f *Filter) matches(r *Record) bool {
	return f.From <= r.Finished && r.Finished < f.To &&
		wanted(f.Account, r.Account) && wanted(f.Provider, r.Provider) && wanted(f.Recipient, r.Recipient)
}

func wanted[T comparable](want, got T) bool {
	var all T
	return want == all || want == got
}

const rowsPerRead = 128

// Records yields the records that match, in the order that they finished. An error comes last.
func Records(ctx context.Context, store persistence.Reader, filter Filter) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for row, err := range persistence.Scan(ctx, store, persistence.BillsBetween(filter.From, filter.To), rowsPerRead) {
			if err != nil {
				yield(nil, err)
				return
			}
			for f := (persistence.Fields{Rest: row.Value}); len(f.Rest) > 0; {
				r, err := decode(f.Bytes())
				if err != nil {
					yield(nil, fmt.Errorf("billing row %q: %w", row.Key, err))
					return
				}
				if filter.matches(&r) && !yield(&r, nil) {
					return
				}
			}
		}
	}
}
