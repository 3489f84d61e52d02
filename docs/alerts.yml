# Alert rules for Prometheus. docs/metrics.md describes the metrics. The scrape job is taken to be named baton.
groups:
  - name: baton
    rules:
      - alert: BatonDown
        expr: up{job="baton"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: BatonNotReady
        expr: baton_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready. Its /readyz says why."

      - alert: BatonProviderDown
        expr: sum by (job, provider) (baton_binds{state="up"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node has a link to {{ $labels.provider }}. GET /admin/providers has each bind's last error."

      - alert: BatonBindDown
        expr: baton_binds{state="down"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} binds to {{ $labels.provider }} down."

      - alert: BatonProviderHeld
        expr: baton_provider_held == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.provider }} fails every submit, and is held."

      - alert: BatonProviderLeftPaused
        expr: max by (job, provider) (baton_provider_paused) == 1 and max by (job, provider) (baton_provider_backlog) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} is paused, and messages wait for it."

      - alert: BatonSubmitsFailing
        expr: |
          sum by (job, provider) (rate(baton_submits_total{outcome!~"accepted|throttled"}[5m]))
            / sum by (job, provider) (rate(baton_submits_total[5m])) > 0.1
          and sum by (job, provider) (increase(baton_submits_total[5m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} refuses or leaves unanswered {{ $value | humanizePercentage }} of submits."

      - alert: BatonDeliveryRateLow
        expr: |
          sum by (job, provider) (rate(baton_provider_finished_total{state=~"failed|rejected|expired|unknown"}[15m]))
            / sum by (job, provider) (rate(baton_provider_finished_total[15m])) > 0.2
          and sum by (job, provider) (increase(baton_provider_finished_total[15m])) >= 50
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the messages through {{ $labels.provider }} are not delivered."

      - alert: BatonReceiptsStopped
        expr: |
          sum by (job, provider) (increase(baton_submits_total{outcome="accepted"}[15m])) >= 50
          and sum by (job, provider) (increase(baton_receipts_total[15m])) == 0
          and sum by (job, provider) (increase(baton_provider_finished_total{state="sent"}[15m]) or 0 * baton_receipts_total) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} takes messages, and sends no receipts."

      - alert: BatonSlowToCarrier
        expr: histogram_quantile(0.5, sum by (job, provider, le) (rate(baton_to_carrier_seconds_bucket[5m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The typical message waits {{ $value | humanizeDuration }} for {{ $labels.provider }}."

      - alert: BatonBacklogStuck
        expr: sum by (job) (baton_queue_depth{kind=~"pending|routed"}) > 0 and sum by (job) (rate(baton_submits_total{outcome="accepted"}[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} messages wait, and no carrier takes any."

      - alert: BatonTurningClientsAway
        expr: sum by (job, instance, code) (rate(baton_refused_total{code=~"queue_full|unavailable"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses messages with {{ $labels.code }}."

      - alert: BatonCreditExhausted
        expr: sum by (job, account) (rate(baton_refused_total{code="no_credit"}[5m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.account }} is refused for lack of credit."

      - alert: BatonCallbacksFailing
        expr: |
          sum by (job, account, via) (rate(baton_callbacks_total{outcome="failed"}[15m]))
            / sum by (job, account, via) (rate(baton_callbacks_total[15m])) > 0.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Most {{ $labels.via }} callbacks to {{ $labels.account }} fail."

      - alert: BatonCallbacksExpired
        expr: sum by (job, account) (increase(baton_callbacks_expired_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Callbacks to {{ $labels.account }} were given up. Their final events are still in its stream."

      - alert: BatonReceiptsUnmatched
        expr: |
          sum by (job, provider) (rate(baton_unmatched_receipts_total[15m])) / sum by (job, provider) (rate(baton_receipts_total[15m])) > 0.05
          and sum by (job, provider) (increase(baton_receipts_total[15m])) >= 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the receipts from {{ $labels.provider }} match no message."

      - alert: BatonCommitsSlow
        expr: histogram_quantile(0.99, rate(baton_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} takes {{ $value | humanizeDuration }} for its slowest commits."

      - alert: BatonActorsRestarting
        expr: increase(baton_actor_restarts_total[10m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "Actors of the kind {{ $labels.kind }} keep failing on {{ $labels.instance }}. GET /admin/actors says why."

      - alert: BatonRelayBehind
        expr: min_over_time(baton_relay_backlog[15m]) > 1000 or max_over_time(baton_relay_connected[5m]) == 0 or rate(baton_relay_publishes_total{outcome="refused"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events wait for RabbitMQ. The actor /rabbitmq in GET /admin/actors says why."

      - alert: BatonRelayGap
        expr: increase(baton_relay_gaps_total[1h]) > 0 or (baton_relay_gaps_total > 0 and time() - process_start_time_seconds < 3600)
        labels: {severity: critical}
        annotations:
          summary: "Events were removed before RabbitMQ had taken them, or the store was restored."
