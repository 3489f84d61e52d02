//go:build unix

package rabbitmq_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/persistence/postgres/pgtest"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

// The cases share a broker, since one takes seconds to start. Each has an exchange of its own.
func TestRelay(t *testing.T) {
	b := startBroker(t)
	for _, c := range []struct {
		name string
		run  func(*testing.T, *broker)
	}{
		{"publishes each event once, across a restart", publishesOnce},
		{"waits for a queue", waitsForAQueue},
		{"skips the unroutable if asked", skipsIfAsked},
		{"waits for a full queue", waitsForRoom},
		{"waits out an alarm", waitsOutAnAlarm},
		{"says when its place is gone", reportsAGap},
		{"keeps a wrong password to itself", hidesThePassword},
		{"runs on one node at a time", runsOnOneNode},
		{"loses nothing to a broker that freezes, dies and stops", outlastsTheBroker},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, b) })
	}
}

type gateway struct {
	*stage.Gateway
	t *testing.T
}

func start(t *testing.T, url, relay, more string) gateway {
	t.Helper()
	settings := stage.Settings{Link: "window: 100", More: fmt.Sprintf("rabbitmq: {url: %q, %s}\n%s", url, relay, more)}
	return gateway{stage.StartGateway(t, stage.StartCarrier(t, simulator.Options{}).Addr(), settings), t}
}

func (g gateway) send(n int) (ids []string) {
	for range n {
		ids = append(ids, g.Send(stage.Message{From: "Shop", To: "+99912345678", Text: "hello"}))
	}
	return ids
}

func (g gateway) relay() supervision.Node {
	var root supervision.Node
	g.Inspect("/admin/actors", &root)
	return root.Children[slices.IndexFunc(root.Children, func(n supervision.Node) bool { return n.Path == "/rabbitmq" })]
}

func (g gateway) awaitState(state supervision.State, failure string) {
	g.t.Helper()
	stage.Eventually(g.t, func() error {
		if n := g.relay(); n.State != state || !strings.Contains(n.LastFailure, failure) {
			return fmt.Errorf("the relay is %s (%s), want %s (%s)", n.State, n.LastFailure, state, failure)
		}
		return nil
	})
}

func (g gateway) awaitMetric(line string) {
	g.t.Helper()
	stage.Eventually(g.t, func() error {
		if metrics := g.Metrics(); !strings.Contains(metrics, "\nbaton_relay_"+line+"\n") {
			return fmt.Errorf("no %s among %q", line, slices.DeleteFunc(strings.Split(metrics, "\n"), func(l string) bool { return !strings.HasPrefix(l, "baton_relay") }))
		}
		return nil
	})
}

// messagesOf lists the ids of the messages that the events are about, in order.
func messagesOf(t *testing.T, deliveries []amqp.Delivery) (ids []string) {
	for _, d := range deliveries {
		var event stage.Event
		stage.Check(t, json.Unmarshal(d.Body, &event))
		ids = append(ids, event.ID)
	}
	return ids
}

func expectEach(t *testing.T, got, want []string) {
	t.Helper()
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("got the events of %d messages, want %d:\n%v\n%v", len(got), len(want), got, want)
	}
}

func publishesOnce(t *testing.T, b *broker) {
	b.bind(t, "baton.events", "receipt.delivered.app", nil)
	store := "data_dir: " + t.TempDir()
	g := start(t, b.url(), "", store)
	sent := g.send(20)
	deliveries := b.consume(t, "baton.events", 20)
	var page struct{ Events []json.RawMessage }
	g.Get("/v1/events", &page)
	for i, d := range deliveries {
		var event struct {
			EventID string `json:"event_id"`
			Cursor  string
		}
		stage.Check(t, json.Unmarshal(d.Body, &event))
		if string(d.Body) != string(page.Events[i]) || d.MessageId != event.EventID || d.Headers["cursor"] != event.Cursor || d.Headers["account"] != "app" ||
			d.Type != "receipt" || d.DeliveryMode != amqp.Persistent {
			t.Errorf("got %+v %s, want %s", d, d.Body, page.Events[i])
		}
	}
	expectEach(t, messagesOf(t, deliveries), sent)
	g.awaitMetric("backlog 0")
	g.Shutdown()

	sent = start(t, b.url(), "accounts: [app]", store).send(5)
	expectEach(t, messagesOf(t, b.consume(t, "baton.events", 5)), sent)
}

func waitsForAQueue(t *testing.T, b *broker) {
	g := start(t, b.url(), "exchange: unbound", "")
	sent := g.send(10)
	g.awaitState("blocked", "no queue is bound")
	g.awaitMetric("backlog 10")
	b.bind(t, "unbound", "#", nil) // which fails unless the relay made the exchange a durable topic
	expectEach(t, messagesOf(t, b.consume(t, "unbound", 10)), sent)
	g.awaitState(supervision.Running, "")
}

func skipsIfAsked(t *testing.T, b *broker) {
	b.bind(t, "failures", "receipt.failed.#", nil)
	g := start(t, b.url(), "exchange: failures, unroutable: skip", "")
	g.send(3)
	g.awaitMetric(`publishes_total{outcome="skipped"} 3`)
	g.awaitMetric("backlog 0")
}

func waitsForRoom(t *testing.T, b *broker) {
	b.bind(t, "small", "#", amqp.Table{"x-max-length": 5, "x-overflow": "reject-publish"})
	g := start(t, b.url(), "exchange: small", "")
	g.send(1)
	g.awaitMetric(`publishes_total{outcome="confirmed"} 1`)
	sent := g.send(29)
	g.awaitState("blocked", "a queue is full")
	expectEach(t, messagesOf(t, b.consume(t, "small", 30)[1:]), sent)
}

func waitsOutAnAlarm(t *testing.T, b *broker) {
	b.bind(t, "alarm", "#", nil)
	g := start(t, b.url(), "exchange: alarm", "")
	g.awaitState(supervision.Running, "")
	b.control(t, "set_vm_memory_high_watermark", "0")
	var sent []string
	stage.Eventually(t, func() error { // the alarm takes a moment to reach the connection
		if sent = append(sent, g.send(1)...); !strings.Contains(g.relay().LastFailure, "memory") {
			return errors.New("the relay has not heard of the alarm")
		}
		return nil
	})
	sent = append(sent, g.send(20)...)
	g.Events(len(sent))
	g.awaitState("blocked", "memory")
	b.control(t, "set_vm_memory_high_watermark", "0.9")
	expectEach(t, messagesOf(t, b.consume(t, "alarm", len(sent))), sent)
	g.awaitState(supervision.Running, "")
}

func reportsAGap(t *testing.T, b *broker) {
	b.bind(t, "late", "#", nil)
	store := "data_dir: " + t.TempDir()
	g := start(t, b.url(), "exchange: late", store)
	g.send(1)
	g.awaitMetric(`publishes_total{outcome="confirmed"} 1`)
	g.awaitMetric("backlog 0")
	g.Shutdown()

	g = start(t, "amqp://a:b@"+stage.StableAddress(), "", store+"\nretention: {events: 1s}")
	g.send(2)
	g.awaitMetric("backlog 2")
	stage.Eventually(t, func() error {
		var page struct{ Events []stage.Event }
		if g.Get("/v1/events", &page); len(page.Events) > 0 {
			return fmt.Errorf("%d events are still kept", len(page.Events))
		}
		return nil
	})
	g.Shutdown()

	g = start(t, b.url(), "exchange: late", store)
	g.awaitMetric("gaps_total 1")
	sent := g.send(1)
	expectEach(t, messagesOf(t, b.consume(t, "late", 2)[1:]), sent)
}

func hidesThePassword(t *testing.T, b *broker) {
	g := start(t, strings.Replace(b.url(), password, "n0t-this", 1), "", "")
	g.awaitState("connecting", "403")
	g.awaitMetric("connected 0")
	if said := g.Log() + g.relay().LastFailure; strings.Contains(said, "n0t-this") {
		t.Errorf("the password is in %s", said)
	}
}

func runsOnOneNode(t *testing.T, b *broker) {
	b.bind(t, "cluster", "#", nil)
	store := fmt.Sprintf("store: %q", pgtest.URL(t))
	cutOff := start(t, "amqp://a:b@"+stage.StableAddress(), "", store)
	first := start(t, b.url(), "exchange: cluster", store)
	first.awaitState(supervision.Running, "")
	second := start(t, b.url(), "exchange: cluster", store)
	second.awaitState("standby", "")
	sent := slices.Concat(cutOff.send(10), first.send(10), second.send(10))
	expectEach(t, messagesOf(t, b.consume(t, "cluster", 30)), sent)
	first.awaitMetric("backlog 0")
	first.Shutdown()
	sent = slices.Concat(cutOff.send(10), second.send(10))
	expectEach(t, messagesOf(t, b.consume(t, "cluster", 20)), sent)
}

func outlastsTheBroker(t *testing.T, b *broker) {
	b.bind(t, "outage", "#", nil)
	store := "data_dir: " + t.TempDir()
	g := start(t, b.url()+"?heartbeat=1", "exchange: outage", store)
	sent := g.send(100)
	g.awaitState(supervision.Running, "")

	// Frozen, the broker takes publishes into its socket and confirms none. Its death then loses them.
	b.signal(syscall.SIGSTOP)
	sent = append(sent, g.send(100)...)
	g.Events(len(sent))
	g.awaitState("connecting", "")
	b.stop(syscall.SIGKILL)
	g.Shutdown()
	g = start(t, b.url(), "exchange: outage", store) // and is ready
	sent = append(sent, g.send(100)...)

	b.start()
	g.awaitState(supervision.Running, "")
	b.signal(syscall.SIGTERM)
	sent = append(sent, g.send(200)...)
	b.stop(syscall.SIGTERM)
	sent = append(sent, g.send(100)...)
	g.Events(len(sent))

	b.start()
	got := messagesOf(t, b.consume(t, "outage", len(sent)))
	t.Logf("%d events, %d repeated", len(sent), len(got)-len(sent))
	expectEach(t, slices.Compact(slices.Sorted(slices.Values(got))), sent)
}
