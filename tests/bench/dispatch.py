"""The highest rate of rides held, with OSRM and without, and what a ride costs each process at that rate.

A ride is a quote, a request, an offer, its receipt and an accept, and then a cancel that frees the driver.
A whole trip has OSRM too, and in place of the cancel is driven to its end and paid in cash.
The fleet's pings count in the cost.

Requests come in waves of 10 or 12 s that wait for no answer, and commits are durable. A rate is held if
first offers come within 5 s at p99, and the wait grows by at most 0.03 s each second. A request that is
unserved, or estimated because OSRM fell behind, counts as waiting for ever.
"""

import math
import statistics
import time
from collections import Counter

from harness.figures import Target, arguments, percentile, progress, report
from harness.rides import FIRST_OFFER_LIMIT_S, city, durable_stack, manhattan, play_wave, road_places
from harness.traffic import Traffic

# A wave far past the limit takes a minute to drain.
FIRST_RATES = {"with_osrm": 400, "without": 550, "whole_trips": 300}
TARGET_RATE = 700
TARGETS = [
    Target("rate_with_osrm", at_least=TARGET_RATE),
    Target("rate_without", at_least=1000),
    Target("services_vs_postgres", at_most=1),
    Target("unpaid", at_most=0),
    Target("explain_redis_mb", at_most=1000),
    Target("unexplained", at_most=0),
]

MOST_GROWTH = 0.03  # Seconds of waiting gained each second, which is also the share of the load left undone.
CLOSE_ENOUGH = 1.06  # Between a rate that was held and one that was not.
WARM_UP_S = 5

EXPLAIN_TTL_S = 21_600
MOVING_LIMIT_S = 120
ROUNDS_IN_REDIS = """local keys, bytes = redis.call('KEYS', 'explain:*'), 0
for _, key in ipairs(keys) do bytes = bytes + redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 0) end
return {#keys, bytes}"""
UNPAID = """SELECT count(*) FROM rides WHERE accept_time IS NOT NULL
AND NOT EXISTS (SELECT FROM payments WHERE ride_id = rides.ride_id AND state = 'PAID')"""


def growth(wave, seconds):
    """How fast first offers were falling behind, once the wave was a quarter gone."""
    points = [(it.due_s, it.offered_s) for it in wave.fates if it.due_s > seconds / 4 and it.offered_s]
    return statistics.linear_regression(*zip(*points, strict=True)).slope if len(points) > 1 else math.inf


def is_served(fate, mode):
    """A fare that was estimated because OSRM fell behind is not the work that was asked for."""
    return fate.accepted_s is not None and not (mode != "without" and fate.estimated)


def why_unserved(fate):
    return fate.refusal or ("not accepted" if fate.accepted_s is None else "estimated")


def is_held(wave, seconds, mode):
    waits_s = [fate.offered_s if is_served(fate, mode) else math.inf for fate in wave.fates]
    p99_s, gain = percentile(waits_s, 0.99), growth(wave, seconds)
    held = p99_s <= FIRST_OFFER_LIMIT_S and gain <= MOST_GROWTH
    verdict = "held" if held else "NOT held"
    progress(f"{mode}, {wave.rate} a second: {verdict}, p99 {p99_s:.2f} s, gaining {gain:+.3f} s a second")
    if causes := Counter(why_unserved(fate) for fate in wave.fates if not is_served(fate, mode)):
        progress("  unserved: " + ", ".join(f"{count} {cause}" for cause, count in causes.most_common()))
    return held


def highest_held(play, rate, stride, tries):
    """Strides up or down to the other side of the limit, and then halves the gap. None if no wave held."""
    best, failed_rate = None, None
    for _ in range(tries):
        wave, held = play(round(rate))
        if held:
            best = wave
        else:
            failed_rate = rate
        if best and failed_rate:
            if failed_rate / best.rate <= CLOSE_ENOUGH:
                break
            rate = math.sqrt(best.rate * failed_rate)
        else:
            rate = rate * stride if held else rate / stride
            stride = min(stride**2, 1.5)
    return best


def figures_of(wave, mode, processes):
    """With no wave, the rate is 0 and the rest is unknown."""
    figures = dict.fromkeys(["p99_s", "unserved", "services_vs_postgres", *(f"{it}_us" for it in processes)])
    if wave:
        figures["p99_s"] = percentile(wave.first_offers_s, 0.99)
        figures["unserved"] = sum(not is_served(fate, mode) for fate in wave.fates)
        figures["services_vs_postgres"] = wave.services_us / wave.cpu_us["postgres"]
        figures |= {f"{name}_us": cost for name, cost in wave.cpu_us.items()}
    figures = {"rate": wave.rate if wave else 0} | figures
    return {f"{key.replace('-', '_')}_{mode}": value for key, value in figures.items()}


def rounds_in_redis(stack):
    """How many rides have some there, and their bytes."""
    return [int(number) for number in stack.redis("EVAL", ROUNDS_IN_REDIS, "0").split()]


def explanation_figures(stack, wave):
    """What the target rate would keep in each store, by a ride's bytes there and how long they stay."""
    ended_s = time.monotonic()
    rides, size = rounds_in_redis(stack)
    while rounds_in_redis(stack)[0] and time.monotonic() < ended_s + MOVING_LIMIT_S:
        time.sleep(2)
    stay_s = time.monotonic() - ended_s + FIRST_OFFER_LIMIT_S
    left_share = rounds_in_redis(stack)[0] / rides
    [[stored, table_size]] = stack.sql(
        "SELECT count(DISTINCT ride_id), pg_total_relation_size('dispatch_rounds') FROM dispatch_rounds"
    )
    operator, sample = stack.operator(), [fate.ride_id for fate in wave.fates if fate.offers][::50]
    return {
        "explain_redis_mb": size / rides * TARGET_RATE * (stay_s + left_share * EXPLAIN_TTL_S) / 1e6,
        "explain_table_gb": int(table_size) / int(stored) * TARGET_RATE * EXPLAIN_TTL_S / 1e9,
        "unexplained": sum(not operator.ExplainRide(ride_id=ride_id).rounds for ride_id in sample),
    }


def measure(stack, places, mode, options):
    """A dict for each run. Each after the first starts from the last one's answer."""
    habits = {"answer_s": 0.5, "trip_s": 0.5, "completes": mode == "whole_trips"}
    district = city("city", places, options.drivers, **habits)
    with Traffic(stack) as traffic:

        def play(rate):
            waves.append(play_wave(stack, traffic, district, rate, options.seconds))
            return waves[-1], is_held(waves[-1], options.seconds, mode)

        if options.shared:
            traffic.share()
        traffic.hire(district)
        rate, runs = options.first_rate or FIRST_RATES[mode], []
        waves = [play_wave(stack, traffic, district, rate / 2, WARM_UP_S)]
        for _ in range(options.runs):
            stride, tries = (1.05, options.tries - 1) if runs else (1.2, options.tries + 1)
            best = highest_held(play, rate, stride, max(tries, 1))
            runs.append(figures_of(best, mode, waves[0].cpu_us))
            rate = best.rate if best else rate / 2
    shared = {}
    if mode == "whole_trips":
        shared = {"unpaid": int(stack.sql(UNPAID)[0][0])} | explanation_figures(stack, waves[-1])
    return [run | shared for run in runs]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="of each wave (default: %(default)s)")
    parser.add_argument("--tries", type=int, default=5, help="about how many waves a run may try")
    parser.add_argument("--drivers", type=int, default=3000, help="(default: %(default)s)")
    parser.add_argument("--only", choices=FIRST_RATES, help="one kind of ride, in place of all three")
    parser.add_argument("--shared", action="store_true", help="every ride is shared, up to four in a car")
    parser.add_argument("--first-rate", type=float, help="where the search begins")
    options = parser.parse_args()

    roads = manhattan()
    with_roads = ["--map", roads] if roads else []
    modes = [options.only] if options.only else list(FIRST_RATES)
    runs, places = [{} for _ in range(options.runs)], None
    for mode in modes:
        if mode == "without" and not places:
            with durable_stack(*with_roads) as stack:
                places = road_places(stack)
        with durable_stack(*(["--router", "none"] if mode == "without" else with_roads)) as stack:
            places = places or road_places(stack)
            for run, figures in zip(runs, measure(stack, places, mode, options), strict=True):
                run |= figures
    for run in runs:
        ratios = [run[f"services_vs_postgres_{mode}"] for mode in modes]
        run["services_vs_postgres"] = None if None in ratios else max(ratios)
    facts = {"map": "Manhattan" if roads else "the generated city", "drivers": options.drivers}
    # Shared rides are held to half the rate of a run without the flag.
    targets = [] if options.shared else [target for target in TARGETS if target.key in runs[0]]
    report(runs, targets, wave_s=options.seconds, shared=options.shared, **facts)


if __name__ == "__main__":
    main()
