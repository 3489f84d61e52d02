package httpclient_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers/httpclient"
)

const (
	secret     = "0123456789abcdef"
	receiptURL = "/providers/p/receipt?token=" + secret
	inboundURL = "/providers/p/inbound?token=" + secret
)

func hooked(each httpclient.Path) *httpclient.Provider {
	c := plain("https://host/{{id}}")
	c.Webhook = &httpclient.Webhook{
		Secret: secret, Reply: "OK",
		Receipt: &httpclient.ReceiptFields{Each: each, ID: "id", State: "status.name", Code: "err", To: "to", States: map[string]string{"DELIVRD": "delivered"}},
		Inbound: &httpclient.InboundFields{From: "from", To: "to", Text: "text", Data: "data", UDH: "udh", Ref: "ref", Part: "part", Total: "total"},
	}
	return provider(c)
}

func post(target, body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
}

func call(h http.Handler, r *http.Request) <-chan int {
	status := make(chan int, 1)
	go func() {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, r)
		status <- w.Code
	}()
	return status
}

func TestReceiptsInEveryForm(t *testing.T) {
	want := messages.Receipt{CarrierID: "7", State: messages.Delivered, To: "999", Raw: "id:7 stat:Delivrd err:000"}
	const form, object = "id=7&status.name=Delivrd&err=000&to=999&text=code+4821", `{"id":7,"status":{"name":"Delivrd"},"err":"000","to":"999","text":"code 4821"}`
	basic, bearer := post("/providers/p/receipt", form), post("/providers/p/receipt", " \n"+object)
	basic.SetBasicAuth("anybody", secret)
	bearer.Header.Set("Authorization", "bearer "+secret)
	for _, c := range []struct {
		each httpclient.Path
		r    *http.Request
		want []messages.Receipt
	}{
		{"", httptest.NewRequest(http.MethodGet, receiptURL+"&"+form, nil), []messages.Receipt{want}},
		{"", basic, []messages.Receipt{want}},
		{"", bearer, []messages.Receipt{want}},
		{"all.*", post(receiptURL, `{"all":[`+object+`,`+object+`]}`), []messages.Receipt{want, want}},
		{"", post(receiptURL, "id=7&status.name=new&err=5"), []messages.Receipt{{CarrierID: "7", State: messages.Sent, Code: "5", Raw: "id:7 stat:new err:5"}}},
	} {
		l := open(t, hooked(c.each), 1)
		status := call(l.provider, c.r)
		report := next(t, l.reports)
		if l.Acknowledge(report.Tickets); next(t, status) != http.StatusOK || !slices.Equal(report.Receipts, c.want) {
			t.Errorf("got %+v, want %+v", report.Receipts, c.want)
		}
	}
}

func TestInbound(t *testing.T) {
	l := open(t, hooked(""), 1)
	take := func(body string) messages.Inbound {
		status := call(l.provider, post(inboundURL, "from=%2B99900000001&to=1234&"+body))
		report := next(t, l.reports)
		l.Acknowledge(report.Tickets)
		next(t, status)
		return report.Inbound[0]
	}
	in := take("text=%D0%B4%D0%B0;&ref=300&part=2&total=3")
	if c := in.Content; in.From.String() != "+99900000001" || in.To.Value != "1234" || text.Decode(c.Alphabet, c.Data) != "да;" || c.Piece != (messages.Piece{Ref: 300, Index: 2, Of: 3}) {
		t.Errorf("got %+v", in)
	}
	if c := take("data=CAFE&udh=027000&part=4&total=3").Content; c.Alphabet != text.Binary || string(c.Data) != "\xca\xfe" || len(c.UDH) != 3 || c.Piece.Of != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestRefusedCallsReachNobody(t *testing.T) {
	l := open(t, hooked(""), 1)
	for want, requests := range map[int][]*http.Request{
		http.StatusUnauthorized:          {post("/providers/p/receipt", "id=1&status.name=sent"), post(receiptURL+"0", "id=1&status.name=sent")},
		http.StatusNotFound:              {post("/providers/p/other?token="+secret, "")},
		http.StatusMethodNotAllowed:      {httptest.NewRequest(http.MethodHead, receiptURL+"&id=1&status.name=sent", nil)},
		http.StatusRequestEntityTooLarge: {post(receiptURL, strings.Repeat("a", 256<<10+1))},
		http.StatusBadRequest: {
			post(receiptURL, "id=1"), post(receiptURL, "{"), post(receiptURL, strings.Repeat("[", 100_000)), post(inboundURL, "to=1&text=a"),
			post(inboundURL, "from=1&to=1&data=xy"), post(inboundURL, "from=1&to=1&data=00&udh=05"), post(inboundURL, "from=1&to=1&text="+strings.Repeat("a", 50_000)),
		},
	} {
		for i, r := range requests {
			if got := next(t, call(l.provider, r)); got != want || len(l.reports) > 0 {
				t.Errorf("request %d got %d, want %d", i, got, want)
			}
		}
	}
}

func TestNothingIsConfirmedUntilItIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, receipt := hooked(""), func() *http.Request { return post(receiptURL, "id=1&status.name=sent") }
		refused := func(when string, status <-chan int) {
			if got := <-status; got != http.StatusServiceUnavailable {
				t.Errorf("%s: got %d", when, got)
			}
		}
		refused("with no link", call(p, receipt()))
		l := open(t, p, 1)
		refused("with a silent store", call(p, receipt()))
		waiting := call(p, receipt())
		synctest.Wait()

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		for range 1100 {
			refused("once the caller has gone", call(p, receipt().WithContext(gone)))
		}
		if synctest.Wait(); len(l.reports) != 1024 {
			t.Errorf("%d calls are with the gateway", len(l.reports))
		}
		l.stop()
		refused("when the link ends", waiting)
	})
}
