package receiptreturn

import (
	"maps"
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

	// crowded is when each of an account's couriers, one for each node's queue, last found no room.
	crowded map[messages.AccountName]map[*binds]time.Time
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

const (
	crowdedFor = time.Second
	crowdRetry = 10 * time.Millisecond
)

// rivals counts the account's other couriers that want room. With crowded, it notes that this one does.
func (r *Receivers) rivals(b *binds, crowded bool, now time.Time) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.crowded[b.account] == nil {
		if r.crowded == nil {
			r.crowded = map[messages.AccountName]map[*binds]time.Time{}
		}
		r.crowded[b.account] = map[*binds]time.Time{}
	}
	couriers := r.crowded[b.account]
	maps.DeleteFunc(couriers, func(_ *binds, at time.Time) bool { return now.Sub(at) > crowdedFor })
	if crowded {
		couriers[b] = now
	}
	if _, listed := couriers[b]; listed {
		n--
	}
	return n + len(couriers)
}

// binds is the outlet to an account's receivers.
type binds struct {
	receivers *Receivers
	account   messages.AccountName
	done      Done

	turn        int
	last        time.Time
	busy, share int
}

func (b *binds) width() (sum int) {
	for _, r := range b.receivers.of(b.account) {
		sum += r.Window()
	}
	return sum
}

// offer gives the receivers turns. What is offered at one time goes to one of them, for fewer and larger writes.
func (b *binds) offer(n *messages.Notice, now time.Time) (taken bool, wait time.Duration) {
	receivers := b.receivers.of(b.account)
	if len(receivers) == 0 {
		return false, 0
	}
	if !now.Equal(b.last) {
		b.last, b.share = now, max(1, b.width()/(1+b.receivers.rivals(b, false, now)))
		b.turn++
	}
	for i := 0; i < len(receivers) && b.busy < b.share; i++ {
		if receivers[b.turn%len(receivers)].Offer(n, b.done) {
			b.busy++
			return true, 0
		}
		b.turn++
	}
	if b.receivers.rivals(b, true, now); b.busy == 0 {
		wait = crowdRetry // no answer of its own will wake it
	}
	return false, wait
}

func (b *binds) ended(Result, time.Time) { b.busy-- }
