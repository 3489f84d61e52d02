package supervision

import (
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/baton/baton/messages"
)

const (
	firstBackoff = 50 * time.Millisecond
	mostBackoff  = 5 * time.Second
	flushEvery   = 512 // pieces of mail
)

type (
	quit    struct{}
	restart struct{ child *Ref }
)

// host adapts an Actor to protoactor, and supervises its children.
type host struct {
	tree    *Tree
	ref     *Ref
	mailbox actor.Mailbox
	proto   actor.Context

	actor     Actor
	life      *Context // nil between lives
	unflushed int
}

func (t *Tree) props(ref *Ref) (*actor.Props, actor.Mailbox) {
	mailbox := actor.Unbounded()()
	return actor.PropsFromProducer(
		func() actor.Actor { return &host{tree: t, ref: ref, mailbox: mailbox} },
		actor.WithMailbox(func() actor.Mailbox { return mailbox }), actor.WithDispatcher(&t.crew),
	), mailbox
}

func (h *host) Receive(proto actor.Context) {
	h.proto = proto
	defer h.escalate()
	switch mail := proto.Message().(type) {
	case *actor.Started:
		h.begin()
	case *actor.Restarting, *actor.Stopping:
		h.end()
	case *actor.Stopped:
		h.ref.process.Store(nil)
		h.ref.update(func(r *Record) { r.State = Stopped })
	case *actor.Terminated:
		h.childStopped(mail.Who)
	default:
		if h.life != nil {
			h.deliver(mail)
			h.flush()
		}
	}
}

func (h *host) begin() {
	ctx, cancel := context.WithCancel(context.Background())
	h.life = &Context{
		Context: ctx, cancel: cancel, host: h,
		Log:        h.tree.log.With().Str("actor", h.ref.Path()).Logger(),
		Generation: messages.Generation(h.ref.generation.Add(1)),
	}
	h.ref.update(func(r *Record) { r.State, r.Since = Running, time.Now() })
	h.actor = h.ref.spec.New()
	h.actor.Start(h.life)
	h.flush()
	h.tree.changed(h.ref)
}

func (h *host) deliver(mail Mail) {
	switch mail := mail.(type) {
	case ownMail:
		if mail.life == h.life {
			h.deliver(mail.mail)
		}
	case *Alarm:
		mail.at = time.Time{}
		h.actor.Receive(h.life, mail.mail)
	case crash:
		panic(mail)
	case quit:
		h.proto.Stop(h.proto.Self())
	case restart:
		// Restarting a child that is stopping would revive it, and its parent's stop would hang.
		if p := mail.child.process.Load(); p != nil && !mail.child.isRetired() {
			h.proto.(actor.Supervisor).RestartChildren(p.pid)
		}
	default:
		h.actor.Receive(h.life, mail)
	}
}

func (h *host) flush() {
	flusher, ok := h.actor.(Flusher)
	if y, may := h.actor.(Yielder); may && h.mailbox.UserMessageCount() <= 0 && y.Yields() {
		runtime.Gosched()
	}
	if h.unflushed++; ok && (h.unflushed >= flushEvery || h.mailbox.UserMessageCount() <= 0) {
		h.unflushed = 0
		flusher.Flush(h.life)
	}
}

// end never panics: protoactor would leave the parent waiting.
func (h *host) end() {
	life := h.life
	if life == nil {
		return
	}
	h.life = nil
	defer func() {
		if reason := recover(); reason != nil {
			life.LogPanic(reason, "actor failed while stopping")
		}
	}()
	life.end()
	h.ref.holding.Store(0)
	if stopper, ok := h.actor.(Stopper); ok {
		stopper.Stop()
	}
}

// escalate records a panic, ends the life at once rather than after the back-off, and passes the panic on.
func (h *host) escalate() {
	reason := recover()
	if reason == nil {
		return
	}
	failure, ok := reason.(crash)
	if !ok {
		failure = crash{reason, debug.Stack()}
	}
	why := fmt.Sprint(failure.reason)
	if h.life != nil {
		event := h.life.Log.Error().Str("reason", why)
		if id := h.life.handling; id != (messages.SourceID{}) {
			h.life.Blame(id)
			event.Stringer("id", id)
		}
		if failure.stack != nil {
			event.Bytes("stack", failure.stack)
		}
		event.Msg("actor failed")
	}
	h.end()
	h.ref.update(func(r *Record) { r.fail(why, time.Now()) })
	h.tree.failed(h.ref)
	panic(why)
}

// HandleFailure is the supervisor's strategy: restart after a back-off, without limit.
func (h *host) HandleFailure(_ *actor.ActorSystem, _ actor.Supervisor, pid *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	child, life := h.ref.child(pid), h.life
	switch {
	case child == nil || life == nil:
	case child.spec.Temporary:
		h.dismiss(child)
	default:
		wait := Backoff(firstBackoff, mostBackoff, child.Record().Streak-1)
		life.Go(func() {
			if Sleep(life, wait) {
				life.Tell(restart{child})
			}
		})
	}
}

func (h *host) spawn(child *Ref) {
	parent := h.ref.Path()
	child.mu.Lock()
	child.path = path.Join(parent, child.spec.Name)
	child.mu.Unlock()

	props, mailbox := h.tree.props(child)
	pid := h.proto.Spawn(props)
	child.attach(&process{h.tree.system.Root, pid, mailbox})

	h.ref.mu.Lock()
	defer h.ref.mu.Unlock()
	if h.ref.children == nil {
		h.ref.children = map[string]*Ref{}
	}
	h.ref.children[pid.Id] = child
}

func (h *host) dismiss(child *Ref) {
	child.retire()
	if p := child.process.Load(); p != nil {
		h.proto.Stop(p.pid)
	}
}

// childStopped fails the parent when a child stops unasked: the child's mail is gone, and its siblings may be waiting on it.
func (h *host) childStopped(pid *actor.PID) {
	child := h.ref.child(pid)
	if child == nil {
		return
	}
	h.ref.mu.Lock()
	delete(h.ref.children, pid.Id)
	h.ref.mu.Unlock()
	child.process.Store(nil)
	switch {
	case child.spec.Temporary:
		child.retire()
	case h.life != nil && !child.isRetired():
		child.update(func(r *Record) { r.terminate(time.Now()) })
		h.tree.failed(child)
		h.life.Fail(errors.New(child.Path() + " terminated"))
	}
}

func (r *Ref) child(pid *actor.PID) *Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.children[pid.Id]
}

func (r *Ref) retire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.retired, r.early = true, nil
}

func (r *Ref) isRetired() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.retired
}
