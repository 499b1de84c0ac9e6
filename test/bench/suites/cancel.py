"""
The longest wait, in milliseconds, for each function to heed an interrupt. A harmless interrupt is
sent again and again throughout a call, which finds the longest stretch without a check. The call is
also cancelled, and timed until the error arrives. A call is followed for ten seconds at most.
The times include PostgreSQL's own steps, such as copying a model, but JIT compilation is off.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psycopg

import backend
import calls
import tables
from database import Database
from timing import seconds
from workloads import (
    Workload,
    huge_sentinels,
    mixture,
    mostly_copies,
    synthetic,
    unclustered_sentinels,
    uniform,
)

TARGET_MS = 100
LONGEST_RUN = 10
PAUSE = 0.002


def corners(dims):
    return (np.arange(2**dims)[:, None] >> np.arange(dims) & 1).astype(np.float64)


SHAPES = {
    "narrow": synthetic(mixture, 3_000_000, 2),
    "wide": synthetic(uniform, 5_000, 4096),
    "ties": Workload("corners", lambda: corners(14), metric="chebyshev"),
    "copies": synthetic(mostly_copies, 2_000_000, 2),
    "sentinels": synthetic(unclustered_sentinels, 30_000, 256),
    "huge-sentinels": synthetic(huge_sentinels, 18_000, 256),
    "huge-k": Workload("huge-k", synthetic(mixture, 8_000, 2).make, k=7_000),
}


class Watch:
    def __init__(self, database):
        self.database = database
        self.monitor = Database()
        self.pool = ThreadPoolExecutor(1)

    def longest_stretch(self, running):
        """Nudges until the call ends or its time is up."""
        times = [time.monotonic()]
        with Path(os.environ["PGHOST"], "log").open("r+b") as log:
            while not running.done() and times[-1] - times[0] < LONGEST_RUN:
                time.sleep(PAUSE)
                backend.nudge(self.monitor, self.database.pid, log)
                times.append(time.monotonic())
            log.truncate(0)
        return max(np.diff(times), default=0)

    def cancel(self, running):
        def stop():
            self.monitor.value("SELECT pg_cancel_backend(%s)", self.database.pid)
            if not isinstance(running.exception(), psycopg.errors.QueryCanceled):
                running.result()

        return seconds(stop)

    def worst_delay(self, query):
        start = time.monotonic()
        running = self.pool.submit(self.database.execute, query)
        stretch = self.longest_stretch(running)
        if running.done():
            # Late in the call, when there is the most to free.
            late = 0.7 * (time.monotonic() - start)
            running.result()
            running = self.pool.submit(self.database.execute, query)
            wait([running], late)
        return 1000 * max(stretch, self.cancel(running))


def measure(watch, function, workload):
    """A call that is past a limit has no figure."""
    watch.database.use_as_points(workload)
    try:
        return watch.worst_delay(calls.counted(function, k=workload.k, metric=workload.metric))
    except (psycopg.errors.ConfigurationLimitExceeded, psycopg.errors.ProgramLimitExceeded):
        return None


def run(bench):
    only = bench.arguments.only or []
    shapes = {name: SHAPES[name] for name in [n for n in SHAPES if n in only] or SHAPES}
    functions = [name for name in calls.FUNCTIONS if name in only] or calls.FUNCTIONS
    watch = Watch(bench.database)

    print("\n" + "; ".join(f"{n}: {tables.size(w)}, k = {w.k}" for n, w in shapes.items()) + ".")
    tables.header("Function", *shapes, "Worst", "Target")
    with bench.database.using({"jit": "off", "lof.progress": "off"}):
        for function in functions:
            delays = [measure(watch, function, workload) for workload in shapes.values()]
            worst = max(filter(None, delays), default=0)
            cells = ("refused" if delay is None else round(delay) for delay in delays)
            tables.row(f"`{function}`", *cells, *tables.at_most(worst, TARGET_MS, " ms"))
