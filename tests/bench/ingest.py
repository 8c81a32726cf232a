"""What a ping costs: the gateway, a textbook server and a server that only receives, under the same load.

Each stream has its own connection and sends a ping every 4 s. Costs are CPU time, idle work included.
"""

import time

from harness.figures import Target, arguments, percentile, progress, report
from ingest_rig.ledger import count_logged
from ingest_rig.rig import PARTITIONS, running_rig

SEARCHABLE_MS = 250
TARGETS = [
    Target("vs_textbook", at_least=3),
    Target("vs_floor", at_most=1.5),
    Target("kb_per_stream", at_most=40),
    Target("lost", at_least=0, at_most=0),
    Target("refused", at_most=0),
    Target("dropped", at_most=0),
    Target("searchable_p99_ms", at_most=SEARCHABLE_MS),
]
# As multiples of the usual rate. At the last, a phone pings ten times a second.
RATE_STEPS = (4, 8, 12, 16, 20, 24, 32, 40)
STEP_S = 2.5
IDLE_S = 3
WATCH_S = 6
# gRPC reads each connection into 8 KB, which are resident only once about this many pings have filled them.
PINGS_TO_FILL_BUFFER = 130
LONGEST_FILLING_S = 60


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


def fill_buffers(trial, rate):
    """Brings streams to the size that minutes at the usual rate would. False if that would take too long."""
    rate = max(rate, trial.phones.usual_rate)
    missing = PINGS_TO_FILL_BUFFER * trial.phones.count - trial.phones.ask(f"rate {rate}")["sent"]
    if missing / rate > LONGEST_FILLING_S:
        return False
    time.sleep(max(missing / rate, STEP_S))
    return True


def measure_round(rig, options):
    """Its figures, and the trials whose pings must be in Kafka."""
    streams, seconds = options.streams, options.seconds
    with rig.trial("textbook", streams) as baseline:
        textbook = baseline.us_per_ping(seconds)
    with rig.trial("floor", streams) as trial:
        floor = trial.us_per_ping(seconds)

    with rig.trial("gateway", streams) as plain:
        idle_us_per_s = 1e6 * with_redis(plain.cores(IDLE_S)[0])
        empty_kb = plain.resident_kb()
        ours = plain.us_per_ping(seconds)
        new_kb = plain.resident_kb()
        lags_ms = plain.phones.lags_ms(WATCH_S)
        rate, cores = highest_rate(plain)
        full_kb = plain.resident_kb() if fill_buffers(plain, rate) else None
        storm_s, reconnect_us = storm(plain)

    with rig.trial("gateway", streams, tls=True) as secure:
        tls_empty_kb = secure.resident_kb()
        tls = secure.us_per_ping(seconds)
        tls_new_kb = secure.resident_kb()
        tls_storm_s, tls_reconnect_us = storm(secure)

    with rig.trial("gateway", streams // 10) as small:
        tenth = small.us_per_ping(seconds)

    def beyond_idle(cost, trial):
        return with_redis(cost) - idle_us_per_s / trial.phones.usual_rate

    figures = {
        "vs_textbook": with_redis(textbook) / with_redis(ours),
        "vs_floor": ours["server"] / floor["server"],
        "kb_per_stream": full_kb and (full_kb - empty_kb) / streams,
        "kb_per_new_stream": (new_kb - empty_kb) / streams,
        "searchable_p50_ms": percentile(lags_ms, 0.5),
        "searchable_p99_ms": percentile(lags_ms, 0.99),
        "gateway_us": ours["server"],
        "gateway_redis_us": ours["redis"],
        "gateway_kafka_us": ours["kafka"],
        "textbook_us": textbook["server"],
        "textbook_redis_us": textbook["redis"],
        "textbook_kafka_us": textbook["kafka"],
        "floor_us": floor["server"],
        "phones_us": ours["phones"],
        "tls_us": tls["server"],
        "tls_vs_plain": tls["server"] / ours["server"],
        "tls_kb_per_new_stream": (tls_new_kb - tls_empty_kb) / streams,
        "highest_rate": rate,
        "cores_at_highest_rate": cores,
        "storm_s": storm_s,
        "reconnect_us": reconnect_us,
        "tls_storm_s": tls_storm_s,
        "tls_reconnect_us": tls_reconnect_us,
        "idle_us_per_s": idle_us_per_s,
        "tenth_us": with_redis(tenth),
        "cost_at_ten_times": with_redis(ours) / with_redis(tenth),
        "cost_at_ten_times_beyond_idle": beyond_idle(ours, plain) / beyond_idle(tenth, small),
    }
    return figures, baseline, [plain, secure, small]


def account(baseline, trials, logged):
    return {
        "pings": sum(trial.counts["sent"] for trial in trials),
        "refused": sum(trial.counts["refused"] for trial in trials),
        "dropped": sum(trial.dropped for trial in trials),
        "lost": sum(abs(trial.unaccounted(logged)) for trial in trials),
        "broken_streams": sum(trial.counts["broken"] for trial in trials),
        "textbook_lost": baseline.unaccounted(logged),
    }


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
    options = parser.parse_args()

    progress(f"Starting a stack, and registering {options.streams} drivers")
    with running_rig(options.streams, options.gather_ms) as rig:
        rounds = []
        for number in range(1, options.runs + 1):
            progress(f"Round {number} of {options.runs}")
            rounds.append(measure_round(rig, options))
        progress("Reading the pings back from Kafka")
        logged = count_logged(rig.stack, PARTITIONS)
    runs = [figures | account(baseline, trials, logged) for figures, baseline, trials in rounds]
    faults = ("refused", "dropped", "lost", "broken_streams", "textbook_lost")
    report(runs, TARGETS, faults=faults, streams=options.streams, gather_ms=options.gather_ms)


if __name__ == "__main__":
    main()
