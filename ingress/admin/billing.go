package admin

import (
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/actors/billing"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

func (e *export) billingFilter() billing.Filter {
	return billing.Filter{From: e.from, To: e.to, Account: messages.AccountName(e.Get("account")), Provider: messages.ProviderName(e.Get("provider"))}
}

func (a api) exportBilling(c echo.Context) error {
	e, err := parseExport(c, "account", "provider", "recipient")
	if err != nil {
		return err
	}
	ctx, filter := c.Request().Context(), e.billingFilter()
	if e.Has("recipient") {
		to, err := messages.ParseRecipient(e.Get("recipient"))
		if err != nil {
			return schema.Invalid("recipient", err.Error())
		}
		if filter.Recipient, err = a.gateway.HashRecipient(ctx, to); err != nil {
			return err
		}
	}
	return stream(c, e, billingColumns(e.zone), a.gateway.Bills(ctx, filter))
}

func billingColumns(zone *time.Location) []column[*billing.Record] {
	return []column[*billing.Record]{
		{"id", func(r *billing.Record) cell { return idCell(r.ID) }},
		{"account", func(r *billing.Record) cell { return foreign(r.Account) }},
		{"lane", func(r *billing.Record) cell { return foreign(r.Lane) }},
		{"provider", func(r *billing.Record) cell { return foreign(r.Provider) }},
		{"country", func(r *billing.Record) cell { return foreign(r.Country) }},
		{"state", func(r *billing.Record) cell { return own(r.State.String()) }},
		{"reason", func(r *billing.Record) cell { return own(r.Reason.String()) }},
		{"accepted_at", func(r *billing.Record) cell { return timeCell(r.Accepted, zone) }},
		{"sent_at", func(r *billing.Record) cell { return timeCell(r.Sent, zone) }},
		{"finished_at", func(r *billing.Record) cell { return timeCell(r.Finished, zone) }},
		{"parts", func(r *billing.Record) cell { return whole(r.Parts) }},
		{"billed_parts", func(r *billing.Record) cell { return whole(r.BilledParts) }},
		{"resends", func(r *billing.Record) cell { return whole(r.Resends) }},
		{"part_price", func(r *billing.Record) cell { return amount(r.PartPrice) }},
		{"part_cost", func(r *billing.Record) cell { return amount(r.PartCost) }},
		{"price", func(r *billing.Record) cell { return amount(r.Price()) }},
		{"cost", func(r *billing.Record) cell { return amount(r.Cost()) }},
		{"charged", func(r *billing.Record) cell { return amount(r.Charged) }},
		{"refunded", func(r *billing.Record) cell { return amount(r.Refunded) }},
		{"carrier_ids", func(r *billing.Record) cell { return foreignList(r.CarrierIDs) }},
		{"recipient_hash", func(r *billing.Record) cell { return foreign(r.Recipient.String()) }},
	}
}

func (a api) usage(c echo.Context) error {
	e, err := parseExport(c, "by", "account", "provider")
	if err != nil {
		return err
	}
	by := []billing.Dimension{billing.Day, billing.Account, billing.Provider}
	if e.Has("by") {
		if by, err = parseDimensions(e.Get("by")); err != nil {
			return err
		}
	}
	records := a.gateway.Bills(c.Request().Context(), e.billingFilter())
	return stream(c, e, usageColumns(by), billing.Sum(records, by, e.zone))
}

func parseDimensions(list string) (by []billing.Dimension, _ error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(list), ",", " ")) {
		if by = append(by, billing.Dimension(word)); !slices.Contains(billing.Dimensions[:], billing.Dimension(word)) {
			return nil, schema.Invalid("by", "must be any of month, day, account, provider, lane and country, with commas between")
		}
	}
	return by, nil
}

func usageColumns(by []billing.Dimension) (columns []column[*billing.Usage]) {
	for i, d := range billing.Dimensions {
		write := foreign[string]
		if d == billing.Month || d == billing.Day {
			write = own
		}
		if slices.Contains(by, d) {
			columns = append(columns, column[*billing.Usage]{string(d), func(u *billing.Usage) cell { return write(u.Group[i]) }})
		}
	}
	return append(columns, []column[*billing.Usage]{
		{"messages", func(u *billing.Usage) cell { return whole(u.Messages) }},
		{"delivered", func(u *billing.Usage) cell { return whole(u.Delivered) }},
		{"billed_parts", func(u *billing.Usage) cell { return whole(u.BilledParts) }},
		{"resends", func(u *billing.Usage) cell { return whole(u.Resends) }},
		{"price", func(u *billing.Usage) cell { return amount(u.Price) }},
		{"cost", func(u *billing.Usage) cell { return amount(u.Cost) }},
		{"charged", func(u *billing.Usage) cell { return amount(u.Charged) }},
		{"refunded", func(u *billing.Usage) cell { return amount(u.Refunded) }},
	}...)
}
