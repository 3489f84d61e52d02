package bench

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"path"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"
)

const maxResponse = 4 << 20

// httpClient writes its requests by hand, since whatever CPU it uses the gateway cannot.
type httpClient struct {
	*run
	head, tail    string // of a request, around what varies
	sender        int    // the account of the request in hand
	request, body []byte
	response      fasthttp.Response
}

func (r *run) newHTTPClient(host string) *httpClient {
	protocol := " HTTP/1.1\r\nHost: " + host + "\r\n"
	if r.Ingress == SendSMS {
		return &httpClient{run: r, head: "GET /cgi-bin/sendsms?from=" + sender + "&", tail: protocol + "\r\n"}
	}
	endpoint := "/v1/messages"
	if r.Ingress == Batch {
		endpoint += "/batch"
	}
	return &httpClient{run: r, head: "POST " + endpoint + protocol + "Authorization: ", tail: "\r\nContent-Type: application/json\r\nContent-Length: "}
}

func (r *run) login(account int) string {
	if r.Ingress == SendSMS {
		return url.Values{"username": {r.account(account)}, "password": {r.Password}}.Encode()
	}
	return basic(r.account(account), r.Password)
}

func (r *run) callbackURL(host net.Addr) string {
	address := "http://" + host.String() + "/"
	if r.Ingress == SendSMS {
		return url.QueryEscape(address)
	}
	return address
}

// hostOf draws one of an account's callback hosts. The hosts are dealt out, and shared only if there are too few.
func hostOf(account, accounts, hosts int) int {
	if hosts <= accounts {
		return account % hosts
	}
	return account + accounts*rand.IntN((hosts-account+accounts-1)/accounts)
}

func basic(account, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(account+":"+password))
}

// converseHTTP reports whether it ran out of messages, as against losing the connection.
func (r *run) converseHTTP(ctx context.Context, socket net.Conn, _ int) (finished bool) {
	c, responses, room := r.newHTTPClient(socket.RemoteAddr().String()), bufio.NewReader(socket), 1
	if r.Ingress == Batch {
		room = r.BatchSize
	}
	for !c.response.ConnectionClose() {
		from, to := r.take(ctx, room)
		if from == to {
			return true
		}
		c.sender = rand.IntN(r.Accounts)
		c.request = c.appendRequest(c.request[:0], from, to)
		_, err := socket.Write(c.request)
		if err == nil {
			err = c.response.ReadLimitBody(responses, maxResponse)
		}
		if err != nil {
			r.answerAll(from, to, unanswered)
			return false
		}
		c.record(from, to)
	}
	return false
}

func (r *run) answerAll(from, to int, a answer) {
	for n := from; n < to; n++ {
		r.tally.onAnswer(n, a)
	}
}

func (c *httpClient) appendRequest(b []byte, from, to int) []byte {
	b = append(append(b, c.head...), c.logins[c.sender]...)
	if c.Ingress == SendSMS {
		return append(c.appendQuery(b, from), c.tail...)
	}
	c.body = c.appendBody(c.body[:0], from, to)
	b = strconv.AppendInt(append(b, c.tail...), int64(len(c.body)), 10)
	return append(append(b, "\r\n\r\n"...), c.body...)
}

func (c *httpClient) appendQuery(b []byte, n int) []byte {
	w := c.tally.workload
	b = w.appendRecipient(append(b, "&to=%2B"...), n)
	b = append(append(b, "&text="...), w.sample(n).query...)
	if c.NoReceipts {
		return b
	}
	return append(c.appendCallback(append(b, "&dlr-mask=19&dlr-url="...), n), "%3F%25d"...)
}

func (c *httpClient) appendCallback(b []byte, n int) []byte {
	return c.tally.appendRecipient(append(b, c.callbackURLs[hostOf(c.sender, c.Accounts, c.CallbackHosts)]...), n)
}

func (c *httpClient) appendBody(b []byte, from, to int) []byte {
	if c.Ingress == JSON {
		return c.appendMessage(b, from)
	}
	b = append(b, `{"messages":[`...)
	for n := from; n < to; n++ {
		b = append(c.appendMessage(b, n), ',')
	}
	return append(b[:len(b)-1], "]}"...)
}

func (c *httpClient) appendMessage(b []byte, n int) []byte {
	if b = c.tally.appendMessage(b, n); !c.NoReceipts {
		b = append(c.appendCallback(append(b, `,"callback_url":"`...), n), '"')
	}
	return append(b, '}')
}

func (c *httpClient) record(from, to int) {
	switch status := c.response.StatusCode(); {
	case c.Ingress == Batch && status == fasthttp.StatusOK:
		c.recordBatch(from, to)
	case c.Ingress != Batch && status == fasthttp.StatusAccepted:
		if c.keeps(from) {
			c.stored.add(storedMessage{path.Base(string(c.response.Header.Peek("Location"))), from, c.sender})
		}
		c.answerAll(from, to, accepted)
	default:
		why := fmt.Sprintf("HTTP %d: %.300s", status, c.response.Body())
		for n := from; n < to; n++ {
			c.tally.onRefusal(n, why)
		}
		if status == fasthttp.StatusUnauthorized || status == fasthttp.StatusForbidden {
			c.abort(errLogin)
		}
	}
}

func (c *httpClient) recordBatch(from, to int) {
	var answer struct {
		Results []struct {
			ID     string `json:"id"`
			Detail string `json:"detail"`
		} `json:"results"`
	}
	if err := json.Unmarshal(c.response.Body(), &answer); err != nil || len(answer.Results) != to-from {
		c.answerAll(from, to, unanswered)
		c.abort(errors.New("the answer to a batch does not have a result for each message"))
		return
	}
	for i, result := range answer.Results {
		if result.ID != "" {
			if c.keeps(from + i) {
				c.stored.add(storedMessage{result.ID, from + i, c.sender})
			}
			c.tally.onAnswer(from+i, accepted)
		} else {
			c.tally.onRefusal(from+i, result.Detail)
		}
	}
}
