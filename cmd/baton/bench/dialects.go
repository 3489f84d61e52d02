package bench

import (
	"strconv"

	fxcbor "github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/proto"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/ingress/cbor"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/protobuf"
	pb "github.com/baton/baton/ingress/protobuf/batonv1"
	"github.com/baton/baton/ingress/stomp"
	"github.com/baton/baton/ingress/websocket"
)

// dialect is the client's side of a WebSocket subprotocol. Its own frames hold nothing that can fail to encode.
type dialect struct {
	name      string
	binary    bool
	opening   []byte // if the client speaks first
	submit    func(b []byte, w *workload, n int) []byte
	subscribe func(after string) []byte
	read      func(message []byte) (heard, error)
}

var dialects = map[config.Protocol]dialect{
	config.JSON:     {frames.JSONProtocol, false, nil, submitJSON, websocket.SubscribeFrame, readJSON},
	config.CBOR:     {cbor.Protocol, true, nil, submitCBOR, subscribeCBOR, readCBOR},
	config.Protobuf: {protobuf.Protocol, true, nil, submitProto, subscribeProto, readProto},
	config.STOMP:    {stomp.Name, false, []byte("CONNECT\naccept-version:1.2\n\n\x00"), submitSTOMP, subscribeSTOMP, readSTOMP},
}

// heard is what a run needs of a frame.
type heard struct {
	kind frames.Type
	id   string
	payload
}

type payload struct {
	Cursor string        `json:"cursor"`
	To     string        `json:"to"`
	State  string        `json:"state"`
	Code   listener.Code `json:"code"`
	Detail string        `json:"detail"`
	Limits frames.Limits `json:"limits"`
}

type namedFrame struct {
	Type    frames.Type `json:"type"`
	ID      string      `json:"id"`
	Payload payload     `json:"payload"`
}

func (w *workload) recipient(n int) string { return string(w.appendRecipient([]byte{'+'}, n)) }

func submitJSON(b []byte, w *workload, n int) []byte {
	var body [256]byte
	return websocket.AppendSubmit(b, strconv.Itoa(n), append(w.appendMessage(body[:0], n), '}'))
}

func readJSON(message []byte) (heard, error) {
	var f namedFrame
	err := json.Unmarshal(message, &f)
	return heard{f.Type, f.ID, f.Payload}, err
}

func submitCBOR(_ []byte, w *workload, n int) []byte {
	type message struct {
		From string `json:"from"`
		To   string `json:"to"`
		Text string `json:"text"`
	}
	b, _ := fxcbor.Marshal(&cbor.Frame[message]{Type: frames.Submit, ID: strconv.Itoa(n), Payload: &message{sender, w.recipient(n), w.sample(n).text}})
	return b
}

func subscribeCBOR(after string) []byte {
	type start struct {
		After string `json:"after,omitempty"`
	}
	b, _ := fxcbor.Marshal(&cbor.Frame[start]{Type: frames.Subscribe, Payload: &start{after}})
	return b
}

func readCBOR(message []byte) (heard, error) {
	var f namedFrame
	err := fxcbor.Unmarshal(message, &f)
	return heard{f.Type, f.ID, f.Payload}, err
}

func submitProto(b []byte, w *workload, n int) []byte {
	submit := &pb.Submit{From: sender, To: w.recipient(n), Text: w.sample(n).text}
	b, _ = proto.MarshalOptions{}.MarshalAppend(b, &pb.ClientFrame{Id: strconv.Itoa(n), Type: &pb.ClientFrame_Submit{Submit: submit}})
	return b
}

func subscribeProto(after string) []byte {
	start := new(pb.Subscribe)
	if after != "" {
		start.After = &after
	}
	b, _ := proto.Marshal(&pb.ClientFrame{Type: &pb.ClientFrame_Subscribe{Subscribe: start}})
	return b
}

func readProto(message []byte) (heard, error) {
	var frame pb.ServerFrame
	err := proto.Unmarshal(message, &frame)
	f := heard{id: frame.Id}
	switch p := frame.Type.(type) {
	case *pb.ServerFrame_Hello:
		f.kind, f.Limits.InFlight, f.Limits.HeartbeatMS = frames.Hello, int(p.Hello.GetLimits().GetInFlight()), p.Hello.GetLimits().GetHeartbeatMs()
	case *pb.ServerFrame_Accepted:
		f.kind = frames.Accepted
	case *pb.ServerFrame_Refused:
		f.kind, f.Code, f.Detail = frames.Refused, listener.Code(p.Refused.Code), p.Refused.Detail
	case *pb.ServerFrame_Error:
		f.kind, f.Code, f.Detail = frames.Error, listener.Code(p.Error.Code), p.Error.Detail
	case *pb.ServerFrame_Subscribed:
		f.kind, f.Cursor = frames.Subscribed, p.Subscribed.Cursor
	case *pb.ServerFrame_Event:
		f.kind, f.Cursor, f.To, f.State = frames.Event, p.Event.Cursor, p.Event.To, p.Event.State
	}
	return f, err
}

func submitSTOMP(b []byte, w *workload, n int) []byte {
	b = strconv.AppendInt(append(b, "SEND\ndestination:"+stomp.Messages+"\nreceipt:"...), int64(n), 10)
	return append(w.appendMessage(append(b, "\n\n"...), n), '}', 0)
}

func subscribeSTOMP(after string) []byte {
	b := []byte("SUBSCRIBE\nid:0\nreceipt:events\ndestination:" + stomp.Events + "\n")
	if after != "" {
		b = append(b, "after:"+after+"\n"...)
	}
	return append(b, '\n', 0)
}

// readSTOMP relies on the gateway's putting each frame in a message of its own.
func readSTOMP(message []byte) (f heard, err error) {
	parser := stomp.Parser{MostBytes: len(message)}
	closure := parser.Feed(message, func(frame *stomp.Frame, _ int) {
		if f.id, f.Cursor = frame.Get("receipt-id"), frame.Get("cursor"); len(frame.Body) > 0 {
			err = json.Unmarshal(frame.Body, &f.payload)
		}
		switch {
		case frame.Command == stomp.Connected:
			f.kind = frames.Hello
		case frame.Command == stomp.Message:
			f.kind = frames.Event
		case frame.Command == stomp.Receipt && f.Cursor != "":
			f.kind = frames.Subscribed
		case frame.Command == stomp.Receipt:
			f.kind = frames.Accepted
		case f.id != "":
			f.kind = frames.Refused
		default:
			f.kind = frames.Error
		}
	})
	if closure != nil {
		return f, closure
	}
	return f, err
}
