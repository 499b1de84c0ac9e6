"""A TestCase with the table that the sample calls read."""

import psycopg

import backend
import calls
from harness import ServerTest, wait_until

# Turns a call that would spill into an error. PostgreSQL's own sorts and stores stay in memory.
NO_SPILLING = "SET temp_file_limit = 0; SET work_mem = '1GB'"

# The error's context gives what the backend holds plus one fixed request, to the kilobyte.
OVER_THE_LIMIT = """
    SET LOCAL lof.max_memory = '1MB'; SET LOCAL temp_file_limit = 0;
    SELECT lof_score(array_fill(0, '{65536}')) FROM generate_series(1, 2)
"""


class SampleTest(ServerTest):
    row_count = 200

    def setUp(self):
        super().setUp()
        self.db.execute("CREATE TABLE points (id int PRIMARY KEY, features float8[])")
        self.db.execute(calls.SETUP)
        self.load(self.row_count)

    def load(self, count, features="ARRAY[sin(id) * id, cos(id * 3) * 100, sqrt(id)]"):
        self.db.execute(f"""
            TRUNCATE points;
            INSERT INTO points SELECT id, {features} FROM generate_series(1, {count}) id;
            ANALYZE points;
        """)

    def for_each(self, check, functions=calls.FUNCTIONS):
        for function in functions:
            with self.subTest(function):
                check(function)

    def digest(self, rows, connection=None):
        (digest,) = (connection or self.db).execute(calls.digest(rows)).fetchone()
        self.assertIsNotNone(digest, f"no result from {rows}")
        return digest

    def digests(self, connection=None, **options):
        """Each function's result, hashed."""
        return {f: self.digest(calls.as_text(f, **options), connection) for f in calls.FUNCTIONS}

    def create_views(self, kind="VIEW", prefix="view"):
        """One for each function, named as in view_lof_table."""
        for function in calls.FUNCTIONS:
            self.db.execute(f"CREATE {kind} {prefix}_{function} AS {calls.as_text(function)}")

    def view_digests(self, connection=None, prefix="view"):
        return {f: self.digest(f"TABLE public.{prefix}_{f}", connection) for f in calls.FUNCTIONS}

    def memory_mark(self, connection):
        with self.assertRaises(psycopg.errors.ConfigurationLimitExceeded) as refusal:
            connection.execute(OVER_THE_LIMIT)
        return refusal.exception.diag.context

    def assert_holds_nothing(self):
        """`self.db` has one thread, and as little of lof.max_memory in use as a new connection."""
        with self.connect() as fresh:
            self.assertEqual(self.memory_mark(self.db), self.memory_mark(fresh))
        wait_until(lambda: backend.status(self.db.info.backend_pid, "Threads") == 1)
