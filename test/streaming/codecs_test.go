package streaming_test

import (
	"net/http"
	"strings"
	"testing"

	ws "github.com/coder/websocket"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/ingress/stomp"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

var binarySpellings = spellings[1:]

func (s socket) await(in spelling, kind string) (payload object) {
	s.t.Helper()
	for {
		binary, message := s.read()
		same(s.t, "the kind of message", binary, ws.MessageBinary)
		if f := in.read(message); f["type"] == kind {
			payload, _ = f["payload"].(object)
			return payload
		}
	}
}

func submitOf(id, words string) object {
	return object{"type": "submit", "id": id, "payload": object{"from": "Shop", "to": "+99912345678", "text": words}}
}

func TestEachCodecCarriesAMessageAndItsEvent(t *testing.T) {
	g := start(t, "", stage.Settings{})
	for _, in := range binarySpellings {
		s := dial(t, g, in.protocol, basic())
		same(t, "hello's protocol", s.await(in, "hello")["protocol"], any(in.protocol))
		s.write(ws.MessageBinary, in.write(submitOf("1", "")))
		same(t, "the field of the refusal", s.await(in, "refused")["field"], any("text"))
		s.write(ws.MessageBinary, in.write(object{"type": "subscribe", "id": "s"}))
		after := s.await(in, "subscribed")["cursor"]
		s.write(ws.MessageBinary, in.write(object{"type": "unsubscribe"}))
		s.write(ws.MessageBinary, in.write(submitOf("2", "Καλημέρα")))
		id := s.await(in, "accepted")["id"]
		s.write(ws.MessageBinary, in.write(object{"type": "subscribe", "payload": object{"after": after}}))
		event := s.await(in, "event")
		same(t, "the event's message", event["id"], id)
		same(t, "its state", event["state"], any("delivered"))
	}
}

func TestEachCodecHasTheBudgetsOfJSON(t *testing.T) {
	g := start(t, "max_frame: 1KiB", stage.Settings{})
	for _, in := range binarySpellings {
		for _, c := range []struct {
			kind    ws.MessageType
			message []byte
			want    ws.StatusCode
		}{
			{ws.MessageBinary, in.write(submitOf("1", strings.Repeat("a", 1024))), ws.StatusMessageTooBig},
			{ws.MessageBinary, in.write(submitOf("1", "hello"))[:20], ws.StatusInvalidFramePayloadData},
			{ws.MessageText, []byte(`{"type":"ping"}`), ws.StatusUnsupportedData},
		} {
			s := dial(t, g, in.protocol, basic())
			s.await(in, "hello")
			s.write(c.kind, c.message)
			same(t, in.name+"'s close code", s.closeCode(), c.want)
		}
	}
}

func TestAllFourAreOffUnlessConfigured(t *testing.T) {
	g := stage.StartGateway(t, stage.StartCarrier(t, simulator.Options{}).Addr(), stage.Settings{})
	for _, protocol := range []string{spellings[1].protocol, spellings[2].protocol, stomp.Name} {
		_, status := try(t, g, protocol, "", basic())
		same(t, "the handshake for "+protocol, status, http.StatusBadRequest)
	}
	var root supervision.Node
	g.Inspect("/admin/actors", &root)
	for _, child := range root.Children {
		same(t, child.Path+" being a relay", child.Kind == "relay", false)
	}
}
