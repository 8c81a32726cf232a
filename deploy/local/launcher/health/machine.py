"""The disk and the clock."""

import ctypes
import statistics
from dataclasses import dataclass, field

from launcher.health.findings import Finding, found
from launcher.notes import time_text

HOUR_S, DAY_S = 3600, 86_400
FULL_BYTES = 500_000_000  # Below this, the ride service refuses bookings.
LOW_BYTES = 2_000_000_000
WARNING_DAYS = 14
TIME_ERROR = 5  # What adjtimex answers for a clock that is not synchronised.


@dataclass
class History:
    """What one check leaves for the next."""

    check_time: float = 0
    used_bytes: list[tuple[float, int]] = field(default_factory=list)  # Hourly, for a week.
    step_back: tuple[float, float] = (0, 0)  # When the clock last went back, and how far.
    starts: dict[str, dict[str, float]] = field(default_factory=dict)  # When each pid of a label was met.


def growth_per_s(samples: list[tuple[float, int]]) -> float | None:
    """The median over spans of half the history, which a backup's or a map's passing files do not move."""
    if not samples or samples[-1][0] - samples[0][0] < 6 * HOUR_S:
        return None
    pairs = zip(samples, samples[len(samples) // 2 :], strict=False)
    return statistics.median((late - early) / (end - start) for (start, early), (end, late) in pairs)


def disk(history: History, used_bytes: int, free_bytes: int, now: float) -> Finding:
    samples = [sample for sample in history.used_bytes if now - 7 * DAY_S < sample[0] <= now]
    if not samples or now - samples[-1][0] >= HOUR_S:
        samples.append((now, used_bytes))
    history.used_bytes = samples

    free_gb, growth = f"{free_bytes / 1e9:.1f}", growth_per_s(samples)
    if free_bytes < FULL_BYTES:
        return found("disk_full", free_gb=free_gb)
    left_s = (free_bytes - FULL_BYTES) / growth if growth and growth > 0 else float("inf")
    if left_s < WARNING_DAYS * DAY_S:
        return found("disk_filling", free_gb=free_gb, full_time=time_text(now + left_s))
    if free_bytes < LOW_BYTES:
        return found("disk_low", free_gb=free_gb)
    if left_s < 365 * DAY_S:
        return found("disk_lasting", free_gb=free_gb, full_time=time_text(now + left_s))
    return found("disk_ok" if growth is None else "disk_steady", free_gb=free_gb)


def clock_is_synchronised() -> bool:
    """The kernel is told by whatever sets the clock. An empty `struct timex` only asks."""
    return bool(ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) != TIME_ERROR)


def clock(history: History, is_synchronised: bool, now: float) -> Finding:
    if history.check_time - now > 60:
        history.step_back = (now, history.check_time - now)
    history.check_time = now
    when, seconds = history.step_back
    if 0 <= now - when < HOUR_S:
        return found("clock_went_back", seconds=round(seconds))
    return found("clock_ok" if is_synchronised else "clock_unsynchronised")
