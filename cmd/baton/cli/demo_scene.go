package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers/simulator"
)

const (
	beat           = 100 * time.Millisecond
	beatsPerMinute = int(time.Minute / beat)
	handsets       = 500
	campaignSize   = 100
	shopCredit     = messages.Money(2_500_000_000) // 2,500, which lasts over an hour
)

// scene is the world around the demo's gateway, all on loopback: three carriers, a client's broken web server, and the clients' traffic.
type scene struct {
	North, South, Island *simulator.Carrier
	Password             string

	brokenSite http.Server
	serving    sync.WaitGroup
}

func startScene() (_ *scene, err error) {
	var ports [4]net.Listener
	for i := range ports {
		if ports[i], err = net.Listen("tcp", loopback+":0"); err != nil {
			for _, l := range ports[:i] {
				_ = l.Close()
			}
			return nil, err
		}
	}
	s := &scene{Password: rand.Text()[:8]}
	s.North = simulator.Start(ports[0], simulator.Options{
		Password: s.Password, Latency: 12 * time.Millisecond, ReceiptDelay: 400 * time.Millisecond, Undelivered: 0.01, OnSubmit: spareTheExample,
	})
	s.South = simulator.Start(ports[1], simulator.Options{
		Password: s.Password, Latency: 45 * time.Millisecond, ReceiptDelay: 1500 * time.Millisecond,
		Undelivered: 0.09, Refused: 0.03, RefuseWith: data.ESME_RSUBMITFAIL,
	})
	s.Island = simulator.Start(ports[2], simulator.Options{
		Password: s.Password, Latency: 120 * time.Millisecond, ReceiptDelay: 2 * time.Second, StrayReceipts: true,
	})
	s.brokenSite.Addr = ports[3].Addr().String()
	s.brokenSite.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	s.serving.Go(func() { _ = s.brokenSite.Serve(ports[3]) })
	return s, nil
}

// spareTheExample keeps the staged failures from the number that the printed lines send to.
func spareTheExample(s *simulator.Submit) simulator.Verdict {
	if s.To.Value == exampleTo[1:] {
		return simulator.Verdict{}
	}
	return s.Planned
}

func (s *scene) close() {
	s.North.Close()
	s.South.Close()
	s.Island.Close()
	_ = s.brokenSite.Close()
	s.serving.Wait()
}

// play sends about 25 messages a second until the context ends.
func (s *scene) play(ctx context.Context, g *actors.Gateway) error {
	beats := time.Tick(beat)
	for n := 0; ; n++ {
		if err := s.act(ctx, g, n); err != nil {
			return fmt.Errorf("the demo's traffic: %w", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-beats:
		}
	}
}

func (s *scene) act(ctx context.Context, g *actors.Gateway, n int) error {
	// What the gateway or a carrier refuses is part of the show: the visitor may pause a lane, or remove an account.
	if n%(60*beatsPerMinute) == 0 {
		_, _ = g.TopUp(ctx, "demo", "shop", shopCredit, "")
	}
	if n%30 == 0 {
		_ = s.North.SendInbound(reply(n / 30))
	}
	var requests []*messages.Request
	for _, c := range s.cues(n) {
		body, err := json.Marshal(c)
		if err != nil {
			return err
		}
		if account := g.Accounts().Find(c.account); account != nil {
			if r, refusal := schema.ParseSubmission(body, account); refusal == nil {
				requests = append(requests, r)
			}
		}
	}
	if len(requests) > 0 {
		_, _ = g.Submit(ctx, requests, "")
	}
	return nil
}

// cue is a message that one of the demo's clients sends.
type cue struct {
	account     messages.AccountName
	To          string `json:"to"`
	Text        string `json:"text"`
	Lane        string `json:"lane,omitempty"`
	Reference   string `json:"reference,omitempty"`
	CallbackURL string `json:"callback_url,omitempty"`
}

func handset(i int) string { return fmt.Sprintf("+99910000%03d", i%handsets) }

// cues are the messages of the nth beat: a tide of everyday ones, and now and then a campaign that outruns its carrier.
func (s *scene) cues(n int) (cues []cue) {
	tide := 2.4 + 0.7*math.Sin(float64(n)/130) + 0.3*math.Sin(float64(n)/37)
	for i := range int(tide + mathrand.Float64()) {
		cues = append(cues, everyday(handset(n+i*mathrand.IntN(handsets))))
	}
	if n%beatsPerMinute/10 == 20 { // for one second
		for range campaignSize / 10 {
			cues = append(cues, cue{account: "shop", Lane: "offers", To: handset(mathrand.IntN(handsets)), Text: "Today only: 20% off everything. Reply STOP to opt out."})
		}
	}
	if n%100 == 0 {
		cues = append(cues, cue{
			account: "clinic", To: fmt.Sprintf("+99970000%03d", n/100%handsets), Text: "Your prescription is ready.",
			CallbackURL: "http://" + s.brokenSite.Addr + "/receipts",
		})
	}
	return cues
}

func everyday(to string) cue {
	number := 100_000 + mathrand.IntN(900_000)
	switch draw := mathrand.IntN(20); {
	case draw < 9:
		return cue{account: "bank", To: to, Text: fmt.Sprintf("Your code is %d. Never share it.", number)}
	case draw < 11:
		return cue{account: "bank", To: to, Text: fmt.Sprintf("Ο κωδικός σας είναι %d.", number)}
	case draw < 18:
		return cue{account: "shop", To: to, Text: fmt.Sprintf("Order %d is on its way, and arrives tomorrow.", number), Reference: fmt.Sprint("order-", number)}
	}
	return cue{account: "clinic", To: to, Reference: fmt.Sprint("visit-", number), Text: "A reminder of your appointment tomorrow at 09:30. " +
		"Please come ten minutes early, and bring a list of any medicines that you take. Reply YES to confirm, or NO to give the time to somebody else."}
}

// reply is a handset's answer. One in twenty goes to a number that no account has.
func reply(n int) simulator.Inbound {
	from, _ := messages.ParseSender(handset(n))
	number, text := "55501", "YES"
	if n%20 == 0 {
		number, text = "55599", "Is this the right number for the quiz?"
	}
	to, _ := messages.ParseRecipient(number)
	return simulator.Inbound{From: from, To: to, Text: text}
}
