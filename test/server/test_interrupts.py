"""Cancels, timeouts and terminations, at moments spread over the whole of each call.

A call repeats until it is stopped, so no test depends on how long it takes. The benchmark's
`cancel` suite measures how soon it stops.
"""

import itertools
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import backend
import calls
from harness import slow, wait_until
from sample import SampleTest

# Enough rows for threads to start. These functions' time grows faster than the others'.
ROWS = 8000
FEWER_ROWS = {"lof_custom": 250, "lof_stream": 2000}
PHASES = {"preparing rows", "indexing", "finding neighbours", "measuring densities", "scoring"}


def moments(seconds):
    """Endless times within a span. Each falls in the widest gap that the others have left."""
    return (0.001 + seconds * (i * 0.618034 % 1) for i in itertools.count(1))


class Interrupts(SampleTest):
    def setUp(self):
        super().setUp()
        self.monitor = self.connect()
        self.pool = ThreadPoolExecutor(1)
        # Dropping the database ends whatever a failed test has left running.
        self.addCleanup(self.pool.shutdown, wait=False)
        self.db.execute("SET lof.threads = 4")

    def duration(self, function):
        start = time.monotonic()
        self.db.execute(calls.counted(function))
        return time.monotonic() - start

    def start(self, connection, query):
        """Returns a Future, once the backend is running the query."""
        pid = connection.info.backend_pid
        running = self.pool.submit(connection.execute, query)
        is_active = "SELECT state = 'active' FROM pg_stat_activity WHERE pid = %s"
        wait_until(lambda: running.done() or self.monitor.execute(is_active, [pid]).fetchone()[0])
        return running

    def signal(self, connection, query, delay, sender, reason):
        pid = connection.info.backend_pid
        running = self.start(connection, query)
        time.sleep(delay)
        self.monitor.execute(f"SELECT {sender}({pid})")
        self.assertIn(f"due to {reason}", str(running.exception(timeout=60)))

    def cancel(self, query, delay):
        self.signal(self.db, query, delay, "pg_cancel_backend", "user request")

    def time_out(self, query, delay):
        """Returns the phases that the error names."""
        timed = f"SET LOCAL statement_timeout = {delay * 1000:.0f}; {query}"
        error = self.pool.submit(self.db.execute, timed).exception(timeout=60)
        self.assertIn("due to statement timeout", str(error))
        return re.findall("lof, while (.*)", error.diag.context or "")

    def terminate(self, query, delay):
        with self.connect() as victim:
            pid = victim.info.backend_pid
            victim.execute("SET lof.threads = 4")
            self.signal(victim, query, delay, "pg_terminate_backend", "administrator command")
        wait_until(lambda: not Path(f"/proc/{pid}").exists())

    def interrupt_every_function(self, scale, times):
        def check(function):
            self.load(FEWER_ROWS.get(function, ROWS * scale))
            expected = self.digest(calls.as_text(function))
            delays = moments(self.duration(function))
            for interrupt in [self.cancel, self.time_out, self.terminate] * times:
                interrupt(calls.forever(function), next(delays))
            self.assert_holds_nothing()
            self.assertEqual(self.digest(calls.as_text(function)), expected)

        self.for_each(check)

    def test_every_function(self):
        self.interrupt_every_function(scale=1, times=2)

    @slow
    def test_every_function_at_many_moments(self):
        self.interrupt_every_function(scale=2, times=15)

    def test_every_phase(self):
        self.load(20_000)
        delays = moments(self.duration("lof_table"))
        seen = set()

        def has_seen_all():
            seen.update(self.time_out(calls.forever("lof_table"), next(delays)))
            return seen >= PHASES | {"ranking"}

        wait_until(has_seen_all, seconds=120)
        self.assert_holds_nothing()

    def test_a_search_that_would_take_hours(self):
        self.load(100_000, "ARRAY(SELECT random() FROM generate_series(1, 20) WHERE id > 0)")
        query = "SELECT lof(features, 2000, 'minkowski', 2.5, method => 'knn') OVER () FROM points"
        delays = (0.2 * 1.5**i for i in itertools.count())
        wait_until(lambda: "finding neighbours" in self.time_out(query, next(delays)))
        self.assert_holds_nothing()

    def test_an_interrupt_that_is_no_cancel_changes_nothing(self):
        def check(function):
            self.load(FEWER_ROWS.get(function, ROWS))
            rows = calls.as_text(function)
            expected = self.digest(rows)
            running = self.start(self.db, calls.digest(rows))
            while not running.done():
                backend.nudge(self.monitor, pid, log)
            self.assertEqual(running.result().fetchone(), (expected,))

        pid = self.db.info.backend_pid
        with Path(self.cluster.host, "log").open("rb") as log:
            self.for_each(check)
