"""The CPU time of other processes, user and system together."""

import ctypes
import os
import time
from pathlib import Path


def cpu_s(pid):
    """Of all its threads, to the nanosecond. /proc's own figures count only whole ticks."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(error, os.strerror(error), pid)
    return time.clock_gettime(clock.value)


def family_cpu_s(pid):
    """With its children, living and reaped. PostgreSQL has one for each connection."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    reaped_s = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    try:
        return cpu_s(pid) + reaped_s + sum(family_cpu_s(int(child)) for child in children)
    except (FileNotFoundError, ProcessLookupError):
        if not Path(f"/proc/{pid}").exists():
            raise
        return family_cpu_s(pid)  # A child has just ended, and now counts as reaped.


def machine_ticks():
    """Since boot: those that this machine worked for, and those that its hypervisor kept from it."""
    counts = map(int, Path("/proc/stat").read_text().split()[1:9])
    user, nice, system, _idle, _iowait, irq, softirq, stolen = counts
    return user + nice + system + irq + softirq, stolen
