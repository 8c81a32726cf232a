"""The memory that a family of processes holds."""

import contextlib
from collections import Counter
from pathlib import Path


def family(pid):
    children = []
    with contextlib.suppress(OSError):  # It has just ended.
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def _mappings(pid):
    """Each is the words of its first line, and its sizes in bytes."""
    mappings = []
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
            words = line.split()
            if not words[0].endswith(":"):
                mappings.append((words, {}))
            elif words[-1] == "kB":
                mappings[-1][1][words[0][:-1]] = int(words[1]) * 1024
    return mappings


def resident_mb(pids_by_name):
    """By name, their own and shared memory, swapped or not. Under "files", their code and mapped data.

    PSS alone would share a library's pages with whatever else on this machine uses it. So a mapped file
    counts in full, as much as the process that holds most of it does.
    """
    held, files = Counter(), Counter()
    for name, pids in pids_by_name.items():
        for pid in pids:
            for (_, _, offset, device, inode, *path), size in _mappings(pid):
                if inode == "0" or path[0].startswith(("/dev/zero", "/dev/shm", "/SYSV")):
                    held[name] += size["Pss"] + size["SwapPss"]
                else:
                    held[name] += size["Anonymous"] + size["Swap"]
                    part = device, inode, offset
                    files[part] = max(files[part], size["Rss"] - size["Anonymous"])
    return {name: size / 1e6 for name, size in (held | Counter(files=files.total())).items()}
