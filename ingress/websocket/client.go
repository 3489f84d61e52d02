package websocket

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
)

// Client is a Socket that speaks JSON.
type Client struct {
	*Socket
	Hello frames.Greeting
	last  Received
}

// Received is a frame from the gateway. Its payload is good until the next Receive.
type Received struct {
	Type    frames.Type    `json:"type"`
	ID      string         `json:"id"`
	Payload jsontext.Value `json:"payload"`
}

// Err is the *listener.Problem of a refusal or an error, and nil for other frames.
func (r Received) Err() error {
	if r.Type != frames.Refused && r.Type != frames.Error {
		return nil
	}
	problem := new(listener.Problem)
	if err := json.Unmarshal(r.Payload, problem); err != nil {
		return err
	}
	return problem
}

// Dial is Connect for JSON. It reads the hello.
func Dial(ctx context.Context, e Endpoint) (*Client, error) {
	socket, err := Connect(ctx, e, frames.JSONProtocol, false)
	if err != nil {
		return nil, err
	}
	c := &Client{Socket: socket}
	if err := c.awaitHello(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) awaitHello() error {
	f, err := c.Receive()
	if err != nil {
		return err
	}
	if f.Type != frames.Hello || json.Unmarshal(f.Payload, &c.Hello) != nil || c.Hello.Limits.HeartbeatMS <= 0 {
		return errors.New("the server did not open with a gateway's hello; check the address")
	}
	c.ExpectHeartbeats(time.Duration(c.Hello.Limits.HeartbeatMS) * time.Millisecond)
	return nil
}

// Receive is Read for a frame.
func (c *Client) Receive() (Received, error) {
	message, err := c.Read()
	if err != nil {
		return Received{}, err
	}
	c.last = Received{Payload: c.last.Payload[:0]}
	err = json.Unmarshal(message, &c.last)
	return c.last, err
}

// AppendSubmit encodes a frame for Send. The payload is a message, in JSON.
func AppendSubmit(b []byte, id string, payload []byte) []byte {
	b, _ = jsontext.AppendQuote(append(b, `{"type":"submit","id":`...), id) // it mends invalid UTF-8
	return append(append(append(b, `,"payload":`...), payload...), '}')
}

// SubscribeFrame asks for the events after a cursor, or from now if that is empty.
func SubscribeFrame(after string) []byte {
	b := []byte(`{"type":"subscribe","payload":{`)
	if after != "" {
		b, _ = jsontext.AppendQuote(append(b, `"after":`...), after)
	}
	return append(b, "}}"...)
}

// Subscribe sends a SubscribeFrame.
func (c *Client) Subscribe(after string) error { return c.Send(SubscribeFrame(after)) }
