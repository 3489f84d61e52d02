package bench

import (
	"context"
	crypto "crypto/rand"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	providerPath = "provider"
	providerHTTP = `http: {url: "http://%s/` + providerPath + `", window: %d, form: {via: "%d", to: "{{to_digits}}", text: "{{text}}"},
  answer: {id: {json: id}}, webhook: {secret: %q, receipt: {id: id, state: state}}}`

	mostOwed = 1 << 22 // receipts; past it the provider throttles
)

// httpProvider stands in for a carrier's HTTP API, and calls the gateway's webhook with each receipt.
type httpProvider struct {
	*Plan
	secret string
	lastID atomic.Uint64
	owed   chan owedReceipt
}

type owedReceipt struct {
	id       uint64
	provider int
	due      time.Duration
}

func newHTTPProvider(p *Plan) *httpProvider {
	h := &httpProvider{Plan: p, secret: crypto.Text(), owed: make(chan owedReceipt, min(2*p.Count, mostOwed))}
	h.lastID.Store(uint64(time.Now().UnixNano()))
	return h
}

func (h *httpProvider) settings(api net.Addr, provider int) string {
	return fmt.Sprintf(providerHTTP, api, h.CarrierWindow, provider, h.secret)
}

func (h *httpProvider) onSubmit(c *fasthttp.RequestCtx, t *tally) {
	form := c.PostArgs()
	receipt := owedReceipt{h.lastID.Add(1), form.GetUintOrZero("via"), t.now() + h.RoundTrip + h.ReceiptDelay}
	if h.RandomIDs {
		receipt.id = rand.Uint64()
	}
	if !h.NoReceipts {
		select {
		case h.owed <- receipt:
		default:
			c.SetStatusCode(fasthttp.StatusTooManyRequests)
			return
		}
	}
	t.onText(string(form.Peek("to")), form.Peek("text"))
	time.Sleep(h.RoundTrip)
	c.SetBodyString(`{"id":"` + strconv.FormatUint(receipt.id, 16) + `"}`)
}

// sendReceipts calls the webhook on as many connections as one window, until ctx ends.
func (h *httpProvider) sendReceipts(ctx context.Context, r *run) {
	var callers sync.WaitGroup
	defer callers.Wait()
	for range h.CarrierWindow {
		callers.Go(func() {
			g := getter{address: r.HTTP[0]}
			defer g.close()
			for ctx.Err() == nil {
				select {
				case receipt := <-h.owed:
					h.call(ctx, &g, receipt, receipt.due-r.tally.now())
				case <-ctx.Done():
				}
			}
		})
	}
}

// call repeats a receipt until the gateway takes it, as providers do.
func (h *httpProvider) call(ctx context.Context, g *getter, receipt owedReceipt, after time.Duration) {
	path := "/providers/" + numbered(providerName, receipt.provider) + "/receipt?state=delivered&id=" + strconv.FormatUint(receipt.id, 16)
	for sleep(ctx, after) && !g.get(ctx, path, "Bearer "+h.secret) {
		after = redialPause
	}
}
