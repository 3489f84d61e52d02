//go:build unix

package test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/actors/worker"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/simulator"
)

func (w *world) reload(version string) {
	w.config.RoutesVersion = version
	w.Reload("admin", w.config.Settings)
}

func TestAReloadUnderLoadKeepsUntouchedBindsAndSendsNothingTwice(t *testing.T) {
	w := newWorld(t)
	backup, moved := w.withBackup(), newCarrier(t)
	w.start().carrier.awaitBound(t, 1)
	backup.awaitBound(t, 1)
	ids := w.sendMany(0, 1000)
	w.config.Destinations = slices.Clone(w.config.Destinations)
	w.config.Destinations[0], w.config.Destinations[1].TPS = moved.destination("carrier"), 100_000
	w.config.Destinations[0].Revision++
	w.config.Accounts = append(w.config.Accounts, accounts.Account{Name: "new"})
	w.reload("")
	ids = append(ids, w.sendMany(1000, 1000)...)
	moved.awaitBound(t, 1)
	w.carrier.awaitBound(t, 0)
	for _, id := range ids {
		eventually(t, "it to be sent", func() bool { return w.message(id).State != messages.Queued })
	}
	equal(t, "submits", w.carrier.count()+backup.count()+moved.count(), len(ids))
	equal(t, "binds of the provider whose rate changed", backup.Counters().Binds, 1)
	w.send(0, func(r *messages.Request) { r.Account, r.Return = "new", messages.Return{} })
}

func TestWhatARemovedRouteHadQueuedIsRoutedAgain(t *testing.T) {
	w := newWorld(t)
	both := w.config.Routes[0]
	w.config.Routes = []routing.Rule{{ToPrefix: []string{number(1)}, Route: both.Route}, {ToPrefix: []string{number(2), number(3)}, Route: both.Route}}
	w.config.RoutesVersion = "first"
	w.start().holdProvider(true)
	rerouted, kept, orphaned := w.send(1), w.send(2), w.send(3)

	added := newCarrier(t)
	w.config.Destinations = append(w.config.Destinations, added.destination("added"))
	w.config.Routes = []routing.Rule{
		{ToPrefix: []string{number(1)}, Route: messages.Route{Providers: []messages.ProviderName{"added"}}}, {ToPrefix: []string{number(2)}, Route: both.Route},
	}
	w.reload("second")
	w.hook.expect(t, "delivered", rerouted)
	w.holdProvider(false).hook.expect(t, "delivered", kept, orphaned)
	equal(t, "submits", [2]int{added.count(), w.carrier.count()}, [2]int{1, 2})
}

func TestRoutesThatChangedBetweenRunsApplyToTheQueue(t *testing.T) {
	w := newWorld(t)
	w.withBackup()
	w.routeTo("carrier")
	w.config.RoutesVersion = "first"
	ids := w.start().holdProvider(true).sendMany(0, 600)
	w.stop()
	w.routeTo("carrier", "backup")
	w.config.RoutesVersion = "second"
	w.start().hook.expect(t, "delivered", ids...)
}

func TestARemovedProviderUnbindsAndCanComeBack(t *testing.T) {
	w := newWorld(t)
	backup := w.withBackup()
	all := w.config.Destinations
	w.routeTo("carrier")
	ids := w.start().holdProvider(true).sendMany(0, 50)
	w.carrier.awaitBound(t, 1)
	w.config.Destinations = all[1:]
	w.routeTo("backup")
	w.reload("")
	w.hook.expect(t, "delivered", ids...)
	w.carrier.awaitBound(t, 0)
	eventually(t, "it to leave the tree", func() bool { return w.actor("/providers/carrier").Path == "" })

	w.config.Destinations = all
	w.routeTo("carrier")
	w.reload("")
	w.holdProvider(false).hook.expect(t, "delivered", w.send(50))
	w.carrier.await(t, func(c simulator.Counters) bool { return c.Submits == 1 })
	equal(t, "at the backup", backup.count(), 50)
}

// dialled counts a provider's tries at a link, also those that are given up before the carrier sees them.
type dialled struct {
	providers.Provider
	times atomic.Int64
}

func (d *dialled) Connect(ctx context.Context, index int) (providers.Link, error) {
	d.times.Add(1)
	return d.Provider.Connect(ctx, index)
}

func TestAProviderThatHasChangedIsNeverBoundOnItsOldSettings(t *testing.T) {
	w := newWorld(t).start()
	var all []*dialled
	for revision := 1; revision <= 40; revision++ {
		d := w.carrier.destination("carrier")
		latest := &dialled{Provider: d.Provider}
		d.Provider, d.Revision, all = latest, revision, append(all, latest)
		w.config.Destinations = []worker.Destination{d}
		w.reload("")
		eventually(t, "the new settings", func() bool { return latest.times.Load() > 0 })
		w.hook.expect(t, "delivered", w.send(revision))
	}
	for _, d := range all {
		equal(t, "tries on each of the settings", d.times.Load(), 1)
	}
}

func TestATicketEndsWithThePasswordThatFetchedIt(t *testing.T) {
	w := newWorld(t).start()
	revoked, kept := must(w.Ticket(t.Context(), w.Accounts().Find("app"))), must(w.Ticket(t.Context(), w.Accounts().Find("other")))
	w.config.Accounts = []accounts.Account{{Name: "app", Password: "changed"}, {Name: "other", MaxParts: 3}}
	w.reload("")
	_, err := w.Redeem(t.Context(), revoked)
	equal(t, "after a change of password", err, actors.ErrTicket)
	equal(t, "after another change", must(w.Redeem(t.Context(), kept)).MaxParts, 3)
}
