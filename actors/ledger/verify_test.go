//go:build unix

package ledger_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/baton/baton/actors/ledger"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// scene has two chains. Node b has blocks 1 to 8, an hour apart, and node a has one.
type scene struct {
	backend
	ctx     context.Context
	began   messages.Instant
	leases  map[messages.NodeName]messages.Lease
	chains  map[messages.NodeName][]persistence.Block // by number
	options ledger.Options
}

func newScene(t *testing.T, store backend) *scene {
	s := &scene{
		backend: store, ctx: t.Context(), began: messages.At(time.Now().Add(-24 * time.Hour)),
		leases: map[messages.NodeName]messages.Lease{}, chains: map[messages.NodeName][]persistence.Block{"a": {{}}, "b": {{}}},
	}
	for node := range s.chains {
		lease, _, err := s.Acquire(s.ctx, node)
		s.leases[node] = must(lease, err)
	}
	overdraft := persistence.Unit{Actions: topUp("dropped").Actions, Adjustments: []persistence.Adjustment{{Counter: "empty", By: -1}}}
	for hour := 1; hour <= 8; hour++ {
		s.commit("b", hour, overdraft, topUp(fmt.Sprint("kept", hour)))
	}
	s.commit("a", 9, topUp("other"))
	return s
}

func topUp(account string) persistence.Unit {
	return persistence.Unit{Actions: []persistence.Action{{Verb: persistence.TopUp, Subject: account, Amount: 5}}}
}

func (s *scene) hour(n int) messages.Instant { return s.began.Add(time.Duration(n) * time.Hour) }

func (s *scene) commit(node messages.NodeName, hour int, units ...persistence.Unit) {
	tip := s.chains[node][len(s.chains[node])-1]
	entries := tip.AppendLink(nil)
	for i := range units {
		entries = persistence.AppendEntries(entries, i, persistence.ByOperator, &units[i])
	}
	b := tip.Next(s.hour(hour), entries)
	units = append(units, persistence.Unit{Puts: []persistence.Row{b.Head().Row(node)}})
	b.Dropped = must(s.Commit(s.ctx, &persistence.Batch{Lease: s.leases[node], Block: b, Units: units})).Dropped
	s.chains[node] = append(s.chains[node], b)
}

// trim does as retention does, on node a.
func (s *scene) trim(hour int) {
	s.commit("a", 20, persistence.Unit{Actions: []persistence.Action{{Verb: persistence.Trim, Time: s.hour(hour)}}})
	check(s.Trim(s.ctx, persistence.Cutoffs{Ledger: s.hour(hour)}))
}

func (s *scene) checkpoint() { s.options.Checkpoint = must(ledger.Take(s.ctx, s)) }

func (s *scene) alter(number int, change func(*persistence.Block)) {
	b := s.chains["b"][number]
	b.Entries = slices.Clone(b.Entries)
	change(&b)
	s.edit("b", nil, b)
}

func (s *scene) setHead(row persistence.Row) {
	s.commit("a", 20, persistence.Unit{Puts: []persistence.Row{row}})
}

// forge changes the time of a block, and hashes it and those after it anew.
func (s *scene) forge(from, to int) persistence.Block {
	chain := slices.Clone(s.chains["b"])
	chain[from].At++
	for i := from; i <= to; i++ {
		_, entries, _ := chain[i].Open()
		b := chain[i-1].Next(chain[i].At, append(chain[i-1].AppendLink(nil), entries...))
		b.Dropped = chain[i].Dropped
		chain[i] = b
	}
	s.edit("b", nil, chain[from:to+1]...)
	return chain[to]
}

func (s *scene) findings(store persistence.Reader) string {
	report := must(ledger.Verify(s.ctx, store, s.options))
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprint(f.Node, " ", f.Block, " ", f.Problem))
	}
	if report.OK != (found == nil) {
		return "OK disagrees with the findings"
	}
	return strings.Join(found, ", ")
}

func flip(b *persistence.Block) { b.Entries[len(b.Entries)-4] ^= 1 }

var (
	wholeChain = []uint64{1, 2, 3, 4, 5, 6, 7, 8}
	noHead     = persistence.Row{Key: "head/b"}
)

var tamperings = []struct {
	name, want string
	tamper     func(*scene)
}{
	{"nothing", "", func(s *scene) { s.checkpoint(); s.commit("b", 10); s.trim(5) }},
	{"an entry", "b 4 altered", func(s *scene) { s.alter(4, flip) }},
	{"a time", "b 4 altered", func(s *scene) { s.alter(4, func(b *persistence.Block) { b.At++ }) }},
	{"which units dropped out", "b 4 altered", func(s *scene) { s.alter(4, func(b *persistence.Block) { b.Dropped = nil }) }},
	{"those of the last block", "b 8 rewritten", func(s *scene) { s.checkpoint(); s.alter(8, func(b *persistence.Block) { b.Dropped = nil }) }},
	{"a block with its hash", "b 4 altered", func(s *scene) { s.forge(4, 4) }},
	{"the first kept block", "b 5 altered", func(s *scene) { s.trim(5); s.alter(5, flip) }},
	{"blocks in the middle", "b 3 missing", func(s *scene) { s.edit("b", []uint64{3, 4}) }},
	{"the front", "b 2 missing", func(s *scene) { s.edit("b", []uint64{1, 2}) }},
	{"one more than retention took", "b 5 missing", func(s *scene) { s.trim(5); s.edit("b", []uint64{5}) }},
	{"the tail", "b 7 missing", func(s *scene) { s.edit("b", []uint64{7, 8}) }},
	{"the head", "b 8 missing", func(s *scene) { s.setHead(noHead) }},
	{"a whole chain", "b 8 missing", func(s *scene) { s.trim(5); s.edit("b", wholeChain) }},
	{"a whole chain past retention", "", func(s *scene) { s.checkpoint(); s.trim(9); s.edit("b", wholeChain) }},
	{"a whole chain and its head", "b 8 missing", func(s *scene) { s.checkpoint(); s.setHead(noHead); s.edit("b", wholeChain) }},
	{"two blocks swapped", "b 3 reordered, b 4 reordered", func(s *scene) {
		x, y := s.chains["b"][3], s.chains["b"][4]
		x.Number, y.Number = y.Number, x.Number
		s.edit("b", nil, x, y)
	}},
	{"a rewrite to the end", "b 8 rewritten", func(s *scene) { s.forge(4, 8) }},
	{"a rewrite with its head", "b 8 rewritten", func(s *scene) { s.checkpoint(); s.setHead(s.forge(4, 8).Head().Row("b")) }},
	{"a forged trim", "b 8 missing", func(s *scene) {
		s.checkpoint()
		s.options.Keep = 48 * time.Hour
		s.trim(9)
		s.edit("b", wholeChain)
	}},
	{"an old checkpoint", "a 1 outdated", func(s *scene) {
		s.checkpoint()
		for _, node := range []messages.NodeName{"a", "a", "b", "b"} {
			s.commit(node, 10)
		}
		s.trim(11)
	}},
}

func TestVerifyFindsTampering(t *testing.T) {
	eachBackend(t, func(t *testing.T, fresh func(*testing.T) backend) {
		for _, c := range tamperings {
			t.Run(c.name, func(t *testing.T) {
				s := newScene(t, fresh(t))
				c.tamper(s)
				if got := s.findings(s); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	})
}

func TestVerifyNamesABlockThatCannotBeRead(t *testing.T) {
	store := newOnDisk(t).(*onDisk)
	s := newScene(t, store)
	store.raw(func(db *pebble.DB) { check(db.Set(blockKey("b", 4), []byte{1}, pebble.NoSync)) })
	if got := s.findings(s); got != "b 4 altered" {
		t.Error(got)
	}
}

// interrupted runs something once, before a node's chain is first read from beyond its start.
type interrupted struct {
	persistence.Reader
	run func()
}

func (r *interrupted) Ledger(ctx context.Context, node messages.NodeName, after uint64, limit int) ([]persistence.Block, error) {
	if run := r.run; node == "b" && after > 0 && run != nil {
		r.run = nil
		run()
	}
	return r.Reader.Ledger(ctx, node, after, limit)
}

func TestATrimMayOvertakeVerify(t *testing.T) {
	eachBackend(t, func(t *testing.T, fresh func(*testing.T) backend) {
		s := newScene(t, fresh(t))
		for i := range 150 {
			s.commit("b", 10+i/140)
		}
		store := &interrupted{s, func() { s.trim(11) }}
		if got := s.findings(store); got != "" || store.run != nil {
			t.Errorf("got %q; the trim ran: %v", got, store.run == nil)
		}
	})
}

func TestLinesLeaveOutUnitsThatDroppedOut(t *testing.T) {
	s := newScene(t, newOnDisk(t))
	for want, filter := range map[string]ledger.Filter{
		"a1 other b7 kept7 b8 kept8 ": {From: s.hour(7), To: math.MaxInt64},
		"b1 kept1 b2 kept2 ":          {To: s.hour(3)},
		"a1 other ":                   {To: math.MaxInt64, Node: "a"},
	} {
		var got string
		for line, err := range ledger.Lines(s.ctx, s, filter) {
			check(err)
			got += fmt.Sprintf("%s%d %s ", line.Node, line.Block, line.Action.Subject)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
