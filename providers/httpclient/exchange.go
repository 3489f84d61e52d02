package httpclient

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/baton/baton/providers"
)

const (
	maxAnswer = 64 << 10 // of the body, and of the headers

	// mostIdle is below the minute after which load balancers commonly drop a connection.
	// One that is dropped just as a request is written leaves that request in doubt.
	mostIdle = 30 * time.Second
)

func newTransport() *http.Transport {
	t := &http.Transport{Protocols: new(http.Protocols), DisableCompression: true, MaxResponseHeaderBytes: maxAnswer}
	t.Protocols.SetHTTP1(true)
	return t
}

// connection is used in place of net/http's pool, which repeats a request when a connection
// breaks, and cannot say whether a request that failed was written. Nor does it follow redirects.
type connection struct {
	*http.ClientConn
	idleSince time.Time
}

// dial's errors name the host, and no more of the URL.
func (p *Provider) dial(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, p.config.ConnectTimeout)
	defer cancel()
	conn, err := p.transport.NewClientConn(ctx, p.blueprint.origin.Scheme, p.blueprint.address())
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", p.blueprint.address(), err)
	}
	return &connection{conn, time.Now()}, nil
}

// reserve claims the connection for one request, or closes it.
func (c *connection) reserve() bool {
	if c == nil {
		return false
	}
	if time.Since(c.idleSince) < mostIdle && c.Reserve() == nil {
		return true
	}
	c.close()
	return false
}

func (c *connection) close() {
	if c != nil {
		_ = c.Close() // nothing is waiting to be written
	}
}

// unreachable counts nothing against the message: a throttled part is sent again without limit.
func unreachable(why error) verdict {
	return verdict{outcome: providers.Throttled, code: "unreachable", unsent: why}
}

// perform sends the flight's request, once, over its connection or a new one.
func (p *Provider) perform(ctx context.Context, f *flight) verdict {
	r, err := p.blueprint.request(ctx, p.valuesOf(&f.lead))
	if err != nil {
		return verdict{outcome: providers.Delegate, code: "unsupported"}
	}
	if !f.conn.reserve() {
		if f.conn, err = p.dial(ctx); err != nil {
			return unreachable(err)
		}
		if err = f.conn.Reserve(); err != nil {
			return unreachable(fmt.Errorf("%s closed a new connection: %w", p.blueprint.address(), err))
		}
	}
	return p.exchange(f.conn, r)
}

// exchange keeps net/http's errors to itself, since they may quote the answer, and that the request.
func (p *Provider) exchange(conn *connection, r *http.Request) verdict {
	ctx, cancel := context.WithTimeout(r.Context(), p.config.ResponseTimeout)
	defer cancel()
	answer, err := roundTrip(conn, r.WithContext(ctx))
	switch conn.idleSince = time.Now(); {
	case err == nil:
		return p.reader.judge(answer)
	case ctx.Err() != nil:
		return verdict{outcome: providers.InDoubt, code: "timeout"}
	}
	return verdict{outcome: providers.InDoubt, code: "connection_lost"}
}

func roundTrip(conn *connection, r *http.Request) (*response, error) {
	answer, err := conn.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxAnswer))
	return &response{answer.StatusCode, answer.Header, body}, err
}
