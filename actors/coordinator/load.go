package coordinator

import (
	"maps"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/messages"
)

// load counts the messages that the pending limits apply to.
type load struct {
	total     int64
	byAccount map[messages.AccountName]int64

	admitting      map[messages.AccountName]int64 // of those, the ones whose commit has not ended
	admittingTotal int64
}

func newLoad() load {
	return load{byAccount: map[messages.AccountName]int64{}, admitting: map[messages.AccountName]int64{}}
}

func (l *load) of(account messages.AccountName) gate.Load {
	return gate.Load{Total: l.total, Account: l.byAccount[account]}
}

func (l *load) add(account messages.AccountName, n int64) {
	l.total += n
	l.byAccount[account] += n
}

func (l *load) beginAdmitting(account messages.AccountName) {
	l.add(account, 1)
	l.admitting[account]++
	l.admittingTotal++
}

func (l *load) endAdmitting(account messages.AccountName, stored bool) {
	l.admitting[account]--
	l.admittingTotal--
	if !stored {
		l.add(account, -1)
	}
}

// reset leaves only what a survey of the store cannot see.
func (l *load) reset() {
	l.total = l.admittingTotal
	clear(l.byAccount)
	maps.Copy(l.byAccount, l.admitting)
}
