# For `promtool test rules`. In each case one alert fires, for the region `bad`, and not before its time.
# The other regions come close to it.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: one replica down is no outage
    interval: 1m
    input_series:
      - series: up{region="bad", job="flagfall", component="ride", instance="a"}
        values: 0x3
      - series: up{region="bad", job="flagfall", component="ride", instance="b"}
        values: 0x3
      - series: up{region="good", job="flagfall", component="ride", instance="a"}
        values: 0x3
      - series: up{region="good", job="flagfall", component="ride", instance="b"}
        values: 1x3
    promql_expr_test:
      - eval_time: 1m
        expr: &firing count by (alertname, region) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallServiceDown", region="bad"}'}

  - name: a replica that stays down
    interval: 1m
    input_series:
      - series: up{region="bad", job="flagfall", component="ride", instance="a"}
        values: 0x16
      - series: up{region="bad", job="flagfall", component="ride", instance="b"}
        values: 1x16
      - series: up{region="good", job="flagfall", component="ride", instance="a"}
        values: 0x10 1x6
      - series: up{region="good", job="flagfall", component="ride", instance="b"}
        values: 1x16
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallReplicaDown", region="bad"}'}

  - name: pods that go without being replaced
    interval: 1m
    input_series:
      - series: up{region="bad", job="flagfall", component="ride", instance="a"}
        values: 1 1 stale
      - series: up{region="good", job="flagfall", component="ride", instance="a"}
        values: 1 1 stale
      - series: up{region="good", job="flagfall", component="ride", instance="b"}
        values: _ _ _ 1x6
    promql_expr_test:
      - {eval_time: 6m, expr: *firing, exp_samples: []}
      - eval_time: 9m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallServiceMissing", region="bad"}'}

  - name: dispatch cannot do without Redis
    interval: 1m
    input_series:
      - series: flagfall_dependency_up{region="bad", dependency="Redis"}
        values: 0x3
      - series: flagfall_dependency_up{region="good", dependency="Redis"}
        values: 1 1 0 1
      - series: flagfall_dependency_up{region="good", dependency="OSRM"}
        values: 0x3
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallDependencyAway", region="bad"}'}

  - name: it can do without OSRM
    interval: 1m
    input_series:
      - series: flagfall_dependency_up{region="bad", dependency="OSRM"}
        values: 0x11
      - series: flagfall_dependency_up{region="good", dependency="OSRM"}
        values: 1x11
      - series: flagfall_dependency_up{region="good"}
        values: 0x11
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallDegraded", region="bad"}'}

  - name: callers' mistakes and drained streams are not failures
    interval: 1m
    input_series:
      - series: flagfall_rpc_calls_total{region="bad", component="ride", method="RequestRide", status="OK"}
        values: 0+90x12
      - series: flagfall_rpc_calls_total{region="bad", component="ride", method="RequestRide", status="UNAVAILABLE"}
        values: 0+10x12
      - series: flagfall_rpc_calls_total{region="bad", component="ride", method="Check", status="OK"}
        values: 0+1000x12
      - series: flagfall_rpc_calls_total{region="good", component="ride", method="RequestRide", status="OK"}
        values: 0+90x12
      - series: flagfall_rpc_calls_total{region="good", component="ride", method="RequestRide", status="INTERNAL"}
        values: 0+1x12
      - series: flagfall_rpc_calls_total{region="good", component="ride", method="RequestRide", status="INVALID_ARGUMENT"}
        values: 0+50x12
      - series: flagfall_rpc_calls_total{region="good", component="ride", method="WatchRide", status="UNAVAILABLE"}
        values: 0+50x12
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallCallsFailing", region="bad"}'}

  - name: shedding that lasts
    interval: 1m
    input_series:
      - series: flagfall_calls_shed_total{region="bad", lane="trips"}
        values: 0+5x7
      - series: flagfall_calls_shed_total{region="good", lane="trips"}
        values: 0 500x6
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallOverloaded", region="bad"}'}

  - name: a certificate with a week left
    interval: 1m
    input_series:
      - series: flagfall_tls_certificate_expiry_seconds{region="bad", setting="tls-cert-file"}
        values: 604800x1
      - series: flagfall_tls_certificate_expiry_seconds{region="good", setting="tls-cert-file"}
        values: 2592000x1
      - series: flagfall_tls_certificate_expiry_seconds{region="good"}
        values: 0x1
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallCertificateExpiring", region="bad"}'}

  - name: the first ride that an outage ends
    interval: 1m
    input_series:
      - series: up{region="bad"}
        values: 1x8
      - series: up{region="good"}
        values: 1x8
      - series: up{region="new"}
        values: _x7 1x1
      - series: flagfall_rides_ended_total{region="new", reason="DISPATCH_UNAVAILABLE"}
        values: _x7 3x1
      - series: flagfall_rides_ended_total{region="bad", reason="DISPATCH_UNAVAILABLE"}
        values: _x7 1x1
      - series: flagfall_rides_ended_total{region="good", reason="DISPATCH_UNAVAILABLE"}
        values: 3x8
      - series: flagfall_rides_ended_total{region="good", reason="DROPPED_OFF"}
        values: _x7 1x1
    promql_expr_test:
      - {eval_time: 6m, expr: *firing, exp_samples: []}
      - eval_time: 8m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallRidesNotDispatched", region="bad"}'}

  - name: a later one
    interval: 1m
    input_series:
      - series: flagfall_rides_ended_total{region="bad", reason="DISPATCH_UNAVAILABLE"}
        values: 3x6 4x1
    promql_expr_test:
      - {eval_time: 6m, expr: *firing, exp_samples: []}
      - eval_time: 8m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallRidesNotDispatched", region="bad"}'}

  - name: too few cars, where there are enough requests to tell
    interval: 1m
    input_series:
      - series: flagfall_ride_events_total{region="bad", kind="requested"}
        values: 0+10x20
      - series: flagfall_rides_ended_total{region="bad", reason="NO_CAR_IN_REACH"}
        values: 0+2x20
      - series: flagfall_rides_ended_total{region="bad", reason="NOT_ACCEPTED"}
        values: 0+2x20
      - series: flagfall_ride_events_total{region="good", kind="requested"}
        values: 0+10x20
      - series: flagfall_rides_ended_total{region="good", reason="NO_CAR_IN_REACH"}
        values: 0+2x20
      - series: flagfall_ride_events_total{region="quiet", kind="requested"}
        values: 0+1x20
      - series: flagfall_rides_ended_total{region="quiet", reason="NO_CAR_IN_REACH"}
        values: 0+1x20
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallRidesUnmatched", region="bad"}'}

  - name: slow rounds
    interval: 1m
    input_series:
      - series: flagfall_matching_round_seconds_bucket{region="bad", le="2"}
        values: 0+50x12
      - series: flagfall_matching_round_seconds_bucket{region="bad", le="5"}
        values: 0+100x12
      - series: flagfall_matching_round_seconds_bucket{region="bad", le="+Inf"}
        values: 0+100x12
      - series: flagfall_matching_round_seconds_bucket{region="good", le="2"}
        values: 0+99x12
      - series: flagfall_matching_round_seconds_bucket{region="good", le="5"}
        values: 0+100x12
      - series: flagfall_matching_round_seconds_bucket{region="good", le="+Inf"}
        values: 0+100x12
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallRoundsSlow", region="bad"}'}

  - name: travel times that are not mended
    interval: 1m
    input_series:
      - series: flagfall_travel_times_file_failing{region="bad"}
        values: 1x31
      - series: flagfall_travel_times_file_failing{region="good"}
        values: 1x20 0x10
    promql_expr_test:
      - {eval_time: 29m, expr: *firing, exp_samples: []}
      - eval_time: 31m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallTravelTimesFailing", region="bad"}'}

  - name: lag is added over matchers
    interval: 1m
    input_series:
      - series: flagfall_kafka_consumer_lag{region="bad", group="flagfall-matching", instance="a"}
        values: 600x3
      - series: flagfall_kafka_consumer_lag{region="bad", group="flagfall-matching", instance="b"}
        values: 600x3
      - series: flagfall_kafka_consumer_lag{region="good", group="flagfall-matching", instance="a"}
        values: 600x3
      - series: flagfall_kafka_consumer_lag{region="good", group="flagfall-trail-writer", instance="a"}
        values: 2000x3
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallRequestsLagging", region="bad"}'}

  - name: trail writers that do not catch up
    interval: 1m
    input_series:
      - series: flagfall_kafka_consumer_lag{region="bad", group="flagfall-trail-writer", instance="a"}
        values: 9000x16
      - series: flagfall_kafka_consumer_lag{region="good", group="flagfall-trail-writer", instance="a"}
        values: 9000-500x16
    promql_expr_test:
      - {eval_time: 14m, expr: *firing, exp_samples: []}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallTrailsLagging", region="bad"}'}

  - name: only the relaying replica knows the outbox's age
    interval: 1m
    input_series:
      - series: flagfall_outbox_age_seconds{region="bad", instance="a"}
        values: 0+60x3
      - series: flagfall_outbox_age_seconds{region="bad", instance="b"}
        values: 0x3
      - series: flagfall_outbox_age_seconds{region="good", instance="a"}
        values: 1x3
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallOutboxStuck", region="bad"}'}

  - name: the payment outbox
    interval: 1m
    input_series:
      - series: flagfall_payment_outbox_age_seconds{region="bad"}
        values: 0+60x12
      - series: flagfall_payment_outbox_age_seconds{region="good"}
        values: 20x12
    promql_expr_test:
      - {eval_time: 9m, expr: *firing, exp_samples: []}
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallPaymentOutboxStuck", region="bad"}'}

  - name: idle drivers' pings leave no gap in a trail
    interval: 1m
    input_series:
      - series: flagfall_pings_dropped_total{region="bad", cause="ride_buffer_full"}
        values: 0+9x5
      - series: flagfall_pings_dropped_total{region="good", cause="idle_buffer_full"}
        values: 0+9x5
    promql_expr_test:
      - {eval_time: 2m, expr: *firing, exp_samples: []}
      - eval_time: 5m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallPingsDropped", region="bad"}'}

  - name: upkeep that fails more than once
    interval: 1m
    input_series:
      - series: flagfall_trail_upkeep_failures_total{region="bad", task="merge"}
        values: 0+1x62
      - series: flagfall_trail_upkeep_failures_total{region="good", task="merge"}
        values: 0 1x61
    promql_expr_test:
      - {eval_time: 50m, expr: *firing, exp_samples: []}
      - eval_time: 62m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallTrailUpkeepFailing", region="bad"}'}

  - name: a flagged payment, and not a restart
    interval: 1m
    input_series:
      - series: flagfall_payments_flagged_total{region="bad"}
        values: 0 0 1 1
      - series: flagfall_payments_flagged_total{region="good"}
        values: 2 2 0 0
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallPaymentNeedsOperator", region="bad"}'}

  - name: a declined card is a clear answer
    interval: 1m
    input_series:
      - series: flagfall_stripe_tries_total{region="bad", state="OPEN"}
        values: 0+6x32
      - series: flagfall_stripe_tries_total{region="bad", state="DONE"}
        values: 0+4x32
      - series: flagfall_stripe_tries_total{region="good", state="OPEN"}
        values: 0+1x32
      - series: flagfall_stripe_tries_total{region="good", state="FAILED"}
        values: 0+9x32
    promql_expr_test:
      - {eval_time: 29m, expr: *firing, exp_samples: []}
      - eval_time: 32m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallStripeFailing", region="bad"}'}

  - name: one endpoint of two fails
    interval: 1m
    input_series:
      - series: flagfall_webhook_attempts_total{region="bad", endpoint="billing", outcome="failed"}
        values: 0+1x32
      - series: flagfall_webhook_attempts_total{region="bad", endpoint="crm", outcome="sent"}
        values: 0+50x32
      - series: flagfall_webhook_attempts_total{region="good", endpoint="crm", outcome="failed"}
        values: 0+1x32
      - series: flagfall_webhook_attempts_total{region="good", endpoint="crm", outcome="sent"}
        values: 0+50x32
    promql_expr_test:
      - {eval_time: 29m, expr: *firing, exp_samples: []}
      - eval_time: 32m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallWebhooksFailing", region="bad"}'}

  - name: a dead letter
    interval: 1m
    input_series:
      - series: flagfall_dead_letters_total{region="bad"}
        values: 0 0 1 1
      - series: flagfall_dead_letters_total{region="good"}
        values: 4x3
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 3m
        expr: *firing
        exp_samples:
          - {value: 1, labels: '{alertname="FlagfallWebhooksLost", region="bad"}'}
