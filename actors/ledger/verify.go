package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// Options say what Verify checks beside the chains themselves. The zero value is nothing.
type Options struct {
	Checkpoint *Checkpoint

	// Keep is the ledger's retention. A marked block that is younger must be there, whatever the ledger says of trims.
	Keep time.Duration
}

// Problem is a kind of finding.
type Problem string

// The problems.
const (
	Altered   Problem = "altered"
	Missing   Problem = "missing"
	Reordered Problem = "reordered"
	Rewritten Problem = "rewritten" // the chain holds together, but is not the one that was written
	Outdated  Problem = "outdated"  // the checkpoint proves nothing
)

// Finding is something wrong with a block.
type Finding struct {
	Node    messages.NodeName `json:"node"`
	Block   uint64            `json:"block"`
	Problem Problem           `json:"problem"`
	Detail  string            `json:"detail"`
}

func (f Finding) String() string {
	return fmt.Sprintf("node %s, block %d: %s: %s", f.Node, f.Block, f.Problem, f.Detail)
}

// Chain is what was read of one node's chain.
type Chain struct {
	Node    messages.NodeName `json:"node"`
	First   uint64            `json:"first_block"`
	Last    uint64            `json:"last_block"`
	Entries int               `json:"entries"`
	Marked  uint64            `json:"checkpoint_block,omitzero"` // the checkpoint's block, if it matched
}

// mostFindings bounds a report.
const mostFindings = 100

// Report is the outcome of Verify.
type Report struct {
	OK            bool      `json:"ok"`
	Chains        []Chain   `json:"chains"`
	TrimmedBefore time.Time `json:"trimmed_before,omitzero"` // retention was free to remove older blocks
	Findings      []Finding `json:"findings"`
	MoreFindings  int       `json:"more_findings,omitzero"`
}

func (r *Report) find(f Finding) {
	if len(r.Findings) < mostFindings {
		r.Findings = append(r.Findings, f)
	} else {
		r.MoreFindings++
	}
}

// audit is one run of Verify.
type audit struct {
	Report
	store   persistence.Reader
	horizon messages.Instant // of the latest trim that a chain records
	walks   map[messages.NodeName]*walk
	order   []*walk
	gaps    []gap
}

// gap is blocks that are gone, which is a finding unless retention removed them.
type gap struct {
	Finding
	youngest messages.Instant
}

// Verify checks every node's chain while commits and trims go on. An error means that the store could not be read.
func Verify(ctx context.Context, store persistence.Reader, options Options) (*Report, error) {
	a := &audit{store: store, walks: map[messages.NodeName]*walk{}}
	var marks []Mark
	if options.Checkpoint != nil {
		marks = options.Checkpoint.Chains
	}
	// A trim is recorded before it runs, but perhaps in a chain that has been read. So a new gap calls for reading on.
	for gaps := -1; gaps < len(a.gaps); {
		gaps = len(a.gaps)
		if err := a.readOn(ctx, marks); err != nil {
			return nil, err
		}
	}
	a.judgeGaps()
	a.judgeMarks(marks, min(a.horizon, messages.At(time.Now()).Add(-options.Keep)))
	return a.report(), nil
}

func (a *audit) readOn(ctx context.Context, marks []Mark) error {
	names, err := nodes(ctx, a.store)
	if err != nil {
		return err
	}
	for _, node := range names {
		if a.walks[node] == nil {
			a.walks[node] = newWalk(a, node, marks)
			a.order = append(a.order, a.walks[node])
		}
		if err := a.walks[node].readOn(ctx); errors.Is(err, messages.ErrCorrupt) {
			a.walks[node].giveUp()
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) judgeGaps() {
	for _, g := range a.gaps {
		if g.youngest >= a.horizon {
			a.find(g.Finding)
		}
	}
}

// judgeMarks excuses the marked blocks from before a time, unless that leaves the checkpoint with nothing to show.
func (a *audit) judgeMarks(marks []Mark, excused messages.Instant) {
	outdated := 0
	for i, m := range marks {
		switch w := a.walks[m.Node]; {
		case w != nil && w.matched[&marks[i]]:
			w.Marked = m.Block
		case messages.At(m.At) < excused:
			outdated++
		case w != nil && w.First <= m.Block && m.Block <= w.Last:
			a.find(Finding{m.Node, m.Block, Rewritten, "it is not the block in the checkpoint: this one or an earlier one was changed"})
		default:
			a.find(Finding{m.Node, m.Block, Missing, "the checkpoint has this block, and the store does not"})
		}
	}
	if outdated > 0 && outdated == len(marks) {
		a.find(Finding{marks[0].Node, marks[0].Block, Outdated, "every block in the checkpoint is past retention; use a later checkpoint"})
	}
}

func (a *audit) report() *Report {
	for _, w := range a.order {
		if w.Last > 0 {
			a.Chains = append(a.Chains, w.Chain)
		}
	}
	if a.horizon > 0 {
		a.TrimmedBefore = a.horizon.Time()
	}
	a.OK = len(a.Findings) == 0
	return &a.Report
}
