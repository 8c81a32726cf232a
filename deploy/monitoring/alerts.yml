# docs/fleet/operations.md says what to do about each.
# A `page` means that riders are going without cars, or soon
# will, or that data is being lost. A `ticket` can wait for the morning.
groups:
  - name: flagfall-processes
    rules:
      - alert: FlagfallServiceDown
        expr: max by (region, component) (up{job="flagfall"}) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No replica of {{ $labels.component }} answers.

      # A service with no pod has no `up` to be 0.
      - alert: FlagfallServiceMissing
        expr: |
          max by (region, component) (max_over_time(up{job="flagfall"}[1d])) == 1
            unless on (region, component) up{job="flagfall"}
        for: 5m
        labels: {severity: page}
        annotations:
          summary: There are no replicas of {{ $labels.component }}.

      - alert: FlagfallReplicaDown
        expr: up{job="flagfall"} == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The replica {{ $labels.instance }} of {{ $labels.component }} does not answer.

      - alert: FlagfallDependencyAway
        expr: |
          min by (region, dependency)
            (flagfall_dependency_up{dependency=~"PostgreSQL|Redis|Kafka|ride service"}) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A replica cannot reach {{ $labels.dependency }}.

      - alert: FlagfallDegraded
        expr: |
          min by (region, dependency)
            (flagfall_dependency_up{dependency!~"PostgreSQL|Redis|Kafka|ride service|"}) == 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: A replica is doing without {{ $labels.dependency }}.

      # UNAVAILABLE is also how a stream ends when its replica drains, or its phone stalls.
      - alert: FlagfallCallsFailing
        expr: |
          sum by (region, component) (rate(
            flagfall_rpc_calls_total{method!~"Connect|Watch.*|Check", status=~"INTERNAL|UNAVAILABLE"}[5m]))
          / sum by (region, component) (rate(
            flagfall_rpc_calls_total{method!~"Connect|Watch.*|Check"}[5m])) > 0.05
        for: 10m
        labels: {severity: page}
        annotations:
          summary: '{{ $value | humanizePercentage }} of calls to {{ $labels.component }} fail.'

      - alert: FlagfallOverloaded
        expr: sum by (region) (rate(flagfall_calls_shed_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The ride service is refusing quotes and bookings.

      - alert: FlagfallCertificateExpiring
        expr: |
          min by (region, component, setting)
            (flagfall_tls_certificate_expiry_seconds{setting!=""}) - time() < 14 * 86400
        labels: {severity: ticket}
        annotations:
          summary: The {{ $labels.setting }} of {{ $labels.component }} ends in {{ $value | humanizeDuration }}.

  - name: flagfall-dispatch
    rules:
      # A labelled counter first appears at 1, and increase() misses that step. So a series that is new
      # counts too, unless it is the scraping that is new.
      - alert: FlagfallRidesNotDispatched
        expr: |
          sum by (region) (
            increase(flagfall_rides_ended_total{reason="DISPATCH_UNAVAILABLE"}[5m]) > 0
            or (
              flagfall_rides_ended_total{reason="DISPATCH_UNAVAILABLE"}
                unless flagfall_rides_ended_total offset 5m
                and on (region, instance) up offset 5m == 1
            )
          )
        labels: {severity: page}
        annotations:
          summary: Rides are ending with no offer, because of an outage.

      - alert: FlagfallRidesUnmatched
        expr: |
          sum by (region) (increase(flagfall_rides_ended_total{reason=~"NO_CAR_IN_REACH|NOT_ACCEPTED"}[15m]))
            / (sum by (region) (increase(flagfall_ride_events_total{kind="requested"}[15m])) >= 20) > 0.25
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: '{{ $value | humanizePercentage }} of requests find no driver.'

      - alert: FlagfallRoundsSlow
        expr: |
          histogram_quantile(0.9,
            sum by (region, instance, le) (rate(flagfall_matching_round_seconds_bucket[5m]))) > 2
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Rounds of dispatch on {{ $labels.instance }} take over 2 s.

      - alert: FlagfallTravelTimesFailing
        expr: max by (region) (flagfall_travel_times_file_failing) == 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: The travel times are missing, damaged or of another map than OSRM's.

      - alert: FlagfallRequestsLagging
        expr: sum by (region) (flagfall_kafka_consumer_lag{group="flagfall-matching"}) > 1000
        for: 2m
        labels: {severity: page}
        annotations:
          summary: '{{ $value }} requests wait in Kafka for a matcher to read them.'

      - alert: FlagfallOutboxStuck
        expr: max by (region) (flagfall_outbox_age_seconds) > 10
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Rides have waited {{ $value | humanizeDuration }} to reach Kafka, and so the matchers.

  - name: flagfall-positions
    rules:
      - alert: FlagfallPingsDropped
        expr: sum by (region) (rate(flagfall_pings_dropped_total{cause!="idle_buffer_full"}[2m])) > 0
        for: 3m
        labels: {severity: page}
        annotations:
          summary: Pings are not reaching Kafka, so trails will have gaps.

      - alert: FlagfallTrailsLagging
        expr: sum by (region) (flagfall_kafka_consumer_lag{group="flagfall-trail-writer"}) > 5000
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The trail writers are {{ $value }} records behind.

      - alert: FlagfallTrailUpkeepFailing
        expr: sum by (region, task) (increase(flagfall_trail_upkeep_failures_total[15m])) > 0
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: The trail writer's {{ $labels.task }} keeps failing.

  - name: flagfall-money-and-webhooks
    rules:
      - alert: FlagfallPaymentNeedsOperator
        expr: sum by (region) (increase(flagfall_payments_flagged_total[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: A payment has stopped, and waits for an operator.

      - alert: FlagfallPaymentOutboxStuck
        expr: max by (region) (flagfall_payment_outbox_age_seconds) > 300
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Payment events have waited {{ $value | humanizeDuration }} to reach Kafka.

      - alert: FlagfallStripeFailing
        expr: |
          sum by (region) (rate(flagfall_stripe_tries_total{state=~"OPEN|IN_DOUBT"}[30m]))
            / sum by (region) (rate(flagfall_stripe_tries_total[30m])) > 0.5
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Most calls to Stripe get no clear answer.

      - alert: FlagfallWebhooksFailing
        expr: |
          sum by (region, endpoint) (rate(flagfall_webhook_attempts_total{outcome=~"failed|gone"}[2h]))
            / sum by (region, endpoint) (rate(flagfall_webhook_attempts_total[2h])) > 0.5
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Most webhooks to {{ $labels.endpoint }} fail.

      - alert: FlagfallWebhooksLost
        expr: sum by (region) (increase(flagfall_dead_letters_total[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Webhooks have been given up on.
