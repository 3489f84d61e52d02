package supervision

import "time"

// State is how an actor is doing.
type State string

// The states that supervision sets. An actor may publish others with Context.SetState.
const (
	Starting   State = "starting"
	Running    State = "running"
	Restarting State = "restarting"
	Stopped    State = "stopped"
)

const (
	// Settled is how long an actor must run for its failures to be forgiven.
	Settled = 10 * time.Second

	troubleCount  = 5
	troubleWithin = time.Minute
)

// Record is an actor's history.
type Record struct {
	State       State
	Since       time.Time // its latest start
	Restarts    int
	Streak      int // failures with no settled run between them
	LastFailure string

	failures [troubleCount]time.Time // newest last
	trouble  string
}

func (r *Record) settled(now time.Time) bool {
	return r.State != Restarting && r.State != Stopped && now.Sub(r.Since) >= Settled
}

func (r *Record) fail(why string, now time.Time) {
	if r.settled(now) {
		r.Streak, r.trouble = 0, ""
	}
	r.State, r.LastFailure = Restarting, why
	r.Restarts++
	r.Streak++
	copy(r.failures[:], r.failures[1:])
	r.failures[troubleCount-1] = now
	if now.Sub(r.failures[0]) <= troubleWithin {
		r.trouble = "keeps failing"
	}
}

func (r *Record) terminate(now time.Time) {
	r.fail("terminated", now)
	r.trouble = "terminated"
}

// Trouble says that the actor stopped unasked, or failed five times in a minute, and has not settled since.
// It is empty otherwise.
func (r *Record) Trouble(now time.Time) string {
	if r.settled(now) {
		return ""
	}
	return r.trouble
}

// Record returns a copy of the actor's history.
func (r *Ref) Record() Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.record
}

// Path is the actor's place in the tree, once it has been spawned.
func (r *Ref) Path() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.path
}

// Core reports whether the gateway's readiness depends on the actor.
func (r *Ref) Core() bool { return r.spec.Core }
