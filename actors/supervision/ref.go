// Package supervision runs actors on protoactor, and adds what the gateway needs of them:
// restarts with capped back-off, goroutines and timers that end with their actor, and a tree that can be looked at.
package supervision

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/baton/baton/messages"
)

// Mail is whatever one actor sends another. The receiver switches on its type.
type Mail any

// Actor is one life of an actor. A restart makes a new one, which gets the mail that the last one left.
type Actor interface {
	Start(*Context)
	Receive(*Context, Mail)
}

// Flusher is an Actor that gathers work. Flush is called when its mailbox runs empty, and now and then if it never does.
type Flusher interface{ Flush(*Context) }

// Yielder is a Flusher that may let runnable goroutines go first, which under load gathers more without a timer.
type Yielder interface{ Yields() bool }

// Stopper is an Actor with something to release. Stop is called after a failure too, once its goroutines have ended.
type Stopper interface{ Stop() }

// Drain asks an actor to take no new work, finish what it can by the deadline, and then call Done.
type Drain struct {
	Deadline time.Time
	Done     func()
}

// Spread passes the drain on to several actors. It is done when all of them are.
func (d Drain) Spread(actors ...*Ref) {
	var left atomic.Int64
	left.Store(int64(len(actors)) + 1)
	each := Drain{d.Deadline, func() {
		if left.Add(-1) == 0 {
			d.Done()
		}
	}}
	for _, a := range actors {
		a.Send(each)
	}
	each.Done()
}

// Kind is an actor's role, as the admin API shows it.
type Kind string

// Spec describes an actor.
type Spec struct {
	Name      string // unique among its siblings
	Kind      Kind
	New       func() Actor
	Core      bool // the gateway is not ready while it keeps failing
	Temporary bool // it ends when it fails, as a connection does
}

// Ref is an actor's address. It can be used before the actor is spawned, and outlives its restarts.
type Ref struct {
	spec       Spec
	process    atomic.Pointer[process]
	generation atomic.Uint64
	holding    atomic.Int64

	mu       sync.Mutex
	early    []Mail // sent while there was no process
	retired  bool   // stopped for good
	path     string
	children map[string]*Ref // by process id
	record   Record
}

type process struct {
	root    *actor.RootContext
	pid     *actor.PID
	mailbox actor.Mailbox
}

// NewRef makes the address of an actor that a parent will spawn.
func NewRef(spec Spec) *Ref { return &Ref{spec: spec, record: Record{State: Starting}} }

// Send posts mail. It never blocks: senders are bounded by credit, not by the mailbox.
func (r *Ref) Send(mail Mail) {
	p := r.process.Load()
	if p == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		if p = r.process.Load(); p == nil {
			if !r.retired {
				r.early = append(r.early, mail)
			}
			return
		}
	}
	p.root.Send(p.pid, mail)
}

func (r *Ref) attach(p *process) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, mail := range r.early {
		p.root.Send(p.pid, mail)
	}
	r.early = nil
	r.process.Store(p)
}

// Generation is that of the actor's latest start.
func (r *Ref) Generation() messages.Generation { return messages.Generation(r.generation.Load()) }

// Mailbox is how much mail waits.
func (r *Ref) Mailbox() int {
	if p := r.process.Load(); p != nil {
		return max(0, p.mailbox.UserMessageCount())
	}
	return 0
}

func (r *Ref) update(change func(*Record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.record)
}

// Group is an actor that only supervises its children.
func Group(name string, kind Kind, children ...*Ref) *Ref {
	return Growing(name, kind, func() []*Ref { return children })
}

// Muster has a Growing group spawn its new children.
type Muster struct{}

// Growing is a Group that can gain children.
func Growing(name string, kind Kind, children func() []*Ref) *Ref {
	return NewRef(Spec{Name: name, Kind: kind, New: func() Actor { return &group{children, map[*Ref]bool{}} }})
}

type group struct {
	children func() []*Ref
	spawned  map[*Ref]bool
}

func (g *group) Start(ctx *Context) {
	for _, child := range g.children() {
		if !g.spawned[child] {
			g.spawned[child] = true
			ctx.Spawn(child)
		}
	}
}

func (g *group) Receive(ctx *Context, _ Mail) { g.Start(ctx) }
