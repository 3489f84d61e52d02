package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/linxGnu/gosmpp/data"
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

	plan     Plan
	workload *workload
	hosts    []net.Listener // of callbacks; the first is the HTTP provider too
	provider *httpProvider  // nil unless the plan has one
	server   fasthttp.Server
	serving  sync.WaitGroup
	tally    atomic.Pointer[tally] // nil until the run starts
}

// New checks the plan, and starts to listen.
func New(plan Plan) (_ *Bench, err error) {
	b := new(Bench)
	if b.plan, err = plan.withDefaults(); err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", b.plan.CarrierListen)
	if err != nil {
		return nil, fmt.Errorf("carrier: %w", err)
	}
	b.workload = newWorkload(b.plan)
	b.Carrier = simulator.Start(l, simulator.Options{OnSubmit: b.onSubmit, Latency: plan.RoundTrip, ReceiptDelay: plan.ReceiptDelay, Backlog: math.MaxInt32})
	if plan.Backlog {
		b.Carrier.RefuseBinds(data.ESME_RBINDFAIL)
	}
	if plan.HTTPProvider {
		b.provider = newHTTPProvider(&b.plan)
	}
	if err := b.serve(); err != nil {
		b.Close()
		return nil, fmt.Errorf("callback server: %w", err)
	}
	return b, nil
}

// serve listens for each callback host. Those after the first take free ports.
func (b *Bench) serve() error {
	b.server = fasthttp.Server{
		Handler: b.onRequest, ReadTimeout: b.plan.Patience, IdleTimeout: time.Hour, Logger: log.New(io.Discard, "", 0),
		NoDefaultServerHeader: true, NoDefaultDate: true, NoDefaultContentType: true,
	}
	for address := b.plan.CallbackListen; len(b.hosts) < b.plan.CallbackHosts; address = net.JoinHostPort(b.callbackHost(), "0") {
		host, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		b.hosts = append(b.hosts, host)
		b.serving.Go(func() { _ = b.server.Serve(host) }) // if it fails, the receipts show as lost
	}
	return nil
}

// Close stops the listeners. A gateway that is stopped first has no broken link to complain of.
func (b *Bench) Close() {
	b.Carrier.Close()
	for _, host := range b.hosts {
		_ = host.Close()
	}
	b.serving.Wait()
	_ = b.server.Shutdown()
}

func (b *Bench) onSubmit(s *simulator.Submit) simulator.Verdict {
	if t := b.tally.Load(); t != nil {
		t.onPart(s.To.Digits(), &s.Content)
	}
	v := s.Planned
	if b.plan.RandomIDs {
		v.ID = strconv.FormatUint(rand.Uint64(), 16) + strconv.FormatUint(rand.Uint64(), 16)
	}
	return v
}

// onRequest takes /RECIPIENT?1 from a dlr-url, where 1 is delivered, and /RECIPIENT with an event from a callback.
func (b *Bench) onRequest(c *fasthttp.RequestCtx) {
	path, query, _ := bytes.Cut(bytes.TrimPrefix(c.RequestURI(), []byte("/")), []byte("?"))
	switch t := b.tally.Load(); {
	case t == nil:
	case string(path) == inboundPath:
		t.onInbound(c.PostBody())
	case string(path) == providerPath && b.provider != nil:
		b.provider.onSubmit(c, t)
	default:
		t.onReceipt(string(path), string(query) == "1" || bytes.Contains(c.PostBody(), []byte(`"state":"delivered"`)))
	}
}

// Run sends the plan's messages, and waits until each is accounted for or nothing more happens.
// It reconnects as needed, so a gateway may be restarted under it.
//
// It sends nothing until a gateway has bound to the Carrier. An error says why the run was cut short,
// and comes with the report so far; whether the gateway passed is for Report.Err to say.
func (b *Bench) Run(ctx context.Context, target Target) (Report, error) {
	if err := b.prepare(ctx, target); err != nil {
		return Report{}, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	var idle crowd
	defer idle.listening.Wait()
	defer abort(nil)
	if err := idle.gather(ctx, target, b.plan.Idle); err != nil {
		return Report{}, err
	}
	r := b.newRun(target, abort)
	b.tally.Store(r.tally)
	report, err := b.load(ctx, r)
	if err == nil && r.Lookups > 0 {
		report.Lookups = r.lookUp(ctx)
	}
	if err == nil && r.Rest > 0 {
		report.Rest = target.child.rest(ctx, r.Rest)
	}
	report.Idle, report.IdleDropped = r.Idle, int(idle.dropped.Load())
	return report, err
}

func (b *Bench) prepare(ctx context.Context, target Target) error {
	switch p := &b.plan; {
	case len(target.addresses(p.Ingress)) == 0:
		return fmt.Errorf("the gateway's address for %s is not given", p.Ingress)
	case target.child == nil && (p.Backlog || p.Rest > 0 || p.HTTPProvider || p.Ingress == Inbound):
		return errors.New("a backlog, a rest, an HTTP provider and inbound messages need the bench's own gateway")
	case p.Backlog || p.HTTPProvider:
		return nil
	}
	return b.awaitBind(ctx)
}

// load is the timed part of a run.
func (b *Bench) load(ctx context.Context, r *run) (_ Report, err error) {
	ctx, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	var samples []Sample
	var backlog *Backlog
	b.startClients(ctx, r, &workers)
	if r.Every > 0 {
		workers.Go(func() { samples = r.watch(ctx) })
	}
	if r.Backlog {
		backlog, err = r.restartWhenFull(ctx)
	}
	if err == nil {
		err = r.await(ctx, r.tally.done)
	}
	stop()
	workers.Wait()
	report := r.tally.report(&r.Plan)
	report.Samples, report.Backlog = r.tally.fill(samples, r.Every), r.tally.drained(backlog, &report)
	return report, err
}

func (b *Bench) startClients(ctx context.Context, r *run, workers *sync.WaitGroup) {
	if r.Ingress == Inbound {
		workers.Go(func() { r.sendInbound(ctx) })
		return
	}
	addresses := r.addresses(r.Ingress)
	for i := range r.Connections {
		workers.Go(func() { r.keepConnected(ctx, addresses[i%len(addresses)], i%r.Accounts) })
	}
	if b.provider != nil {
		workers.Go(func() { b.provider.sendReceipts(ctx, r) })
	}
}

func (b *Bench) awaitBind(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, b.plan.Patience)
	defer cancel()
	if err := b.Carrier.Await(ctx, func(c simulator.Counters) bool { return c.Bound >= b.plan.Providers }); err != nil {
		return fmt.Errorf("no gateway bound to the simulator; give it a provider at %s, and route +999 there: %w", b.Carrier.Addr(), err)
	}
	return nil
}

func (b *Bench) callbackHost() string { return b.hosts[0].Addr().(*net.TCPAddr).IP.String() }
