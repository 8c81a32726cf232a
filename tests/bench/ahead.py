"""What a ride costs with a million bookings ahead in the database, against what it costs with next to none.

Two stacks take turns with the same traffic, so that a change in the machine's speed falls on both.

Each takes six turns at 100 rides a second. The other stack has 100 bookings ahead, and none falls due.
"""

from contextlib import ExitStack

from harness.figures import Target, arguments, progress, report
from harness.rides import city, durable_stack, play_wave
from harness.traffic import Traffic
from harness.year import postgres_cpu_s, store_year
from launcher.city import COLUMNS, ROWS, position
from support.api import pb

FEW = 100
WARM_UP_S = 3
LOOKS = 10
HAPPENING = [f"RIDE_STATE_{name}" for name in ("REQUESTED", "OFFERED", "ACCEPTED", "ARRIVED", "IN_PROGRESS")]


def console_cpu_ms(stack):
    """Of PostgreSQL, for what the desk asks it."""
    operator, before_s = stack.operator(), postgres_cpu_s(stack)
    for _ in range(LOOKS):
        operator.ListRides(states=map(pb.RideState.Value, HAPPENING), page_size=500)
        operator.ListRides(needs_attention=True)
        operator.GetFunnel()
    return (postgres_cpu_s(stack) - before_s) / LOOKS * 1000


def measure(stack, traffic, district, options):
    wave = play_wave(stack, traffic, district, options.rate, options.seconds)
    return {
        "postgres_us": wave.cpu_us["postgres"],
        "services_us": wave.services_us,
        "console_ms": console_cpu_ms(stack),
        "unserved": len(wave.fates) - wave.rides,
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--bookings", type=int, default=1_000_000, help="to store (default: %(default)s)")
    parser.add_argument("--drivers", type=int, default=400, help="on duty (default: %(default)s)")
    parser.add_argument("--rate", type=int, default=100, help="rides a second (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=6, help="of each wave (default: %(default)s)")
    options = parser.parse_args()

    places = [position(row, column) for row in range(ROWS) for column in range(COLUMNS)]
    district = city("city", places, options.drivers, answer_s=0.5, trip_s=0.5, completes=False)
    fleets, runs = {}, []
    with ExitStack() as opened:
        stacks = {}
        for name, bookings in {"many": options.bookings, "few": FEW}.items():
            stacks[name] = opened.enter_context(durable_stack("--router", "none"))
            store_year(stacks[name], bookings, all_ahead=True)
        for name, stack in stacks.items():
            fleets[name] = stack, opened.enter_context(Traffic(stack)), district
            fleets[name][1].hire(district)
            play_wave(*fleets[name], options.rate, WARM_UP_S)
        for number in range(options.runs):
            progress(f"Run {number + 1}")
            costs = {
                name: measure(*fleets[name], options) for name in sorted(fleets, reverse=number % 2 == 1)
            }
            many, few = costs["many"], costs["few"]
            run = {
                f"{key.rpartition('_')[0]}_ratio": many[key] / few[key] for key in many if key != "unserved"
            }
            runs.append(run | {f"{key}_{name}": costs[name][key] for key in many for name in fleets})
    targets = [Target("postgres_ratio", at_most=1.1), Target("services_ratio", at_most=1.1)]
    report(
        runs, targets, faults=["unserved_many", "unserved_few"], bookings=options.bookings, rate=options.rate
    )


if __name__ == "__main__":
    main()
