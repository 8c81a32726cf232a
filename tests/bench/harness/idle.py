"""When cars stood free, by the stored offers, and which rides were told meanwhile that there was no car."""

import bisect
import math
from collections import defaultdict


def read_holds(stack):
    """{driver id: [(from, until)]} in Unix seconds: each offer, with the ride if it was accepted."""
    holds = defaultdict(list)
    columns = "driver_id, unix_ms(create_time), unix_ms(end_time)"
    for driver_id, from_ms, until_ms in stack.sql(f"SELECT {columns} FROM offers ORDER BY number"):
        holds[driver_id].append((int(from_ms) / 1000, int(until_ms) / 1000 or math.inf))
    return holds


def read_no_car_times(stack):
    """{ride id: Unix seconds} of the rides that ended as NO_CAR_IN_REACH."""
    rows = stack.sql("SELECT ride_id, unix_ms(end_time) FROM rides WHERE end_reason = 'NO_CAR_IN_REACH'")
    return {ride_id: int(end_ms) / 1000 for ride_id, end_ms in rows}


def free_spells(holds):
    """The gaps around one driver's holds, as (from, until). The driver must have been on duty throughout."""
    starts = [-math.inf, *(until for _, until in holds)]
    ends = [*(start for start, _ in holds), math.inf]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def count_false_no_cars(times, spells, idle_s):
    """How many of the times fall in a spell that had by then lasted idle_s."""
    times = sorted(times)
    count = counted_to = 0
    for start, end in sorted(spells):
        first = max(bisect.bisect_left(times, start + idle_s), counted_to)
        last = bisect.bisect_right(times, end)
        if first < last:
            count, counted_to = count + last - first, last
    return count
