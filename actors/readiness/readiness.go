// Package readiness watches the core actors and the store, and says whether the gateway should be sent traffic.
package readiness

import (
	"sync/atomic"
	"time"

	"github.com/baton/baton/actors/supervision"
)

// Readiness is the address of the readiness actor.
type Readiness struct {
	*supervision.Ref
	problems atomic.Pointer[[]string]
}

// New watches the given actors, and whatever store reports.
func New(core []*supervision.Ref, store func() error) *Readiness {
	r := new(Readiness)
	r.problems.Store(&[]string{"starting"})
	r.Ref = supervision.NewRef(supervision.Spec{Name: "readiness", Kind: "readiness", New: func() supervision.Actor {
		return &actor{Readiness: r, core: core, store: store}
	}})
	return r
}

// Problems says why the gateway is not ready. It is empty when it is.
func (r *Readiness) Problems() []string { return *r.problems.Load() }

type actor struct {
	*Readiness
	core    []*supervision.Ref
	store   func() error
	recheck *supervision.Alarm
}

func (a *actor) Start(ctx *supervision.Context) { a.recheck = ctx.NewAlarm(supervision.Changed{}) }

// Receive has nothing to do: any mail leads to Flush, which looks at everything.
func (*actor) Receive(*supervision.Context, supervision.Mail) {}

func (a *actor) Flush(ctx *supervision.Context) {
	now := time.Now()
	var problems []string
	starting := false
	for _, ref := range a.core {
		record := ref.Record()
		starting = starting || record.State == supervision.Starting
		if trouble := record.Trouble(now); trouble != "" {
			problems = append(problems, ref.Path()+" "+trouble)
			a.recheck.After(max(supervision.Settled-now.Sub(record.Since), 100*time.Millisecond))
		}
	}
	if err := a.store(); err != nil {
		problems = append(problems, "store: "+err.Error())
	} else if starting {
		problems = append(problems, "starting")
	}
	switch was := *a.problems.Swap(&problems); {
	case len(problems) == 0 && len(was) > 0:
		ctx.Log.Info().Msg("ready")
	case len(problems) > 0 && len(was) == 0:
		ctx.Log.Warn().Strs("problems", problems).Msg("not ready")
	}
}
