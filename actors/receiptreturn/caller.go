package receiptreturn

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/valyala/fasthttp"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/messages"
)

const (
	callTimeout = 15 * time.Second
	mostHeader  = 16 << 10
	mostBody    = 64 << 10
)

// caller makes callbacks to one origin over one kept connection, on the goroutine that calls it.
// That spares the two hand-overs per request that net/http's client makes. It follows no redirect.
type caller struct {
	origin  string
	account *accounts.Account

	conn     net.Conn
	unwatch  func() bool
	reader   *bufio.Reader
	writer   *bufio.Writer
	request  fasthttp.Request
	response fasthttp.Response
	target   []byte
	body     []byte
}

func newCaller(origin string, account *accounts.Account) *caller {
	return &caller{origin: origin, account: account, reader: bufio.NewReaderSize(nil, mostHeader), writer: bufio.NewWriterSize(nil, 2048)}
}

func (c *caller) call(ctx context.Context, n *messages.Notice) error {
	if err := c.compose(n, time.Now()); err != nil {
		return err
	}
	kept := c.conn != nil
	err := c.exchange(ctx)
	// A kept connection may have been closed while it was idle.
	if kept && err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		err = c.exchange(ctx)
	}
	if status := c.response.StatusCode(); err == nil && status/100 != 2 {
		return fmt.Errorf("the host answered %d", status)
	}
	return err
}

func (c *caller) compose(n *messages.Notice, now time.Time) error {
	r := &c.request
	r.Reset()
	authority, rest := callbackurl.Split(n.URL)
	c.target = appendTarget(c.target[:0], rest, n)
	r.Header.SetRequestURIBytes(c.target)
	r.Header.SetUserAgent("Baton")
	_, host, _ := strings.Cut(c.origin, "://")
	r.Header.SetHost(host)
	if strings.Contains(authority, "@") {
		u, err := url.Parse(authority)
		if err != nil {
			return errors.New("the URL is malformed")
		}
		password, _ := u.User.Password()
		r.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	if n.Via == messages.ViaCallback {
		return c.composeJSON(n, now)
	}
	return nil
}

func (c *caller) composeJSON(n *messages.Notice, now time.Time) error {
	r := &c.request
	c.body = n.Event.AppendJSON(c.body[:0])
	r.Header.SetMethod(fasthttp.MethodPost)
	r.Header.SetContentType("application/json")
	r.SetBodyRaw(c.body)
	id := n.Event.ID.String()
	r.Header.Set(webhooks.HeaderWebhookID, id)
	r.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if len(c.account.CallbackSecret) == 0 {
		return nil
	}
	signer, err := webhooks.NewWebhookRaw(c.account.CallbackSecret)
	if err != nil {
		return err
	}
	signature, err := signer.Sign(id, now, c.body)
	r.Header.Set(webhooks.HeaderWebhookSignature, signature)
	return err
}

// exchange takes a status even with a body that is too long to read.
func (c *caller) exchange(ctx context.Context) (err error) {
	if c.conn == nil {
		if err = c.dial(ctx); err != nil {
			return err
		}
	}
	reusable := false
	defer func() {
		if !reusable {
			c.hangUp()
		}
	}()
	if err = errors.Join(c.conn.SetDeadline(time.Now().Add(callTimeout)), c.request.Write(c.writer), c.writer.Flush()); err != nil {
		return err
	}
	err = c.response.ReadLimitBody(c.reader, mostBody)
	reusable = err == nil && !c.response.ConnectionClose()
	if err != nil && !errors.Is(err, fasthttp.ErrBodyTooLarge) {
		return withoutResponse(err)
	} else if err != nil {
		c.response.ResetBody()
	}
	return nil
}

// withoutResponse keeps what the host sent, which may echo the URL, out of the log.
func withoutResponse(err error) error {
	if timeout, ok := errors.AsType[interface {
		error
		Timeout() bool
	}](err); ok && timeout.Timeout() {
		return os.ErrDeadlineExceeded
	}
	return errors.New("the host closed the connection, or did not answer in HTTP")
}

// dial checks the address that it is about to connect to, so that no name can lead into a private network.
func (c *caller) dial(ctx context.Context) error {
	u, err := url.Parse(c.origin)
	if err != nil {
		return err
	}
	dialer := &net.Dialer{Timeout: callTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		peer, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return callbackurl.Permit(peer.Addr(), c.account.CallbackAllow)
	}}
	connect := dialer.DialContext
	if u.Scheme == "https" {
		connect = (&tls.Dialer{NetDialer: dialer}).DialContext
	}
	conn, err := connect(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme)))
	if err != nil {
		return err
	}
	c.conn, c.unwatch = conn, context.AfterFunc(ctx, func() { _ = conn.Close() })
	c.reader.Reset(conn)
	c.writer.Reset(conn)
	return nil
}

func (c *caller) hangUp() {
	if c.conn != nil {
		c.unwatch()
		_ = c.conn.Close()
		c.conn = nil
	}
}
