package supervision

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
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
	crew     crew

	mu       sync.Mutex
	failures map[Kind]int64
}

// Start spawns root, whose path is "/" if its name is empty.
func Start(root, watcher *Ref, log zerolog.Logger) *Tree {
	t := &Tree{log: log, root: root, watcher: watcher, stopped: make(chan struct{}), failures: map[Kind]int64{}}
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
	t.crew.dismiss()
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

	MoreChildren int `json:"more_children,omitzero"` // that Prune left out
}

// Prune leaves each actor at most so many children. Those that are unwell, or have a descendant that is, come first.
func (n *Node) Prune(most int) { n.prune(most) }

// The degrees of concern for an actor.
const (
	well = iota
	hasFailed
	notRunning
)

// prune returns the worst concern among the actor and all its descendants.
func (n *Node) prune(most int) (worst int) {
	if n.State != Running {
		worst = notRunning
	} else if n.Restarts > 0 {
		worst = hasFailed
	}
	var byConcern [notRunning + 1][]Node
	for _, child := range n.Children {
		concern := child.prune(most)
		if worst = max(worst, concern); len(byConcern[concern]) < most {
			byConcern[concern] = append(byConcern[concern], child)
		}
	}
	n.MoreChildren = max(0, len(n.Children)-most)
	n.Children = slices.Concat(byConcern[notRunning], byConcern[hasFailed], byConcern[well])[:min(len(n.Children), most)]
	return worst
}

// NoteFailure publishes why a live actor's work last failed, though it did not. Any of its goroutines may call it.
func (c *Context) NoteFailure(err error) {
	c.host.ref.update(func(r *Record) { r.LastFailure = strings.ToValidUTF8(err.Error(), "?") })
}

func (t *Tree) failed(ref *Ref) {
	t.mu.Lock()
	t.failures[ref.spec.Kind]++
	t.mu.Unlock()
	t.changed(ref)
}

// Failures counts those of every actor that there has been, by kind.
func (t *Tree) Failures() map[Kind]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.failures)
}

// Snapshot describes the live tree without sending mail, so it works on a stuck one.
func (t *Tree) Snapshot() Node { return t.root.Snapshot() }

// Snapshot describes one branch of the tree.
func (r *Ref) Snapshot() Node {
	record := r.Record()
	node := Node{
		Path: r.Path(), Kind: r.spec.Kind, State: record.State, Restarts: record.Restarts,
		LastFailure: record.LastFailure, Mailbox: r.Mailbox(), Holding: int(r.holding.Load()),
	}
	for _, child := range r.liveChildren() {
		if child := child.Snapshot(); child.State != Retired {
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
