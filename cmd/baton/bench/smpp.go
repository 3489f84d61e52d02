package bench

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
)

// smppClient is one transceiver bind.
type smppClient struct {
	*run
	conn   *smpp.Conn
	window chan struct{} // holds a token for each open submit

	mu   sync.Mutex
	open map[smpp.Sequence]int
}

// converseSMPP stays bound after the last submit, for the receipts, so it is finished only when the run is.
func (r *run) converseSMPP(ctx context.Context, socket net.Conn, account int) (finished bool) {
	c := &smppClient{run: r, conn: smpp.NewConn(socket, smpp.Limits{}), window: make(chan struct{}, r.Window), open: map[smpp.Sequence]int{}}
	defer c.conn.Close()
	if err := c.conn.Bind(ctx, data.BIND_TRANSCEIVER, smpp.Bind{SystemID: r.account(account), Password: r.Password, Version: data.SMPP_V34}); err != nil {
		if status := smpp.StatusOf(err); status == data.ESME_RINVPASWD || status == data.ESME_RINVSYSID || status == data.ESME_RBINDFAIL {
			r.abort(fmt.Errorf("%w: %w", errLogin, err))
		}
		return false
	}
	bound, unbound := context.WithCancel(ctx)
	var submitter sync.WaitGroup
	submitter.Go(func() { c.submit(bound) })
	c.listen()
	unbound()
	submitter.Wait()
	for _, n := range c.open {
		r.tally.onAnswer(n, unanswered)
	}
	return false
}

func (c *smppClient) submit(ctx context.Context) {
	var body, recipient []byte
	m := smpp.ShortMessage{From: messages.Address{Value: sender, TON: messages.TONAlphanumeric}}
	if !c.NoReceipts {
		m.RegisteredDelivery = data.SM_SMSC_RECEIPT_REQUESTED
	}
	for {
		select {
		case c.window <- struct{}{}:
		case <-ctx.Done():
			return
		}
		n, end := c.take(ctx, 1)
		if n == end {
			return
		}
		recipient = c.tally.appendRecipient(recipient[:0], n)
		m.To = messages.Address{Value: string(recipient), TON: messages.TONInternational, NPI: messages.NPIISDN}
		m.Content = c.tally.sample(n).content
		body = m.Append(body[:0])
		c.mu.Lock()
		c.open[c.conn.Request(data.SUBMIT_SM, body)] = n
		c.mu.Unlock()
	}
}

func (c *smppClient) listen() {
	for pdus, err := c.conn.Read(); err == nil; pdus, err = c.conn.Read() {
		for _, p := range pdus {
			switch p.Command {
			case data.SUBMIT_SM_RESP, data.GENERIC_NACK:
				c.onAnswer(p.Header)
			case data.DELIVER_SM:
				receipt, _ := smpp.ParseReceipt(p) // anything else counts as a stray
				c.tally.onReceipt(receipt.To, receipt.State == messages.Delivered)
				c.conn.Respond(p.Header, data.ESME_ROK)
			default:
				c.conn.Handle(p.Header)
			}
		}
	}
}

func (c *smppClient) onAnswer(h smpp.Header) {
	c.mu.Lock()
	n, ok := c.open[h.Seq]
	delete(c.open, h.Seq)
	c.mu.Unlock()
	if !ok {
		return
	}
	if <-c.window; h.Command == data.SUBMIT_SM_RESP && h.Status == data.ESME_ROK {
		c.tally.onAnswer(n, accepted)
	} else {
		c.tally.onRefusal(n, fmt.Sprint("SMPP status ", smpp.StatusCode(h.Status)))
	}
}
