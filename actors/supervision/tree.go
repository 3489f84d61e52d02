package supervision

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"
)

// Changed tells the tree's watcher that a core actor has started, failed or terminated.
type Changed struct{}

// Tree is a running hierarchy of actors.
type Tree struct {
	system   *actor.ActorSystem
	log      zerolog.Logger
	root     *Ref
	watcher  *Ref
	guardian *actor.PID
	stopped  chan struct{}
	suspects suspects
}

// Start spawns root, whose path is "/" if its name is empty.
func Start(root, watcher *Ref, log zerolog.Logger) *Tree {
	t := &Tree{log: log, root: root, watcher: watcher, stopped: make(chan struct{})}
	// protoactor would log dead letters with their contents, and failures without their stacks.
	// Each dead letter leaves a goroutine behind for the throttle interval.
	t.system = actor.NewActorSystem(actor.WithDeadLetterThrottleCount(0), actor.WithDeadLetterThrottleInterval(time.Millisecond), actor.WithLoggerFactory(
		func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))

	// The guardian gives the root a supervisor that never gives up, as protoactor's own does.
	guardian := Group("", "guardian", root)
	guardian.path = "/"
	props, mailbox := t.props(guardian)
	t.guardian = t.system.Root.Spawn(props)
	guardian.attach(&process{t.system.Root, t.guardian, mailbox})
	return t
}

// Stop ends every actor, and returns once their goroutines have. It is called once.
func (t *Tree) Stop() {
	t.system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
		switch c.Message().(type) {
		case *actor.Started:
			c.Watch(t.guardian)
			c.Stop(t.guardian)
		case *actor.Terminated:
			close(t.stopped)
		}
	}))
	<-t.stopped
	t.system.Shutdown()
}

func (t *Tree) changed(ref *Ref) {
	if ref.spec.Core && t.watcher != nil {
		t.watcher.Send(Changed{})
	}
}

// Retired is the state of an actor that has no more work, and is left out of a Snapshot.
const Retired State = "retired"

// Node is an actor and its descendants at one moment.
type Node struct {
	Path        string `json:"path"`
	Kind        Kind   `json:"kind"`
	State       State  `json:"state"`
	Restarts    int    `json:"restarts"`
	LastFailure string `json:"last_failure"`
	Mailbox     int    `json:"mailbox"`
	Holding     int    `json:"holding"`
	Children    []Node `json:"children"`
}

// Snapshot describes the live tree without sending mail, so it works on a stuck one.
func (t *Tree) Snapshot() Node { return t.root.snapshot() }

func (r *Ref) snapshot() Node {
	record := r.Record()
	node := Node{
		Path: r.Path(), Kind: r.spec.Kind, State: record.State, Restarts: record.Restarts,
		LastFailure: record.LastFailure, Mailbox: r.Mailbox(), Holding: int(r.holding.Load()),
	}
	for _, child := range r.liveChildren() {
		if child := child.snapshot(); child.State != Retired {
			node.Children = append(node.Children, child)
		}
	}
	slices.SortFunc(node.Children, func(a, b Node) int { return strings.Compare(a.Path, b.Path) })
	return node
}

func (r *Ref) liveChildren() []*Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.children))
}

// Restart fails the actor at a path, so that its supervisor restarts it. It reports whether there is one.
func (t *Tree) Restart(path string) bool {
	ref := t.root.find(path)
	if ref != nil {
		ref.Send(crash{reason: errors.New("restart requested by an operator")})
	}
	return ref != nil
}

func (r *Ref) find(path string) *Ref {
	if r.Path() == path {
		return r
	}
	for _, child := range r.liveChildren() {
		if found := child.find(path); found != nil {
			return found
		}
	}
	return nil
}
