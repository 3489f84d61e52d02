package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/websocket"
	"github.com/baton/baton/messages"
)

const (
	fromNow = "now"

	firstRedial = 100 * time.Millisecond
	lastRedial  = 10 * time.Second
)

var errOutput = errors.New("cannot write the output")

// eventReader prints an account's stream, over as many connections as that takes.
type eventReader struct {
	endpoint       websocket.Endpoint
	after          string // the last cursor printed; empty is from now
	follow, asJSON bool
	out, notes     io.Writer
	redial         time.Duration // zero until the gateway has been reached
}

func newEvents() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events",
		Short: "Print an account's receipts and inbound messages",
		Long: `Print an account's events, oldest first, one on a line. With --follow it waits for
more, and when the connection is lost it resumes with no gap and no repeat.`,
		Example: "  baton events\n  baton events --follow --after now\n  baton events --follow --after 1041 --json",
	}
	e, flags := new(eventReader), cmd.Flags()
	flags.BoolVarP(&e.follow, "follow", "f", false, "wait for more events, until interrupted")
	flags.StringVar(&e.after, "after", "0", "start after this `cursor`, or from now; 0 is the oldest event that is kept")
	flags.BoolVar(&e.asJSON, "json", false, "print each event as a line of JSON")
	connect := accountFlags(cmd)
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		if e.after == fromNow {
			e.after = ""
		} else if _, err := messages.ParseCursor(e.after); err != nil {
			return misused(cmd, errors.New("--after must be an event's cursor, or now"))
		}
		r, err := connect()
		if err != nil {
			return err
		}
		e.endpoint = websocket.Endpoint{URL: r.base, Authorization: r.authorization, Transport: r.transport}
		e.out, e.notes = cmd.OutOrStdout(), cmd.ErrOrStderr()
		return e.run(ctx)
	})
	return cmd
}

func (e *eventReader) run(ctx context.Context) error {
	for {
		err := e.read(ctx)
		switch {
		case err == nil || e.follow && ctx.Err() != nil:
			return nil
		case !e.follow || e.redial == 0 || errors.Is(err, errOutput) || !websocket.Passing(err):
			return errors.New(e.explain(err))
		}
		fmt.Fprintf(e.notes, "baton: %s; reconnecting\n", inert(err.Error()))
		select {
		case <-time.After(e.redial/2 + rand.N(e.redial/2)): // the clients of one node must not all return at once
		case <-ctx.Done():
		}
		e.redial = min(2*e.redial, lastRedial)
	}
}

func (e *eventReader) explain(err error) string {
	if problem, ok := errors.AsType[*listener.Problem](err); ok && problem.Code == listener.CursorGone {
		return fmt.Sprintf("the events after cursor %s are no longer kept, or it is not of this stream; --after 0 starts from the oldest", e.after)
	} else if ok && problem.Code == listener.Unauthorized {
		return "the gateway refused the account or its password"
	}
	return inert(err.Error())
}

// read is one connection. It returns nil when there is no more to print.
func (e *eventReader) read(ctx context.Context) error {
	client, err := websocket.Dial(ctx, e.endpoint)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Subscribe(e.after); err != nil {
		return err
	}
	for {
		f, err := client.Receive()
		if err == nil {
			err = e.take(f)
		}
		if err != nil || f.Type == frames.CaughtUp && !e.follow {
			return err
		}
	}
}

func (e *eventReader) take(f websocket.Received) error {
	if f.Type != frames.Subscribed && f.Type != frames.Event {
		return f.Err()
	}
	var event shownEvent
	if err := json.Unmarshal(f.Payload, &event); err != nil {
		return err
	}
	if f.Type == frames.Event {
		line := string(f.Payload)
		if !e.asJSON {
			line = event.String()
		}
		if _, err := fmt.Fprintln(e.out, inert(line)); err != nil {
			return fmt.Errorf("%w: %w", errOutput, err)
		}
	}
	e.after, e.redial = event.Cursor, firstRedial
	return nil
}

type shownEvent struct {
	Type      string    `json:"type"`
	Cursor    string    `json:"cursor"`
	At        time.Time `json:"at"`
	ID        string    `json:"id"`
	State     string    `json:"state"`
	From      string    `json:"from"`
	To        string    `json:"to"`
	Reference string    `json:"reference"`
	Reason    string    `json:"reason"`
	Code      string    `json:"error_code"`
	Text      string    `json:"text"`
	Data      string    `json:"data"`
}

func (e *shownEvent) String() string {
	what := e.Type
	if e.State != "" {
		what = e.State + " " + e.ID
	}
	line := fmt.Sprintf("%s %s %s %s -> %s", e.Cursor, e.At.Format(time.RFC3339), what, e.From, e.To)
	for _, field := range [][2]string{{"reference", e.Reference}, {"reason", e.Reason}, {"error_code", e.Code}, {"text", e.Text}, {"data", e.Data}} {
		if field[1] != "" {
			line += " " + field[0] + "=" + strconv.Quote(field[1])
		}
	}
	return line
}
