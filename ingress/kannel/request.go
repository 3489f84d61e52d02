package kannel

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/messages"
)

const (
	maxRecipients = 1000
	maxMinutes    = 1_000_000 // more than the gate allows, and far from overflowing
	maxDLRMask    = 66        // Kannel's limit, though only six bits have a meaning
	dlrMaskBits   = 63
	maxLabel      = 64 // bytes of smsc, and as in Kannel of account

	unset = -1 // as clients may also write it
)

// options are the numeric parameters. Each is within its range, or unset.
type options struct {
	coding, mclass, mwi, altDCS, compress, pid, rpi, priority, validity, deferred, dlrMask int
}

// options ignores a value that is not a number, as Kannel does.
func (p *parameters) options() (o options, refused *reply) {
	number := func(name, value string, most int) int {
		if value == "" {
			return unset
		}
		n, err := strconv.Atoi(strings.TrimSpace(value))
		if errors.Is(err, strconv.ErrSyntax) {
			return unset
		}
		if (n < unset || n > most) && refused == nil {
			refused = misformed(name, fmt.Sprintf("must be from 0 to %d", most))
		}
		return n
	}
	o = options{
		dlrMask:  number("DLR-Mask", p.dlrMask, maxDLRMask),
		mclass:   number("MClass", p.mclass, 3),
		pid:      number("PID", p.pid, math.MaxUint8),
		rpi:      number("RPI", p.rpi, 1),
		altDCS:   number("Alt-DCS", p.altDCS, 1),
		mwi:      number("MWI", p.mwi, 7),
		coding:   number("Coding", p.coding, codingUCS2),
		compress: number("Compress", p.compress, 1),
		validity: number("Validity", p.validity, maxMinutes),
		deferred: number("Deferred", p.deferred, maxMinutes),
		priority: number("Priority", p.priority, int(messages.MaxPriority)),
	}
	return o, refused
}

// requests gives one request for each recipient.
// It copies what it keeps of the query, so that a waiting message does not keep all of that in memory.
func (p *parameters) requests(account *accounts.Account, declared declarations, now messages.Instant) ([]*messages.Request, *reply) {
	recipients, refused := p.recipients()
	if refused != nil {
		return nil, refused
	}
	meta, err := parseMetaData(p.metaData, declared)
	if err != nil {
		return nil, misformed("Meta-Data", err.Error())
	}
	p.from = cmp.Or(p.from, account.DefaultSender)
	model, transliterate := messages.Request{Account: account.Name}, account.Transliterate && !meta.dataCoding.given
	if refused = cmp.Or(p.fill(&model, transliterate, now), p.label(&model)); refused != nil {
		return nil, refused
	}
	if err = meta.apply(&model, account); err != nil {
		return nil, misformed("Meta-Data", err.Error())
	}
	requests := make([]*messages.Request, len(recipients))
	for i, to := range recipients {
		requests[i] = new(model)
		requests[i].To = meta.to.apply(to)
	}
	return requests, nil
}

func (p *parameters) recipients() (list []messages.Address, _ *reply) {
	if !p.hasTo {
		return nil, missingReceiver
	}
	count := 0
	for number := range strings.FieldsSeq(p.to) {
		to, err := messages.ParseRecipient(strings.Clone(number))
		switch count++; {
		case err != nil:
			return nil, deniedReceiver.because(fmt.Sprintf("recipient %d %v", count, err))
		case count > maxRecipients:
			return nil, manyReceivers.because(fmt.Sprintf("must be at most %d", maxRecipients))
		case !slices.Contains(list, to):
			list = append(list, to)
		}
	}
	if len(list) == 0 {
		return nil, emptyReceiver
	}
	return list, nil
}

func (p *parameters) fill(r *messages.Request, transliterate bool, now messages.Instant) *reply {
	if p.from == "" {
		return missingSender
	}
	var err error
	if r.From, err = messages.ParseSender(strings.Clone(p.from)); err != nil {
		return misformed("From", err.Error())
	}
	o, refused := p.options()
	if refused != nil {
		return refused
	}
	if r.Content, refused = p.content(&o, transliterate); refused != nil {
		return refused
	}
	r.Priority = messages.Priority(r.Content.PriorityFlag)
	if on := messages.Occasion(max(o.dlrMask, 0) & dlrMaskBits); on != 0 && p.dlrURL != "" {
		r.Return = messages.Return{Via: messages.ViaDLRURL, On: on, URL: strings.Clone(p.dlrURL)}
	}
	return o.schedule(r, now)
}

func (p *parameters) label(r *messages.Request) *reply {
	switch {
	case len(p.account) > maxLabel:
		return longAccount
	case len(p.smsc) > maxLabel:
		return misformed("SMSC", fmt.Sprintf("must be at most %d bytes", maxLabel))
	}
	r.Reference, r.Label = strings.Clone(p.account), strings.Clone(p.smsc)
	return nil
}

// schedule converts Kannel's validity, which runs from now, to ours, which runs from the time of sending.
func (o *options) schedule(r *messages.Request, now messages.Instant) *reply {
	wait := time.Duration(max(o.deferred, 0)) * time.Minute
	if wait > 0 {
		r.SendAt = now.Add(wait)
	}
	if o.validity > 0 {
		if r.Validity = time.Duration(o.validity)*time.Minute - wait; r.Validity <= 0 {
			return misformed("Validity", "must be more than deferred")
		}
	}
	return nil
}
