"""The highest rate of rides held, with OSRM and without, and what a ride costs each process at that rate.

A ride is a quote, a request, an offer, its receipt and an accept, and then a cancel that frees the driver.
The cancel and the fleet's pings count in its cost. docs/fleet/performance.md has the method.
"""

import math
import statistics

from harness.figures import Target, arguments, percentile, progress, report
from harness.rides import FIRST_OFFER_LIMIT_S, city, durable_stack, manhattan, play_wave, road_places
from harness.traffic import Traffic

TARGET_RATES = {"with_osrm": 700, "without": 1000}
FIRST_SHARE = 0.55  # Of the target: the first rate tried. A wave far past the limit takes a minute to drain.
TARGETS = [Target(f"rate_{mode}", at_least=rate) for mode, rate in TARGET_RATES.items()]
TARGETS.append(Target("services_vs_postgres", at_most=1))

MOST_GROWTH = 0.03  # Seconds of waiting gained each second, which is also the share of the load left undone.
CLOSE_ENOUGH = 1.06  # Between a rate that was held and one that was not.
WARM_UP_S = 5


def growth(wave, seconds):
    """How fast first offers were falling behind, once the wave was a quarter gone."""
    points = [(it.due_s, it.offered_s) for it in wave.fates if it.due_s > seconds / 4 and it.offered_s]
    return statistics.linear_regression(*zip(*points, strict=True)).slope if len(points) > 1 else math.inf


def is_served(fate, mode):
    """A fare that was estimated because OSRM fell behind is not the work that was asked for."""
    return fate.accepted_s is not None and not (mode == "with_osrm" and fate.estimated)


def is_held(wave, seconds, mode):
    waits_s = [fate.offered_s if is_served(fate, mode) else math.inf for fate in wave.fates]
    p99_s, gain = percentile(waits_s, 0.99), growth(wave, seconds)
    held = p99_s <= FIRST_OFFER_LIMIT_S and gain <= MOST_GROWTH
    verdict = "held" if held else "NOT held"
    progress(f"{mode}, {wave.rate} a second: {verdict}, p99 {p99_s:.2f} s, gaining {gain:+.3f} s a second")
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


def measure(stack, places, mode, options):
    """A dict for each run. Each after the first starts from the last one's answer."""
    habits = {"answer_s": 0.5, "trip_s": 0.5, "completes": options.whole_trips}
    district = city("city", places, options.drivers, **habits)
    with Traffic(stack) as traffic:

        def play(rate):
            wave = play_wave(stack, traffic, district, rate, options.seconds)
            return wave, is_held(wave, options.seconds, mode)

        traffic.hire(district)
        rate, runs = TARGET_RATES[mode] * FIRST_SHARE, []
        processes = play_wave(stack, traffic, district, rate / 2, WARM_UP_S).cpu_us
        for _ in range(options.runs):
            stride, tries = (1.05, options.tries - 1) if runs else (1.3, options.tries + 1)
            best = highest_held(play, rate, stride, max(tries, 1))
            runs.append(figures_of(best, mode, processes))
            rate = best.rate if best else rate / 2
        return runs


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=15, help="of each wave (default: %(default)s)")
    parser.add_argument("--tries", type=int, default=5, help="about how many waves a run may try")
    parser.add_argument("--drivers", type=int, default=3000, help="(default: %(default)s)")
    parser.add_argument("--whole-trips", action="store_true", help="arrive, start and complete; no cancel")
    options = parser.parse_args()

    roads = manhattan()
    with durable_stack(*(["--map", roads] if roads else [])) as stack:
        places = road_places(stack)
        routed = measure(stack, places, "with_osrm", options)
    with durable_stack("--router", "none") as stack:
        unrouted = measure(stack, places, "without", options)

    runs = [one | other for one, other in zip(routed, unrouted, strict=True)]
    for run in runs:
        ratios = [run[f"services_vs_postgres_{mode}"] for mode in TARGET_RATES]
        run["services_vs_postgres"] = None if None in ratios else max(ratios)
    facts = {"map": "Manhattan" if roads else "the generated city", "drivers": options.drivers}
    report(runs, TARGETS, wave_s=options.seconds, whole_trips=options.whole_trips, **facts)


if __name__ == "__main__":
    main()
