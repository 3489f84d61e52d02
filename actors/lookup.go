package actors

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/actors/feed"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// readWithin bounds a client's wait for a store that has stalled.
const readWithin = 5 * time.Second

// ErrCursorGone is returned by Events for a cursor that the stream cannot resume from without a gap.
var ErrCursorGone = persistence.ErrCursorGone

func (g *Gateway) stored(ctx context.Context, id messages.SourceID) (*messages.Message, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	found, err := g.config.Store.Messages(ctx, []messages.SourceID{id})
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// claim reads one claim's value, which is nil if there is none.
func (g *Gateway) claim(ctx context.Context, key persistence.ClaimKey) ([]byte, error) {
	claims, err := g.claims(ctx, []persistence.ClaimKey{key})
	if err != nil {
		return nil, err
	}
	return claims[0], nil
}

func (g *Gateway) claims(ctx context.Context, keys []persistence.ClaimKey) ([][]byte, error) {
	return readSoon(ctx, func(ctx context.Context) ([][]byte, error) {
		return g.config.Store.Claims(ctx, keys, messages.At(time.Now()))
	})
}

// Message returns a live or finished message of any account, or nil. A piece that is Riding shows how far its leader has come.
func (g *Gateway) Message(ctx context.Context, id messages.SourceID) (*messages.Message, error) {
	m, err := g.stored(ctx, id)
	if m == nil || m.Stage != messages.Riding {
		return m, err
	}
	leader, err := g.stored(ctx, m.Leader)
	if leader == nil || leader.Final() { // since the first read
		return g.stored(ctx, id)
	}
	m.Follow(leader)
	return m, err
}

// Events returns an account's events after a cursor, oldest first.
func (g *Gateway) Events(ctx context.Context, account messages.AccountName, after messages.Cursor, limit int) ([]messages.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	return g.config.Store.Events(ctx, account, after, limit)
}

// Follow reads an account's events as they come; see feed.Feed.Follow.
func (g *Gateway) Follow(ctx context.Context, account messages.AccountName, after *messages.Cursor, wake func()) (*feed.Follower, error) {
	return g.feed.Follow(ctx, account, after, wake)
}

// Kept lists, over all nodes and in order, the notices in queues of one kind after a position.
func (g *Gateway) Kept(ctx context.Context, kind messages.QueueKind, after messages.Position, limit int) (kept []*messages.Notice, total int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	depths, err := g.config.Store.Depths(ctx)
	for name, depth := range depths {
		if name.Kind() != kind {
			continue
		}
		rows, err := g.config.Store.Notices(ctx, name, after, limit)
		if err != nil {
			return nil, 0, err
		}
		kept, total = append(kept, rows...), total+depth
	}
	slices.SortFunc(kept, func(a, b *messages.Notice) int { return a.Position().Compare(b.Position()) })
	return kept[:min(len(kept), limit)], total, err
}

// Status is the gateway at a glance.
type Status struct {
	Started   time.Time
	Providers []ProviderStatus             // as configured
	Backlog   map[messages.QueueKind]int64 // rows, over all nodes
}

// ProviderStatus is one provider's traffic through this node.
type ProviderStatus struct {
	Name messages.ProviderName
	*worker.Traffic
	Queued int64 // messages, over all nodes, that it has or is the first choice for
}

// Status reads the depths of the queues.
func (g *Gateway) Status(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	depths, err := g.config.Store.Depths(ctx)
	s := Status{Started: g.began, Backlog: map[messages.QueueKind]int64{}}
	queued := map[messages.ProviderName]int64{}
	for name, depth := range depths {
		q := name.Parse()
		if s.Backlog[q.Kind] += depth; len(q.Route.Providers) > 0 {
			queued[q.Route.Providers[0]] += depth
		}
	}
	for _, post := range g.Providers() {
		s.Providers = append(s.Providers, ProviderStatus{post.Name, &post.Traffic, queued[post.Name]})
	}
	return s, err
}
