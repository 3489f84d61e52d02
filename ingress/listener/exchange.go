package listener

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Route is a GET or a POST and an exact path, such as "POST /v1/messages", whose requests may bypass net/http's server.
// Its handler must set a Content-Type and leave the framing alone. It cannot stream or hijack, its answer has a body,
// and its context does not end when the client goes.
type Route string

func (r Route) begins(line []byte) bool {
	n := len(r)
	return len(line) > n && string(line[:n]) == string(r) && (line[n] == '?' || line[n] == ' ')
}

// exchange reads one connection's plain requests, and is the http.ResponseWriter of each in turn.
type exchange struct {
	ctx  context.Context
	peer string
	tls  *tls.ConnectionState

	source bytes.Reader
	reader *bufio.Reader

	header     http.Header
	head, body bytes.Buffer
}

func newExchange(ctx context.Context, peer string) *exchange {
	return &exchange{ctx: ctx, peer: peer, reader: bufio.NewReaderSize(nil, 1024), header: http.Header{}}
}

// parse gives the request that the bytes begin with, and its size, if it is whole, plain and for one of the routes.
// The parser is net/http's own, so the two cannot differ on where a request ends.
func (x *exchange) parse(unread []byte, routes []Route) (_ *http.Request, size int) {
	line, _, _ := bytes.Cut(unread, []byte("\n"))
	if !slices.ContainsFunc(routes, func(r Route) bool { return r.begins(line) }) ||
		!bytes.HasSuffix(line, []byte(" HTTP/1.1\r")) || !bytes.Contains(unread[len(line)-1:], []byte("\r\n\r\n")) {
		return nil, 0
	}
	x.source.Reset(unread)
	x.reader.Reset(&x.source)
	r, err := http.ReadRequest(x.reader)
	after := x.source.Len() + x.reader.Buffered()
	if err != nil || !ordinary(r) || r.ContentLength > int64(after) {
		return nil, 0
	}
	*r = *r.WithContext(x.ctx)
	r.RemoteAddr, r.TLS = x.peer, x.tls
	return r, len(unread) - after + int(r.ContentLength)
}

// ordinary makes the checks that net/http's server adds to ReadRequest's, and leaves to it whatever it would act on.
func ordinary(r *http.Request) bool {
	for name, values := range r.Header {
		switch {
		case name == "Expect" || name == "Upgrade" || len(values) != 1:
			return false
		case name == "Connection" && !strings.EqualFold(values[0], "keep-alive") && !strings.EqualFold(values[0], "close"):
			return false
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]):
			return false
		}
	}
	return len(r.TransferEncoding) == 0 && r.Host != "" && httpguts.ValidHostHeader(r.Host)
}

func (x *exchange) Header() http.Header { return x.header }

func (x *exchange) WriteHeader(status int) {
	if x.head.Len() > 0 {
		return
	}
	b := strconv.AppendInt(append(x.head.AvailableBuffer(), "HTTP/1.1 "...), int64(status), 10)
	x.head.Write(append(append(append(b, ' '), http.StatusText(status)...), "\r\n"...))
	_ = x.header.Write(&x.head) // to memory
}

func (x *exchange) Write(p []byte) (int, error) {
	x.WriteHeader(http.StatusOK)
	return x.body.Write(p)
}

func (x *exchange) WriteString(s string) (int, error) {
	x.WriteHeader(http.StatusOK)
	return x.body.WriteString(s)
}

// send writes the answer in one piece, and makes ready for the next.
func (x *exchange) send(w io.Writer, last bool) error {
	x.WriteHeader(http.StatusOK)
	b := time.Now().UTC().AppendFormat(append(x.head.AvailableBuffer(), "Date: "...), http.TimeFormat)
	b = strconv.AppendInt(append(b, "\r\nContent-Length: "...), int64(x.body.Len()), 10)
	if last {
		b = append(b, "\r\nConnection: close"...)
	}
	x.head.Write(append(b, "\r\n\r\n"...))
	x.head.Write(x.body.Bytes())
	x.body.Reset()
	clear(x.header)
	_, err := x.head.WriteTo(w)
	if x.head.Cap() > expressBuffer {
		x.head, x.body = bytes.Buffer{}, bytes.Buffer{}
	}
	return err
}
