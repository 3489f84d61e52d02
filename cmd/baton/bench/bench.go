package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/baton/baton/providers/simulator"
)

const (
	linger      = 100 * time.Millisecond // after the last receipt, for repeats to show
	redialPause = 20 * time.Millisecond
)

// Bench is a simulated carrier and a callback server, ready for one Run.
type Bench struct {
	// Carrier is what the gateway must be bound to. It takes any login.
	Carrier *simulator.Carrier

	plan      Plan
	callbacks net.Listener
	server    fasthttp.Server
	serving   sync.WaitGroup
	tally     atomic.Pointer[tally] // nil until the run starts
}

// New checks the plan, and starts to listen.
func New(plan Plan) (_ *Bench, err error) {
	b := new(Bench)
	if b.plan, err = plan.withDefaults(); err != nil {
		return nil, err
	}
	if b.callbacks, err = net.Listen("tcp", b.plan.CallbackListen); err != nil {
		return nil, fmt.Errorf("callback server: %w", err)
	}
	l, err := net.Listen("tcp", b.plan.CarrierListen)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("carrier: %w", err), b.callbacks.Close())
	}
	b.Carrier = simulator.Start(l, simulator.Options{OnSubmit: b.onSubmit})
	b.server = fasthttp.Server{
		Handler: b.onCallback, ReadTimeout: b.plan.Patience, Logger: log.New(io.Discard, "", 0),
		NoDefaultServerHeader: true, NoDefaultDate: true, NoDefaultContentType: true,
	}
	b.serving.Go(func() { _ = b.server.Serve(b.callbacks) }) // if it fails, the receipts show as lost
	return b, nil
}

// Close stops both listeners. A gateway that is stopped first has no broken link to complain of.
func (b *Bench) Close() {
	b.Carrier.Close()
	_ = b.callbacks.Close()
	b.serving.Wait()
	_ = b.server.Shutdown()
}

func (b *Bench) onSubmit(s *simulator.Submit) simulator.Verdict {
	if t := b.tally.Load(); t != nil {
		t.onPart(s.To.Digits(), &s.Content)
	}
	return s.Planned
}

// onCallback takes /RECIPIENT?1 from a dlr-url, where 1 is delivered, and /RECIPIENT with an event from a callback.
func (b *Bench) onCallback(c *fasthttp.RequestCtx) {
	recipient, status, _ := bytes.Cut(bytes.TrimPrefix(c.RequestURI(), []byte("/")), []byte("?"))
	if t := b.tally.Load(); t != nil {
		t.onReceipt(string(recipient), string(status) == "1" || bytes.Contains(c.PostBody(), []byte(`"state":"delivered"`)))
	}
}

// Run sends the plan's messages, and waits until each is accounted for or nothing more happens.
// It reconnects as needed, so a gateway may be restarted under it.
//
// It sends nothing until a gateway has bound to the Carrier. An error says why the run was cut short,
// and comes with the report so far; whether the gateway passed is for Report.Err to say.
func (b *Bench) Run(ctx context.Context, target Target) (Report, error) {
	addresses := target.addresses(b.plan.Ingress)
	if len(addresses) == 0 {
		return Report{}, fmt.Errorf("the gateway's address for %s is not given", b.plan.Ingress)
	}
	if err := b.awaitBind(ctx); err != nil {
		return Report{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	var idle crowd
	defer idle.listening.Wait()
	defer abort(nil)
	if err := idle.gather(ctx, target, b.plan.Idle); err != nil {
		return Report{}, err
	}
	r := &run{Plan: b.plan, Target: target, tally: newTally(newWorkload(b.plan)), callbacks: b.callbacks.Addr().String(), abort: abort}
	r.stream = newStream()
	b.tally.Store(r.tally)
	var clients sync.WaitGroup
	for i := range r.Connections {
		clients.Go(func() { r.keepConnected(ctx, addresses[i%len(addresses)]) })
	}
	err := r.await(ctx)
	abort(nil)
	clients.Wait()
	report := r.tally.report(r.Ingress)
	report.Idle, report.IdleDropped = r.Idle, int(idle.dropped.Load())
	return report, err
}

func (b *Bench) awaitBind(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, b.plan.Patience)
	defer cancel()
	if err := b.Carrier.Await(ctx, func(c simulator.Counters) bool { return c.Bound > 0 }); err != nil {
		return fmt.Errorf("no gateway bound to the simulator; give it a provider at %s, and route +999 there: %w", b.Carrier.Addr(), err)
	}
	return nil
}

func (b *Bench) callbackHost() string { return b.callbacks.Addr().(*net.TCPAddr).IP.String() }
