package admin

import "github.com/prometheus/client_golang/prometheus"

type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType // none for a histogram
}

func metricsOf(kind prometheus.ValueType) func(name, help string, labels ...string) metric {
	return func(name, help string, labels ...string) metric {
		return metric{prometheus.NewDesc("baton_"+name, help, labels, nil), kind}
	}
}

var counter, gauge, histogram = metricsOf(prometheus.CounterValue), metricsOf(prometheus.GaugeValue), metricsOf(0)

// No metric has two of the labels account, provider and lane, so their numbers add up and never multiply.
var (
	info            = gauge("info", "Always 1.", "version", "node")
	ready           = gauge("ready", "1 while /readyz answers 200.")
	queueDepth      = gauge("queue_depth", "Rows in this node's queues.", "kind")
	commitSeconds   = histogram("commit_duration_seconds", "Time that the store took for a commit.")
	commitUnits     = histogram("commit_units", "Units in a commit.")
	commitConflicts = counter("commit_conflicts_total", "Units that dropped out of their commit, and were decided again.")
	observerDropped = counter("observer_dropped_total", "Transitions that found an observer's queue full.", "observer")

	admitted       = counter("admitted_total", "Messages admitted.", "account")
	admittedParts  = counter("admitted_parts_total", "Parts of the messages admitted.", "account")
	refused        = counter("refused_total", "Messages refused at admission.", "account", "step", "code")
	finished       = counter("finished_total", "Messages that reached a final state.", "account", "state")
	inbound        = counter("inbound_total", "Handsets' messages for an account.", "account")
	accountBacklog = gauge("account_backlog", "Messages in this node's queues that no carrier has taken.", "account")
	connections    = gauge("connections", "Clients' SMPP binds and WebSockets.", "account", "via")
	credit         = gauge("credit", "A prepaid account's balance. Every node reports the same.", "account")

	callbacks        = counter("callbacks_total", "Tries at a callback, or at a deliver_sm to a client.", "account", "via", "outcome")
	callbacksExpired = counter("callbacks_expired_total", "Callbacks and deliver_sm that were given up.", "account", "via")
	callbacksWaiting = gauge("callbacks_waiting", "Callbacks and deliver_sm that the client has yet to acknowledge.", "account", "via")

	laneAdmitted = counter("lane_admitted_total", "Messages admitted to a lane.", "lane")
	laneFinished = counter("lane_finished_total", "A lane's messages that reached a final state.", "lane", "state")
	lanePaused   = gauge("lane_paused", "1 while the lane is paused.", "lane")

	submits           = counter("submits_total", "Parts offered to a carrier.", "provider", "outcome")
	providerFinished  = counter("provider_finished_total", "Messages that reached a final state, by their last provider.", "provider", "state")
	toCarrier         = histogram("to_carrier_seconds", "From admission, or the scheduled time, until a carrier had taken every part.", "provider")
	toReceipt         = histogram("to_receipt_seconds", "From then until the final receipt.", "provider")
	receipts          = counter("receipts_total", "Receipts from a carrier.", "provider")
	unmatchedReceipts = counter("unmatched_receipts_total", "Receipts that matched no message.", "provider")
	providerInbound   = counter("provider_inbound_total", "Parts of handsets' messages from a carrier.", "provider")
	unclaimedInbound  = counter("unclaimed_inbound_total", "Handsets' messages that no account takes.", "provider")
	binds             = gauge("binds", "This node's links to a carrier.", "provider", "state")
	providerPaused    = gauge("provider_paused", "1 while an operator has paused the provider.", "provider")
	providerHeld      = gauge("provider_held", "1 while the provider is held after too many faults.", "provider")
	providerBacklog   = gauge("provider_backlog", "Messages that it has or is the first choice for. Every node reports the same.", "provider")
	trust             = gauge("provider_trust", "Its lowest trust in any country, from 0 to 1.", "provider")

	liveActors    = gauge("actors", "Actors in the tree.", "kind")
	actorMailbox  = gauge("actor_mailbox", "Mail that waits for actors.", "kind")
	actorHolding  = gauge("actor_holding", "Messages or notices in actors' memory.", "kind")
	actorRestarts = counter("actor_restarts_total", "Failures of actors.", "kind")
)
