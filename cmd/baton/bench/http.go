package bench

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/valyala/fasthttp"
)

const maxResponse = 4 << 20

// httpClient writes its requests by hand, since whatever CPU it uses the gateway cannot.
type httpClient struct {
	*run
	head, tail    string // of a request, around what varies
	callbackURL   string // up to the recipient
	request, body []byte
	response      fasthttp.Response
}

func (r *run) newHTTPClient(host string) *httpClient {
	c := &httpClient{run: r, callbackURL: "http://" + r.callbacks + "/"}
	protocol := " HTTP/1.1\r\nHost: " + host + "\r\n"
	if r.Ingress == SendSMS {
		query := url.Values{"username": {r.Account}, "password": {r.Password}, "from": {sender}, "dlr-mask": {"19"}}
		c.head, c.tail = "GET /cgi-bin/sendsms?"+query.Encode(), url.QueryEscape("?%d")+protocol+"\r\n"
		c.callbackURL = url.QueryEscape(c.callbackURL)
		return c
	}
	path := "/v1/messages"
	if r.Ingress == Batch {
		path += "/batch"
	}
	c.head, c.tail = "POST "+path+protocol+"Authorization: "+basic(r.Account, r.Password)+"\r\nContent-Type: application/json\r\nContent-Length: ", "\r\n\r\n"
	return c
}

func basic(account, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(account+":"+password))
}

// converseHTTP reports whether it ran out of messages, as against losing the connection.
func (r *run) converseHTTP(ctx context.Context, socket net.Conn) (finished bool) {
	c, responses, room := r.newHTTPClient(socket.RemoteAddr().String()), bufio.NewReader(socket), 1
	if r.Ingress == Batch {
		room = r.BatchSize
	}
	for !c.response.ConnectionClose() {
		from, to := r.take(ctx, room)
		if from == to {
			return true
		}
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
	b = append(b, c.head...)
	if c.Ingress == SendSMS {
		return append(c.appendQuery(b, from), c.tail...)
	}
	c.body = c.appendBody(c.body[:0], from, to)
	return append(append(strconv.AppendInt(b, int64(len(c.body)), 10), c.tail...), c.body...)
}

func (c *httpClient) appendQuery(b []byte, n int) []byte {
	w := c.tally.workload
	b = w.appendRecipient(append(b, "&to=%2B"...), n)
	b = append(append(b, "&text="...), w.sample(n).query...)
	return w.appendRecipient(append(append(b, "&dlr-url="...), c.callbackURL...), n)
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
	w := c.tally.workload
	b = w.appendRecipient(append(append(w.appendMessage(b, n), `,"callback_url":"`...), c.callbackURL...), n)
	return append(b, `"}`...)
}

func (c *httpClient) record(from, to int) {
	switch status := c.response.StatusCode(); {
	case c.Ingress == Batch && status == fasthttp.StatusOK:
		c.recordBatch(from, to)
	case c.Ingress != Batch && status == fasthttp.StatusAccepted:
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
			c.tally.onAnswer(from+i, accepted)
		} else {
			c.tally.onRefusal(from+i, result.Detail)
		}
	}
}
