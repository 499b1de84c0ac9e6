"""The one timing rule, applied alike to the extension and to its peers."""

import time
from pathlib import Path

THREADS = 2


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_seconds(function, first=None):
    """The best of two runs, or of up to twenty if they fit in a second."""
    times = [first or seconds(function), seconds(function)]
    while sum(times) < 1 and len(times) < 20:
        times.append(seconds(function))
    return min(times)


def peak_growth(pid, function):
    """Bytes by which a process's peak resident memory rises above its size before the call."""

    def status(field):
        return int(Path(f"/proc/{pid}/status").read_text().split(field)[1].split()[0]) * 1024

    before = status("VmRSS:")
    function()
    return status("VmHWM:") - before
