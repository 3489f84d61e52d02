package rabbitmq

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// backlogWithin keeps a stalled store from failing a scrape.
const backlogWithin = time.Second

// Describe sends nothing, which makes the Relay an unchecked prometheus.Collector.
func (*Relay) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (r *Relay) Collect(out chan<- prometheus.Metric) {
	put := func(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("baton_relay_"+name, help, nil, labels), kind, float64(value))
	}
	up := int64(0)
	if r.connected.Load() {
		up = 1
	}
	put(prometheus.GaugeValue, "connected", "1 while this node is connected to RabbitMQ.", up, nil)
	put(prometheus.CounterValue, "gaps_total", "Times that the relay's place in a stream was no longer kept.", r.gaps.Load(), nil)
	for outcome, n := range map[string]int64{"confirmed": r.published.Load(), "refused": r.refused.Load(), "skipped": r.skipped.Load()} {
		put(prometheus.CounterValue, "publishes_total", "Events offered to RabbitMQ.", n, prometheus.Labels{"outcome": outcome})
	}
	if waiting, err := r.backlog(); err == nil { // baton_ready says that the store fails
		put(prometheus.GaugeValue, "backlog", "Events behind the relay's saved cursors. Every node reports the same.", waiting, nil)
	}
}

// backlog leaves out the streams that the relay has never followed.
func (r *Relay) backlog() (waiting int64, _ error) {
	ctx, cancel := context.WithTimeout(context.Background(), backlogWithin)
	defer cancel()
	saved, err := r.gateway.Bookmarks(ctx, shelf)
	if err != nil {
		return 0, err
	}
	accounts := r.accounts(saved)
	ends, err := r.gateway.StreamEnds(ctx, accounts)
	for i, end := range ends {
		if place := saved[string(accounts[i])]; place != 0 && place < end {
			waiting += int64(end - place)
		}
	}
	return waiting, err
}
