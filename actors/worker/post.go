package worker

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/cluster"
	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

// changeoverWithin is how long the links of a provider that has changed wait for their answers.
const changeoverWithin = 10 * time.Second

// Post is a provider's place in the gateway. It lasts as long as the process: a reload gives it another
// Destination, and leaves one that is removed without links, so that nothing it holds loses its holder.
type Post struct {
	*supervision.Ref
	Name    messages.ProviderName
	Traffic Traffic

	allowance *cluster.Allowance
	wanted    atomic.Pointer[Destination]
}

// Roster is the posts by name. It is safe for concurrent use, but for Assign, which has one caller at a time.
type Roster struct {
	Node  *cluster.Node
	Peers *Peers // filled in before a worker is spawned
	posts atomic.Pointer[map[messages.ProviderName]*Post]
}

// Posts must not be changed.
func (r *Roster) Posts() map[messages.ProviderName]*Post {
	if posts := r.posts.Load(); posts != nil {
		return *posts
	}
	return nil
}

// Assign gives a destination to its post, and reports whether that is new, and so has yet to be spawned.
// With the same Revision as before its links stay up; with no Provider, the post is retired.
func (r *Roster) Assign(d Destination) (p *Post, fresh bool) {
	if p = r.Posts()[d.Name]; p != nil {
		p.wanted.Store(&d)
		p.Send(Wake{})
		return p, false
	}
	p = &Post{Name: d.Name}
	p.wanted.Store(&d)
	p.Ref = supervision.NewRef(supervision.Spec{Name: string(d.Name), Kind: "worker", New: func() supervision.Actor {
		return &worker{Peers: r.Peers, post: p, node: r.Node, allowance: p.allowance, traffic: &p.Traffic, holding: map[messages.AttemptID]int{}}
	}})
	p.allowance = r.Node.Allow(d.Name, d.limits(), func() { p.Send(Wake{}) })
	posts := map[messages.ProviderName]*Post{d.Name: p}
	maps.Copy(posts, r.Posts())
	r.posts.Store(&posts)
	return p, true
}

// Destination is the latest that was assigned.
func (p *Post) Destination() Destination { return *p.wanted.Load() }

func (d *Destination) limits() cluster.Limits {
	if d.Provider == nil {
		return cluster.Limits{}
	}
	return cluster.Limits{Links: d.Provider.Links(), MaxBinds: d.MaxBinds, Rated: d.TPS > 0}
}

// takeUp starts on a destination, with no link open.
func (w *worker) takeUp(ctx *supervision.Context, d *Destination) {
	if w.endTerm != nil {
		w.endTerm() // a dismissal takes a while, in which a bind would take one of the new slots
	}
	for _, b := range w.binds {
		ctx.Dismiss(b)
	}
	var term context.Context
	term, w.endTerm = context.WithCancel(context.Background())
	w.Destination, w.binds, w.breaker, w.changing, w.drain, w.leaving = d, nil, breaker{}, false, nil, false
	w.allowance.SetLimits(d.limits())
	for i := range d.limits().Links {
		w.binds = append(w.binds, newBind(bind{provider: d.Provider, term: term, index: i, allowance: w.allowance, worker: ctx}))
		ctx.Spawn(w.binds[i])
	}
}

// follow keeps to the post's destination. Another Provider takes over as after a shutdown: the old links
// get their answers, those are committed, and the links close, all before a new one opens.
func (w *worker) follow(ctx *supervision.Context, now time.Time) {
	switch wanted := w.post.wanted.Load(); {
	case w.changing:
		if w.drain.Done == nil && len(w.links) == 0 && w.allowance.Idle() {
			w.takeUp(ctx, wanted)
		} else if w.drain.Done == nil {
			w.alarm.After(10 * time.Millisecond)
		}
	case wanted == w.Destination || w.drain != nil:
	case wanted.Revision == w.Revision && (wanted.Provider == nil) == (w.Provider == nil):
		w.Destination = wanted
		w.allowance.SetLimits(wanted.limits())
	default:
		w.changing, w.drain = true, &supervision.Drain{Deadline: now.Add(changeoverWithin), Done: func() {
			w.allowance.SetLimits(cluster.Limits{})
			ctx.Tell(Wake{})
		}}
	}
}
