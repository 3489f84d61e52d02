package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
)

const (
	dialWithin  = 10 * time.Second
	closeWithin = 500 * time.Millisecond

	mostUnconfirmed = 4096
)

var errClosed = errors.New("the connection to the broker has closed")

// verdict is the broker's word on an event.
type verdict uint8

const (
	taken      verdict = iota
	nacked             // a queue is full or failing
	unroutable         // no queue is bound for it
)

// broker is one connection, with one channel in confirm mode.
type broker struct {
	exchange string
	release  func() // the socket
	conn     *amqp.Connection
	channel  *amqp.Channel
	returns  chan amqp.Return
	closed   chan *amqp.Error
}

// dial connects. The connection is cut when ctx ends.
func dial(ctx context.Context, life *supervision.Context, c *Config) (*broker, error) {
	ctx, release := context.WithCancel(ctx)
	b := &broker{exchange: c.Exchange, release: release}
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("baton")
	slow := time.AfterFunc(dialWithin, release)
	defer slow.Stop()
	var err error
	b.conn, err = amqp.DialConfig(c.URL, amqp.Config{Properties: properties, Dial: func(network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return &socket{Conn: conn}, err
	}})
	if err == nil {
		alarms := b.conn.NotifyBlocked(make(chan amqp.Blocking, 1))
		life.Go(func() { showAlarms(life, alarms) })
		err = b.prepare()
	}
	if err != nil {
		release()
		return nil, err
	}
	return b, nil
}

func showAlarms(life *supervision.Context, alarms <-chan amqp.Blocking) {
	for alarm := range alarms {
		if alarm.Active {
			life.SetState(blocked)
			life.NoteFailure(fmt.Errorf("the broker has stopped reading: %s", alarm.Reason))
		}
	}
}

// prepare takes an exchange that exists as it is, whatever its type, and needs no right to configure it.
func (b *broker) prepare() (err error) {
	if b.channel, err = b.conn.Channel(); err != nil {
		return err
	}
	err = b.channel.ExchangeDeclarePassive(b.exchange, amqp.ExchangeTopic, true, false, false, false, nil)
	if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.NotFound {
		if b.channel, err = b.conn.Channel(); err == nil { // the refusal closed the first
			err = b.channel.ExchangeDeclare(b.exchange, amqp.ExchangeTopic, true, false, false, false, nil)
		}
	}
	if err != nil {
		return fmt.Errorf("exchange %q: %w", b.exchange, err)
	}
	b.returns, b.closed = b.channel.NotifyReturn(make(chan amqp.Return, mostUnconfirmed)), b.channel.NotifyClose(make(chan *amqp.Error, 1))
	return b.channel.Confirm(false)
}

func (b *broker) close() {
	defer b.release()
	defer time.AfterFunc(closeWithin, b.release).Stop()
	_ = b.conn.Close() // it may have closed already
}

// wait returns nil on a wake or after a time, and an error if the connection or ctx ends first.
func (b *broker) wait(ctx context.Context, wake <-chan struct{}, most time.Duration) error {
	select {
	case <-wake:
	case <-time.After(most):
	case why := <-b.closed:
		return closure(why)
	case <-ctx.Done():
	}
	return ctx.Err()
}

func closure(why *amqp.Error) error {
	if why == nil {
		return errClosed
	}
	return why
}

// publish returns when the broker has spoken on every event. There is no time-out: a broker under an alarm
// would be sent the same events again and again, and a dead one misses its heartbeats.
func (b *broker) publish(events []*messages.Event) ([]verdict, error) {
	confirms := make([]*amqp.DeferredConfirmation, len(events))
	var body []byte
	for i, e := range events {
		var err error
		body = e.AppendJSON(body[:0])
		if confirms[i], err = b.channel.PublishWithDeferredConfirm(b.exchange, routingKey(e), true, false, publishing(e, body)); err != nil {
			return nil, b.cause(err)
		}
	}
	verdicts := make([]verdict, len(events))
	for i, confirm := range confirms {
		if !confirm.Wait() {
			verdicts[i] = nacked
		}
	}
	if b.channel.IsClosed() { // which nacks all that was open
		return nil, b.cause(errClosed)
	}
	b.markReturned(events, verdicts)
	return verdicts, nil
}

// cause prefers the broker's own reason for closing the channel.
func (b *broker) cause(err error) error {
	select {
	case why := <-b.closed:
		return closure(why)
	default:
		return err
	}
}

// markReturned relies on a basic.return coming before its message's confirm.
func (b *broker) markReturned(events []*messages.Event, verdicts []verdict) {
	returned := map[string]bool{}
	for range len(b.returns) {
		returned[(<-b.returns).MessageId] = true
	}
	for i := 0; i < len(events) && len(returned) > 0; i++ {
		if returned[events[i].ID.String()] {
			verdicts[i] = unroutable
		}
	}
}

// routingKey puts the account last, since its name may hold dots.
func routingKey(e *messages.Event) string {
	if e.Type == messages.InboundEvent {
		return "inbound." + string(e.Account)
	}
	return "receipt." + e.State.String() + "." + string(e.Account)
}

func publishing(e *messages.Event, body []byte) amqp.Publishing {
	return amqp.Publishing{
		ContentType: "application/json", DeliveryMode: amqp.Persistent, AppId: "baton", Type: e.Type.String(), MessageId: e.ID.String(),
		Timestamp: e.At.Time(), Headers: amqp.Table{"account": string(e.Account), "cursor": e.Cursor.String()}, Body: body,
	}
}
