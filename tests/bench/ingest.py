"""What a ping costs: the gateway, a textbook server and a server that only receives, under the same load.

Each stream has its own TLS connection and sends a ping every 4 s. Costs are CPU time, idle work included.

Every ping is counted back from Kafka. The textbook server has gRPC's and librdkafka's defaults, and the
floor has the gateway's tuning. A cost is measured over 8 s, and memory with used buffers.
"""

import time

from harness.figures import Target, arguments, percentile, progress, report
from ingest_rig.ledger import count_logged
from ingest_rig.rig import PARTITIONS, most_streams, running_rig

SEARCHABLE_MS = 250
CROWD_TARGETS = [
    Target("kb_per_stream", at_most=50),
    Target("lost", at_least=0, at_most=0),
    Target("refused", at_most=0),
    Target("dropped", at_most=0),
    Target("searchable_p99_ms", at_most=SEARCHABLE_MS),
]
TARGETS = [
    Target("vs_textbook", at_least=3),
    Target("vs_floor", at_most=1.5),
    Target("plain_kb_per_stream", at_most=40),
    *CROWD_TARGETS,
]
LARGEST_CROWD = 100_000
# Slower than the gateway shakes hands. What a storm leaves in memory is a figure of its own.
CONNECTS_PER_SECOND = 500
# As multiples of the usual rate. At the last, a phone pings ten times a second.
RATE_STEPS = (4, 8, 12, 16, 20, 24, 32, 40)
STEP_S = 2.5
IDLE_S = 3
WATCH_S = 6
# Enough to go through each of a connection's read buffers several times, so that all of them are resident.
PINGS_TO_USE_BUFFERS = 25
FILLING_RATE = 15_000


def with_redis(cost):
    return cost["server"] + cost["redis"]


def storm(trial):
    """Seconds until every phone has its state again, and the gateway's CPU for each, in microseconds."""
    trial.phones.fall_silent()  # A ping that is under way when its connection is cut would be lost.
    before_s = trial.cpu_s()["server"]
    seconds = trial.phones.reconnect()
    return seconds, 1e6 * (trial.cpu_s()["server"] - before_s) / trial.phones.count


def highest_rate(trial):
    """The last step at which every ping is sent, kept and searchable in time, and the gateway's cores."""
    held = 0, None
    for rate in (round(step * trial.phones.usual_rate) for step in RATE_STEPS):
        sent, used_s, start = (
            trial.phones.ask(f"rate {rate}")["sent"],
            trial.cpu_s()["server"],
            time.monotonic(),
        )
        lags_ms = trial.phones.lags_ms(STEP_S)
        elapsed_s = time.monotonic() - start
        kept_up = trial.phones.ask()["sent"] - sent >= 0.97 * rate * elapsed_s
        fates = trial.fates()
        if not kept_up or fates["refused"] or fates["dropped"] or percentile(lags_ms, 0.99) > SEARCHABLE_MS:
            break
        held = rate, (trial.cpu_s()["server"] - used_s) / elapsed_s
    return held


def steady_kb(trial, empty_kb):
    """For each stream, once it is at the size that minutes at the usual rate would bring it to."""
    phones = trial.phones
    phones.ask(f"rate {max(min(FILLING_RATE, RATE_STEPS[-1] * phones.usual_rate), phones.usual_rate)}")
    while phones.ask()["sent"] < PINGS_TO_USE_BUFFERS * phones.count:
        time.sleep(0.2)
    phones.ask(f"rate {phones.usual_rate}")
    return (trial.resident_kb() - empty_kb) / phones.count


def hold(trial, seconds):
    """A ping's cost to each process, and the figures of a gateway whose phones only ping."""
    empty_kb = trial.resident_kb()
    cost = trial.us_per_ping(seconds, CONNECTS_PER_SECOND)
    lags_ms = trial.phones.lags_ms(WATCH_S)
    return cost, {
        "kb_per_stream": steady_kb(trial, empty_kb),
        "gateway_mb": trial.resident_kb() / 1000,
        "gateway_cores": cost["server"] * trial.phones.usual_rate / 1e6,
        "searchable_p50_ms": percentile(lags_ms, 0.5),
        "searchable_p99_ms": percentile(lags_ms, 0.99),
        "gateway_us": cost["server"],
        "gateway_redis_us": cost["redis"],
        "gateway_kafka_us": cost["kafka"],
        "phones_us": cost["phones"],
    }


def measure_crowd(rig, options):
    with rig.trial("gateway", options.streams) as trial:
        _, figures = hold(trial, options.seconds)
    return figures, None, [trial]


def measure_round(rig, options):
    """Its figures, and the trials whose pings must be in Kafka."""
    streams, seconds = options.streams, options.seconds
    with rig.trial("textbook", streams) as baseline:
        empty_kb = baseline.resident_kb()
        textbook = baseline.us_per_ping(seconds, CONNECTS_PER_SECOND)
        textbook_kb = (baseline.resident_kb() - empty_kb) / streams
    with rig.trial("floor", streams) as trial:
        floor = trial.us_per_ping(seconds, CONNECTS_PER_SECOND)

    with rig.trial("gateway", streams) as secure:
        idle_us_per_s = 1e6 * with_redis(secure.cores(IDLE_S)[0])
        empty_kb = secure.resident_kb()
        ours, held = hold(secure, seconds)
        rate, cores = highest_rate(secure)
        storm_s, reconnect_us = storm(secure)
        storm_kb = (secure.resident_kb() - empty_kb) / streams

    with rig.trial("gateway", streams, tls=False) as plain:
        empty_kb = plain.resident_kb()
        plain_us = plain.us_per_ping(seconds)["server"]
        plain_kb = steady_kb(plain, empty_kb)

    with rig.trial("gateway", streams // 10) as small:
        tenth = small.us_per_ping(seconds)

    def beyond_idle(cost, trial):
        return with_redis(cost) - idle_us_per_s / trial.phones.usual_rate

    figures = {
        "vs_textbook": with_redis(textbook) / with_redis(ours),
        "vs_floor": ours["server"] / floor["server"],
        **held,
        "textbook_us": textbook["server"],
        "textbook_redis_us": textbook["redis"],
        "textbook_kafka_us": textbook["kafka"],
        "textbook_kb_per_new_stream": textbook_kb,
        "floor_us": floor["server"],
        "plain_us": plain_us,
        "tls_vs_plain": ours["server"] / plain_us,
        "plain_kb_per_stream": plain_kb,
        "highest_rate": rate,
        "cores_at_highest_rate": cores,
        "storm_s": storm_s,
        "reconnect_us": reconnect_us,
        "kb_per_stream_after_storm": storm_kb,
        "idle_us_per_s": idle_us_per_s,
        "tenth_us": with_redis(tenth),
        "cost_at_ten_times": with_redis(ours) / with_redis(tenth),
        "cost_at_ten_times_beyond_idle": beyond_idle(ours, secure) / beyond_idle(tenth, small),
    }
    return figures, baseline, [secure, plain, small]


def account(baseline, trials, logged):
    return {
        "pings": sum(trial.counts["sent"] for trial in trials),
        "refused": sum(trial.counts["refused"] for trial in trials),
        "dropped": sum(trial.dropped for trial in trials),
        "lost": sum(abs(trial.unaccounted(logged)) for trial in trials),
        "broken_streams": sum(trial.counts["broken"] for trial in trials),
    } | ({"textbook_lost": baseline.unaccounted(logged)} if baseline else {})


def main():
    parser = arguments(__doc__)
    parser.add_argument("--streams", type=int, default=10_000, help="how many (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=8, help="to measure a cost (default: %(default)s)")
    parser.add_argument(
        "--gather-ms",
        type=int,
        default=20,
        help="for the gateway and the floor (default: %(default)s, as shipped)",
    )
    parser.add_argument(
        "--crowd",
        action="store_true",
        help=f"measure only the gateway, with as many streams as this machine allows, up to {LARGEST_CROWD}",
    )
    options = parser.parse_args()
    measure, targets, facts = measure_round, TARGETS, {}
    if options.crowd:
        options.streams, bound = min(most_streams(), (LARGEST_CROWD, "nothing"))
        measure, targets, facts = measure_crowd, CROWD_TARGETS, {"bound_by": bound}

    progress(f"Starting a stack, and registering {options.streams} drivers")
    with running_rig(options.streams, options.gather_ms) as rig:
        rounds = []
        for number in range(1, options.runs + 1):
            progress(f"Round {number} of {options.runs}")
            rounds.append(measure(rig, options))
        progress("Reading the pings back from Kafka")
        logged = count_logged(rig.stack, PARTITIONS)
    runs = [figures | account(baseline, trials, logged) for figures, baseline, trials in rounds]
    faults = ("refused", "dropped", "lost", "broken_streams", "textbook_lost")
    report(runs, targets, faults=faults, streams=options.streams, gather_ms=options.gather_ms, **facts)


if __name__ == "__main__":
    main()
