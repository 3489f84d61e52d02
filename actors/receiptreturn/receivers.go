package receiptreturn

import (
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/messages"
)

// Result is how an offer ended.
type Result uint8

// The results.
const (
	Acknowledged Result = iota + 1
	Refused             // the client was reached and said no, or could not be reached: try again later
	Lost                // the link closed first: try again on any other
)

// Done reports the end of an offer. It never blocks.
type Done func(*messages.Notice, Result)

// Receiver is a connection that takes an account's receipts, such as an SMPP bind.
type Receiver interface {
	// Window is how many notices it takes before one must be done.
	Window() int

	// Offer never blocks. It returns false when the window is full or the connection closed,
	// and otherwise calls done exactly once.
	Offer(n *messages.Notice, done Done) bool
}

// Receivers lists who is connected. It is kept outside the actors, so that their restart forgets nobody.
type Receivers struct {
	mu        sync.RWMutex
	byAccount map[messages.AccountName][]Receiver // each slice is replaced, never changed
}

// Attach adds a receiver until detach is called.
func (r *Receivers) Attach(account messages.AccountName, receiver Receiver) (detach func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byAccount == nil {
		r.byAccount = map[messages.AccountName][]Receiver{}
	}
	r.byAccount[account] = append(slices.Clip(r.byAccount[account]), receiver)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.byAccount[account] = slices.DeleteFunc(slices.Clone(r.byAccount[account]), func(other Receiver) bool { return other == receiver })
	}
}

// Accounts lists those that have a receiver, sorted.
func (r *Receivers) Accounts() (accounts []messages.AccountName) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for account, receivers := range r.byAccount {
		if len(receivers) > 0 {
			accounts = append(accounts, account)
		}
	}
	slices.Sort(accounts)
	return accounts
}

func (r *Receivers) of(account messages.AccountName) []Receiver {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byAccount[account]
}

// binds is the outlet to an account's receivers.
type binds struct {
	receivers *Receivers
	account   messages.AccountName
	done      Done
	turn      int
	last      time.Time
}

func (b *binds) width() (sum int) {
	for _, r := range b.receivers.of(b.account) {
		sum += r.Window()
	}
	return sum
}

// offer gives the receivers turns. What is offered at one time goes to one of them, for fewer and larger writes.
func (b *binds) offer(n *messages.Notice, now time.Time) (taken bool, _ time.Duration) {
	if !now.Equal(b.last) {
		b.last = now
		b.turn++
	}
	receivers := b.receivers.of(b.account)
	for range receivers {
		if receivers[b.turn%len(receivers)].Offer(n, b.done) {
			return true, 0
		}
		b.turn++
	}
	return false, 0
}

func (*binds) ended(Result, time.Time) {}
