package interop_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

func TestStompJSSendsSubscribesAndResumes(t *testing.T) {
	needNode(t)
	g := stage.StartGateway(t, stage.StartCarrier(t, simulator.Options{}).Addr(), stage.Settings{More: "websocket: {protocols: [stomp]}"})
	j := job{Address: g.HTTP, Account: stage.Account, Password: stage.Password}
	for i, words := range []string{"hello", "Καλημέρα 😀", strings.Repeat("Grüße: a\\b\n", 40), "bye"} {
		j.Messages = append(j.Messages, stage.Message{From: "Shop", To: fmt.Sprint("+9991234567", i), Text: words})
	}
	peer := script(t, "node", "peers/stomp.js", j)

	accepted, delivered, byConnection := map[string]string{}, map[string]string{}, [3]int{}
	line := peer.next(t)
	for ; line.Kind != "error"; line = peer.next(t) {
		if line.Kind == "accepted" {
			accepted[line.ID] = line.Number
		} else if line.Text == "delivered" {
			delivered[line.ID] = line.Number
			byConnection[line.Part]++
		}
	}
	if len(accepted) != len(j.Messages) || !maps.Equal(accepted, delivered) || byConnection != [3]int{0, 3, 1} {
		t.Errorf("accepted %v, delivered %v, by connection %v", accepted, delivered, byConnection)
	}
	if line.ID != "bad" || line.Text != "to" {
		t.Errorf("the error is %+v", line)
	}
}
