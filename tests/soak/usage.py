"""What a process holds between parts, and the rule that says whether that is flat."""

import os
import statistics
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    heap_kib: int  # What it has allocated and not freed.
    memory_kib: int  # Resident or swapped, without mapped files: the kernel loads and drops those at will.
    descriptors: int
    threads: int


# None is a share of the process's size, so a large process cannot hide a larger leak. The heap's catches 40
# bytes a ride in 100,000. Memory also has the stacks of threads and fibers, which fill as they are used.
# Pools of connections empty at a fault, and fill only as far as they are needed.
# The heap counts threads' caches of freed blocks, unless GLIBC_TUNABLES=glibc.malloc.tcache_count=0.
ALLOWED_GROWTH = Usage(heap_kib=4 << 10, memory_kib=24 << 10, descriptors=24, threads=2)
WARM_UP_SHARE = 1 / 4
LEAST_SAMPLES = 4


def measure(pid, heap_bytes):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    memory_kib = sum(int(status[name].removesuffix("kB")) for name in ("RssAnon", "VmSwap"))
    return Usage(
        int(heap_bytes) >> 10, memory_kib, len(os.listdir(f"/proc/{pid}/fd")), int(status["Threads"])
    )


def thirds(samples):
    """What follows the warm-up, in three parts."""
    judged = samples[int(len(samples) * WARM_UP_SHARE) :]
    return [judged[len(judged) * i // 3 : len(judged) * (i + 1) // 3] for i in range(3)]


def judge(samples):
    """Each of Usage's figures is flat if its median grew no more than allowed, from first third to last.

    A median overlooks a burst, and a leak raises it by the leak's rate times half of the run.
    """
    figures = {}
    for name, allowed in ALLOWED_GROWTH._asdict().items():
        medians = [statistics.median_low(getattr(one, name) for one in part) for part in thirds(samples)]
        growth = medians[-1] - medians[0]
        peak = max(getattr(one, name) for one in samples)
        figures[name] = {"thirds": medians, "peak": peak, "growth": growth, "flat": growth <= allowed}
    return figures
