package stomp

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/ingress/dialogue"
	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
)

var (
	errSilent       = &frames.Closure{Code: frames.TryAgainLater, Reason: "the client's CONNECT or heart-beats did not come"}
	errDisconnected = &frames.Closure{Code: frames.Normal, Reason: "the client disconnected"}
	errTransaction  = invalid("", "transactions are not supported; an idempotency-key makes a SEND safe to repeat")
	errOtherLogin   = listener.NewProblem(listener.Unauthorized, "login names another account than the handshake did")
)

// session leaves submits, with their budgets and time-outs, to a Dialogue.
// In STOMP an ERROR is the last frame, so it waits until every other SEND has had its RECEIPT.
type session struct {
	*dialogue.Dialogue
	link          dialogue.Link
	subscriptions *subscriptions
	over          atomic.Bool // nothing more that the client says is taken

	// The reader's own.
	parser    Parser
	connected bool
	sends     uint64

	mu    sync.Mutex
	pulse pulse
	last  *Frame          // the first ERROR, or else the RECEIPT for DISCONNECT
	fault *frames.Closure // that goes with the ERROR
}

func open(link dialogue.Link, library Library, now time.Time) *session {
	s := &session{
		Dialogue: dialogue.New(link, Name, nil, now), link: link,
		parser: Parser{MostBytes: link.Budgets.FrameBytes}, pulse: pulse{heard: now, patience: connectWithin},
	}
	s.subscriptions = newSubscriptions(link, library, s.fail)
	return s
}

func (s *session) Hear(message []byte, now time.Time) {
	if s.over.Load() {
		return
	}
	s.mu.Lock()
	if s.connected {
		s.pulse.heard = now
	}
	s.mu.Unlock()
	closure := s.parser.Feed(message, func(f *Frame, size int) {
		if s.over.Load() {
			return
		}
		if s.link.Queue.Full() {
			s.Flush()
			s.link.Queue.AwaitRoom()
		}
		if receipt := f.Get("receipt"); len(receipt) > frames.MaxID {
			s.fail(invalid("receipt", fmt.Sprintf("must be at most %d bytes", frames.MaxID)), "")
		} else if err := s.obey(f, size, receipt, now); err != nil {
			s.fail(err, receipt)
		}
	})
	if closure != nil && !s.over.Load() {
		s.fail(closure, "")
	}
}

func (s *session) obey(f *Frame, size int, receipt string, now time.Time) error {
	switch _, transacted := f.Lookup("transaction"); {
	case !s.connected:
		return s.connect(f, now)
	case transacted || f.Command == Begin || f.Command == Commit || f.Command == Abort:
		return errTransaction
	case f.Command == Send:
		return s.send(f, size, receipt)
	case len(f.Body) > 0:
		return invalid("", "only SEND may have a body")
	case f.Command == Ack || f.Command == Nack:
		return s.subscriptions.settle(f, receipt)
	}
	s.Flush() // what follows waits for the store
	switch f.Command {
	case Subscribe:
		return s.subscriptions.add(f, receipt)
	case Unsubscribe:
		return s.subscriptions.remove(f, receipt)
	case Disconnect:
		return s.disconnect(receipt)
	}
	return invalid("", fmt.Sprintf("%.40q is not a command that a connected client may send", f.Command))
}

func (s *session) connect(f *Frame, now time.Time) error {
	account := string(s.link.Account().Name)
	switch {
	case f.Command != Connect && f.Command != Stomp:
		return errNoConnect
	case !slices.Contains(strings.Split(strings.ReplaceAll(f.Get("accept-version"), " ", ""), ","), version):
		return invalid("accept-version", "must offer "+version)
	case cmp.Or(f.Get("login"), account) != account:
		return errOtherLogin
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	beats, err := s.pulse.agree(cmp.Or(f.Get("heart-beat"), "0,0"), s.link.Budgets.Heartbeat, now)
	if s.connected = err == nil; s.connected {
		s.link.Queue.Push(spelt(&Frame{Command: Connected, Headers: []Header{{"version", version}, {"server", "baton"}, {"heart-beat", beats}}}))
		s.link.Remind()
	}
	return err
}

// send numbers the submit, since a receipt header may be missing or repeated. The header rides in the id, after a space.
func (s *session) send(f *Frame, size int, receipt string) error {
	if f.Get("destination") != Messages {
		return invalid("destination", "must be "+Messages)
	}
	s.sends++
	submit := frames.Client{Type: frames.Submit, ID: strconv.FormatUint(s.sends, 36) + " " + receipt, Size: size}
	if key, given := f.Lookup(keyHeader); given {
		submit.Key, submit.Refusal = key, schema.CheckKey(keyHeader, key)
	}
	request, refusal := schema.ParseSubmission(f.Body, s.link.Account())
	if submit.Request, refusal = request, cmp.Or(submit.Refusal, refusal); refusal != nil {
		return refusal
	}
	s.AwaitTurn(size)
	s.Handle(&submit, time.Now())
	return nil
}

const keyHeader = "idempotency-key"

func (s *session) disconnect(receipt string) error {
	if err := s.subscriptions.close(); err != nil {
		return err
	}
	s.mu.Lock()
	if s.over.Store(true); s.last == nil && receipt != "" {
		s.last = receiptFrame(receipt)
	}
	s.mu.Unlock()
	s.Leave(errDisconnected)
	return nil
}

// fail may be called from anywhere.
func (s *session) fail(err error, receipt string) {
	why := frames.ClosureFor(err)
	s.mu.Lock()
	if s.over.Store(true); s.fault == nil {
		s.fault, s.last = why, errorFrame(err, receipt)
	}
	s.mu.Unlock()
	s.Leave(why)
}

func (s *session) Tick(now time.Time) time.Time {
	next := s.Dialogue.Tick(now)
	s.mu.Lock()
	beat, silent := s.pulse.due(now)
	next = s.pulse.sooner(next)
	s.mu.Unlock()
	if silent {
		s.fail(errSilent, "")
	} else if beat && !s.link.Queue.Full() {
		s.link.Queue.Push(frames.Server{Spelt: heartBeat})
	}
	return next
}

var heartBeat = []byte{'\n'}

func (s *session) Encode(to *bytes.Buffer, f *frames.Server) error {
	switch _, receipt, _ := strings.Cut(f.ID, " "); {
	case f.Problem != nil:
		s.fail(f.Problem, receipt)
	case f.Accepted != nil && receipt != "":
		a := f.Accepted
		answer := receiptFrame(receipt, Header{"id", a.ID}, Header{"state", a.State}, Header{"parts", strconv.Itoa(a.Parts)}, Header{"encoding", a.Encoding})
		to.Write(answer.Append(to.AvailableBuffer()))
	default:
		to.Write(f.Spelt)
	}
	return nil
}

func (s *session) Farewell(to *bytes.Buffer, why *frames.Closure) *frames.Closure {
	s.mu.Lock()
	defer s.mu.Unlock()
	if why == errDisconnected {
		why = cmp.Or(s.fault, why) // a SEND before it was refused
	} else if s.fault == nil {
		s.last = errorFrame(why, "")
	}
	if s.last != nil {
		to.Write(s.last.Append(to.AvailableBuffer()))
	}
	return why
}

func (s *session) End() {
	s.Dialogue.End()
	_ = s.subscriptions.close() // what was not saved is delivered again
}
