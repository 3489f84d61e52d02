package cluster

import (
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

var app = []messages.AccountName{"app"}

func TestAnAccountIsAsPresentAsItsBestConnection(t *testing.T) {
	now := time.Now()
	reporting := func(node messages.NodeName, count int, quiet time.Duration) persistence.Member {
		return member(node, Presence{Clients: []Clients{{"app", SMPP, count, messages.At(now.Add(-quiet))}}})
	}
	active, quiet, gone, silent := reporting("a", 1, time.Second), reporting("b", 2, idleAfter), reporting("c", 0, 0), reporting("d", 4, 3*time.Second)
	silent.Left = time.Second
	for name, c := range map[string]struct {
		members     []persistence.Member
		state       ClientState
		connections int
		quiet       time.Duration
	}{
		"active":                  {[]persistence.Member{active}, Online, 1, time.Second},
		"quiet":                   {[]persistence.Member{quiet}, Idle, 2, idleAfter},
		"just left":               {[]persistence.Member{gone}, Offline, 0, 0},
		"on a silent node":        {[]persistence.Member{silent}, Stale, 4, 3 * time.Second},
		"quiet on a sound node":   {[]persistence.Member{quiet, silent}, Idle, 6, 3 * time.Second},
		"quiet, and another left": {[]persistence.Member{quiet, gone}, Idle, 2, 0},
		"all at once":             {[]persistence.Member{active, quiet, silent}, Online, 7, time.Second},
	} {
		got := NewNode("self", nil, nil).Attendance(app, ReadPeers(c.members), now)[0]
		if got.State != c.state || got.Connections != c.connections || got.Seen != messages.At(now.Add(-c.quiet)) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestACrowdIsOneEntryAndOneAnnouncement(t *testing.T) {
	n, announced := NewNode("a", nil, nil), 0
	for range 10_000 {
		if n.Connect("app", WebSocket, 20_000); len(n.changed) > 0 {
			<-n.changed
			announced++
		}
	}
	if own := n.clients.own(time.Now()); announced != 1 || len(own) != 1 || own[0].Count != 10_000 {
		t.Errorf("%d announcements of %+v", announced, own)
	}
}

func TestALimitCountsOneKindOfConnection(t *testing.T) {
	n := NewNode("a", nil, nil)
	admits := func(via Via) bool { _, ok := n.Connect("app", via, 1); return ok }
	first, _ := n.Connect("app", SMPP, 1)
	if admits(SMPP) || !admits(WebSocket) {
		t.Error("the wrong kind was counted")
	}
	first.Leave()
	first.Leave()
	if !admits(SMPP) || admits(SMPP) {
		t.Error("leaving did not make room for exactly one")
	}
}

func TestTheLastObservationOutlastsWhatIsPublished(t *testing.T) {
	n, later := NewNode("a", nil, nil), time.Now().Add(time.Hour)
	c, _ := n.Connect("app", SMPP, 0)
	c.Leave()
	if own := n.clients.own(later); len(own) != 0 {
		t.Errorf("still published: %+v", own)
	}
	if got := n.Attendance(app, nil, later)[0]; got.State != Offline || got.Seen == 0 {
		t.Errorf("got %+v", got)
	}
}
