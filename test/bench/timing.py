"""The one timing rule, applied alike to the extension and to its peers."""

import time

import backend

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


def best_in_turns(trials):
    """Each trial's best over five rounds, or up to twenty, so that a slow spell touches all alike.

    A trial returns its seconds, or None to drop out.
    """
    times = [[] for _ in trials]
    for turn in range(20):
        for trial, own in zip(trials, times, strict=True):
            if None not in own:
                own.append(trial())
        if turn >= 4 and sum(filter(None, sum(times, []))) > len(trials):
            break
    return [None if None in own else min(own) for own in times]


def peak_growth(pid, function):
    """Bytes by which a process's peak resident memory rises above its size before the call."""
    before = backend.status(pid, "VmRSS")
    function()
    return 1024 * (backend.status(pid, "VmHWM") - before)
