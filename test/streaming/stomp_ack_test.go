package streaming_test

import (
	"fmt"
	"slices"
	"testing"

	ws "github.com/coder/websocket"

	"github.com/baton/baton/ingress/stomp"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/test/stage"
)

func sendMany(g *stage.Gateway, n, total int) {
	for range n {
		g.Send(stage.Message{From: "Shop", To: "+99912345678", Text: "hello"})
	}
	g.Events(total)
}

// take expects the events that stand at these distances from a cursor, and returns their ack headers.
func (s stomper) take(origin int, places ...int) (acks []string) {
	s.t.Helper()
	var got []int
	for range places {
		f := s.expect(stomp.Message)
		got, acks = append(got, cursorOf(f)-origin), append(acks, "id:"+f.Get("ack")+"\n")
	}
	if !slices.Equal(got, places) {
		s.t.Fatalf("got the events %v, want %v", got, places)
	}
	return acks
}

func TestWhatWasNotAcknowledgedComesAgainAfterARestart(t *testing.T) {
	for name, store := range map[string]func(*testing.T) string{
		"embedded": func(t *testing.T) string { return "data_dir: " + t.TempDir() },
		"postgres": func(t *testing.T) string { return fmt.Sprintf("store: %q", pgtest.URL(t)) }, // and on another node
	} {
		t.Run(name, func(t *testing.T) {
			const billing, audit = "SUBSCRIBE\nid:b\ndestination:/events/billing\nack:client-individual\n", "SUBSCRIBE\nid:a\ndestination:/events\nack:client\n"
			settings := stage.Settings{More: store(t)}
			g := start(t, "", settings)
			sendMany(g, 1, 1)
			s := stompTo(t, g, "")
			origin := cursorOf(s.ask(audit))
			s.ask("UNSUBSCRIBE\nid:a\n")
			s.ask(billing)
			sendMany(g, 4, 5)
			acks := s.take(origin, 1, 2, 3, 4)
			s.ask("ACK\n" + acks[0])
			s.ask("ACK\n" + acks[2])
			_ = s.CloseNow()
			g.Shutdown()

			s = stompTo(t, start(t, "", settings), "")
			s.ask(billing)
			s.take(origin, 2, 3, 4)
			s.ask("ACK\n" + acks[0]) // of the first connection, whose first MESSAGE was another event
			s.ask("UNSUBSCRIBE\nid:b\n")
			s.ask(billing)
			s.take(origin, 2, 3, 4)
			s.ask(audit)
			s.say("ACK\n" + s.take(origin, 1, 2, 3, 4)[2] + "\n\x00")
			s.ask("UNSUBSCRIBE\nid:a\n")
			same(t, "the place after a cumulative ACK", cursorOf(s.ask(audit))-origin, 3)
			s.take(origin, 4)
			s.ask("UNSUBSCRIBE\nid:b\nforget:true\n")
			same(t, "the place of a forgotten subscription", cursorOf(s.ask(billing))-origin, 4)
		})
	}
}

func TestPrefetchHoldsEventsBackAndNACKRepeatsOne(t *testing.T) {
	g := start(t, "", stage.Settings{})
	sendMany(g, 4, 4)
	s := stompTo(t, g, "")
	origin := cursorOf(s.ask("SUBSCRIBE\nid:1\ndestination:/events\nack:client-individual\nprefetch-count:2\nafter:0\n"))
	acks := s.take(origin, 1, 2)
	s.say("NACK\n" + acks[0] + "\n\x00")
	again := s.expect(stomp.Message)
	same(t, "what follows a NACK", fmt.Sprint(cursorOf(again)-origin, again.Get("redelivered")), "1true")
	s.say("NACK\n" + acks[1] + "requeue:false\n\n\x00")
	s.take(origin, 3)
	s.say("ACK\n" + acks[0] + "\n\x00") // of the delivery that was returned, so it frees nothing
	s.ask("DISCONNECT\n")
	same(t, "the close code", s.closeCode(), ws.StatusNormalClosure)
}

func TestSubscriptionsShareASmallQueue(t *testing.T) {
	const n = 40
	g := start(t, "queue: 4", stage.Settings{})
	sendMany(g, n, n)
	s := stompTo(t, g, "")
	s.say("SUBSCRIBE\nid:1\ndestination:/events\nafter:0\n\n\x00SUBSCRIBE\nid:2\ndestination:/events\nafter:0\n\n\x00")
	last := map[string]int{}
	for range 2 * n {
		f := s.expect(stomp.Message)
		if id := f.Get("subscription"); last[id] != 0 {
			same(t, "the next cursor", cursorOf(f), last[id]+1)
		}
		last[f.Get("subscription")] = cursorOf(f)
	}
	same(t, "the ends of the two", last["1"], last["2"])
}

func TestAnAccountsNamedSubscriptionsAreBounded(t *testing.T) {
	s := stompTo(t, start(t, "", stage.Settings{More: "store: memory"}), "")
	for i := range 100 {
		s.ask(fmt.Sprintf("SUBSCRIBE\nid:1\nack:client\ndestination:/events/%d\n", i))
		s.ask("UNSUBSCRIBE\nid:1\n")
	}
	s.ask("SUBSCRIBE\nid:1\nack:client\ndestination:/events/7\n")
	s.say("SUBSCRIBE\nid:2\nack:client\ndestination:/events/more\n\n\x00")
	s.expectError("invalid", ws.StatusPolicyViolation)
}

func TestAPlaceThatIsGoneCanGiveWayToTheOldest(t *testing.T) {
	g := start(t, "", stage.Settings{})
	sendMany(g, 2, 2)
	s := stompTo(t, g, "")
	s.take(cursorOf(s.ask("SUBSCRIBE\nid:1\ndestination:/events\nack:client\nafter:1\nif-gone:oldest\n")), 1, 2)
}
