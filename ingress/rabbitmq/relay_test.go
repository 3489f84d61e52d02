package rabbitmq

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/messages"
)

func TestAStuckWriteLastsForAsLongAsTheBrokerSpeaks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		s, began := &socket{Conn: ours}, time.Now()
		_ = s.SetReadDeadline(began.Add(15 * time.Second))
		go func() {
			for range 20 {
				time.Sleep(5 * time.Second)
				_, _ = theirs.Write([]byte{8})
			}
		}()
		go func() {
			for err := error(nil); err == nil; {
				_, err = s.Read(make([]byte, 1))
			}
		}()
		if _, err := s.Write([]byte("never read")); err == nil || time.Since(began) != 115*time.Second {
			t.Errorf("the write ended with %v after %v", err, time.Since(began))
		}
	})
}

func TestASlowQueueCostsTheOthersFewRepeats(t *testing.T) {
	const n = 1000
	page := make([]*messages.Event, n)
	for i := range page {
		page[i] = &messages.Event{Cursor: messages.Cursor(101 + i)}
	}
	var p progress
	now, tries, queued := time.Now(), 0, map[messages.Cursor]bool{}
	for sent, room := page, 2; len(queued) < n; sent = p.due(now) {
		verdicts := make([]verdict, len(sent))
		for i, e := range sent {
			if tries++; room == 0 {
				verdicts[i] = nacked
			} else {
				room, queued[e.Cursor] = room-1, true
			}
		}
		p.settle(sent, verdicts, now)
		if want := messages.Cursor(100 + len(queued)); p.bookmark() != want {
			t.Fatalf("the bookmark is %d, want %d", p.bookmark(), want)
		}
		if p.retryAt.After(now) {
			now, room = p.retryAt, 2
		}
	}
	if tries > 3*n || len(p.refused) > 0 {
		t.Errorf("%d events took %d tries, and %d are left", n, tries, len(p.refused))
	}
}
