package protobuf

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/listener"
	pb "github.com/baton/baton/ingress/protobuf/batonv1"
)

func serverFrame(f *frames.Server) *pb.ServerFrame {
	frame := &pb.ServerFrame{Id: f.ID}
	switch f.Type {
	case frames.Hello:
		frame.Type = &pb.ServerFrame_Hello{Hello: hello(f.Greeting)}
	case frames.Accepted:
		a := f.Accepted
		frame.Type = &pb.ServerFrame_Accepted{Accepted: &pb.Accepted{Id: a.ID, State: a.State, Parts: int32(a.Parts), Encoding: a.Encoding}}
	case frames.Refused:
		frame.Type = &pb.ServerFrame_Refused{Refused: problem(f.Problem)}
	case frames.Subscribed:
		frame.Type = &pb.ServerFrame_Subscribed{Subscribed: &pb.Position{Cursor: f.Position.Cursor.String()}}
	case frames.Unsubscribed:
		frame.Type = &pb.ServerFrame_Unsubscribed{}
	case frames.Event:
		frame.Type = &pb.ServerFrame_Event{Event: event(frames.FieldsOf(f.Event))}
	case frames.CaughtUp:
		frame.Type = &pb.ServerFrame_CaughtUp{CaughtUp: &pb.Position{Cursor: f.Position.Cursor.String()}}
	case frames.Error:
		frame.Type = &pb.ServerFrame_Error{Error: problem(f.Problem)}
	case frames.Pong:
		frame.Type = &pb.ServerFrame_Pong{}
	case frames.Heartbeat:
		frame.Type = &pb.ServerFrame_Heartbeat{}
	case frames.Stats:
		frame.Type = &pb.ServerFrame_Stats{Stats: stats(f.Counts)}
	}
	return frame
}

func hello(g *frames.Greeting) *pb.Hello {
	l := &g.Limits
	return &pb.Hello{Account: string(g.Account), Protocol: g.Protocol, Limits: &pb.Limits{
		FrameBytes: int32(l.FrameBytes), Nesting: int32(l.Nesting), IdBytes: int32(l.IDBytes), InFlight: int32(l.InFlight),
		InFlightBytes: int32(l.InFlightBytes), Connections: int32(l.Connections), Queue: int32(l.Queue), HeartbeatMs: l.HeartbeatMS, AnswerMs: l.AnswerMS,
	}}
}

func problem(p *listener.Problem) *pb.Problem {
	return &pb.Problem{
		Title: p.Title, Status: int32(p.Status), Code: string(p.Code), Step: string(p.Step), Field: string(p.Field),
		Detail: frames.Mend(p.Detail), RetryAfter: int32(p.RetryAfter),
	}
}

func event(e frames.EventFields) *pb.Event {
	return &pb.Event{
		Type: e.Type, EventId: e.EventID, Cursor: e.Cursor, At: timestamppb.New(e.At), From: e.From, To: e.To, Parts: int32(e.Parts),
		Id: e.ID, State: e.State, Reference: e.Reference, Reason: e.Reason, ErrorCode: e.ErrorCode,
		Text: e.Text, Data: e.Data, Encoding: e.Encoding, Incomplete: e.Incomplete,
	}
}

func stats(c *frames.Counts) *pb.Stats {
	return &pb.Stats{Accepted: c.Accepted, Refused: c.Refused, InFlight: int32(c.InFlight), Events: c.Events, Queued: int32(c.Queued), Dropped: c.Dropped}
}
