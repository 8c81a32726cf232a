"""Which trips are worth learning from. No I/O.

A frame of trips has COLUMNS. `unix_ms` is when a trip began, and `routed_s` is the router's own time for it,
never a corrected one: a fit against corrected times would find nothing left to correct, and undo itself.

Left out are rides that have stops, whose destination changed on the way, that an operator completed or that
ended early, events that come over an hour out of order, and trips that are `no_duration` or `off_map`. A
trip is `unbelievable` if it took under a minute or over 3 hours, its route is under 30 s, or the two differ
tenfold. It is `superseded` once its hour of the week has 12 later weeks or 3,000 trips as recent. Each
batch with new trips fits all the rest again, at most 504,000, which takes 45 s of CPU time and 700 MB.
"""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

PLACES = ["pickup_lat", "pickup_lng", "dropoff_lat", "dropoff_lng"]
COLUMNS = ["trip_id", "unix_ms", *PLACES, "duration_s", "routed_s"]

HOURS_IN_WEEK = 7 * 24
SHORTEST_S, LONGEST_S = 60, 3 * 3600
SHORTEST_ROUTE_S = 30  # Any less is a round trip, or a meter left running.
MOST_RATIO = 10  # Either way. Beyond it, the car went somewhere else.
WEEKS_KEPT, KEPT_PER_HOUR = 12, 3000


def _local_times(trips: pd.DataFrame, zone: ZoneInfo) -> pd.Series:
    return pd.to_datetime(trips.unix_ms, unit="ms", utc=True).dt.tz_convert(zone)


def hours_of_week(trips: pd.DataFrame, zone: ZoneInfo) -> NDArray[np.int64]:
    """0 is Monday from 00:00 to 01:00 on the local clock."""
    local = _local_times(trips, zone).dt
    return (local.dayofweek * 24 + local.hour).to_numpy(dtype=np.int64)


def from_local_clock(trips: pd.DataFrame, zone: ZoneInfo) -> pd.DataFrame:
    """For trips whose local times were read as UTC. A time that never was becomes the next that was."""
    clock = pd.to_datetime(trips.unix_ms, unit="ms").dt
    instants = clock.tz_localize(zone, ambiguous=np.ones(len(trips), bool), nonexistent="shift_forward")
    return trips.assign(unix_ms=instants.dt.as_unit("ms").astype("int64"))


def believable(trips: pd.DataFrame) -> pd.DataFrame:
    ratios = trips.duration_s / trips.routed_s
    return trips[
        trips.duration_s.between(SHORTEST_S, LONGEST_S)
        & (trips.routed_s >= SHORTEST_ROUTE_S)
        & ratios.between(1 / MOST_RATIO, MOST_RATIO)
    ]


def recent(trips: pd.DataFrame, zone: ZoneInfo) -> pd.DataFrame:
    """Each trip once, and a bounded number of them: for each hour of the week, its latest weeks with trips.

    Where an hour has too many, a hash chooses, so that they do not all come from its last minutes.
    """
    trips = trips.drop_duplicates("trip_id").reset_index(drop=True)
    order = pd.DataFrame(
        {
            "hour": hours_of_week(trips, zone),
            "day": _local_times(trips, zone).dt.tz_localize(None).dt.normalize(),
            "lot": pd.util.hash_pandas_object(trips.trip_id, index=False),
        }
    ).sort_values(["day", "lot"], ascending=False)
    by_hour = order.groupby("hour")
    kept = (by_hour.day.rank(method="dense", ascending=False) <= WEEKS_KEPT) & (
        by_hour.cumcount() < KEPT_PER_HOUR
    )
    return trips.loc[order.index[kept]]
