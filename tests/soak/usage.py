"""What a process holds, and the rule that says whether that is flat."""

import contextlib
import os
import statistics
import threading
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    memory_kib: int  # Resident or swapped, without mapped files: the kernel loads and drops those at will.
    descriptors: int
    threads: int


# Room for the allocator's fragments, for connections caught half closed, and for gRPC's elastic pool.
# It is not a share of the process's size, so a large process cannot hide a larger leak.
ALLOWED_GROWTH = Usage(memory_kib=1024, descriptors=8, threads=2)
WARM_UP_SHARE = 1 / 4
SAMPLE_PERIOD_S = 2
LEAST_SAMPLES = 120  # The warm-up must outlast what the services keep for a minute.


def measure(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    memory_kib = sum(int(status[name].removesuffix("kB")) for name in ("RssAnon", "VmSwap"))
    return Usage(memory_kib, len(os.listdir(f"/proc/{pid}/fd")), int(status["Threads"]))


@contextlib.contextmanager
def sampling(pids):
    """Yields a list for each name, which grows until the block ends."""
    samples, ending = {name: [] for name in pids}, threading.Event()

    def sample():
        while not ending.wait(SAMPLE_PERIOD_S):
            for name, pid in pids.items():
                samples[name].append(measure(pid))

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        ending.set()
        thread.join()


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
