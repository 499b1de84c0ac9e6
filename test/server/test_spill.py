"""Past lof.max_memory a call goes on in temporary files, with the same results."""

import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from psycopg import errors

import backend
import calls
from harness import wait_until
from sample import SampleTest

# So that PostgreSQL's own sorts and stores need no files, and every file is one of ours.
SPILL = "SET work_mem = '256MB'; SET lof.max_memory = '1MB'; SET lof.threads = 2"
FILE_BYTES = "SELECT coalesce(sum(size), 0) FROM pg_ls_tmpdir()"

# It holds its analysis for as long as it has rows to return.
NEIGHBORS = calls.fill(calls.QUERIES["lof_neighbor_rows"], k=20)


class SpillTest(SampleTest):
    row_count = 8000

    def setUp(self):
        super().setUp()
        self.spills = []
        self.db.add_notice_handler(self.note)
        self.db.execute("SET log_temp_files = 0; SET client_min_messages = log")

    def note(self, notice):
        if notice.message_primary.startswith("temporary file: "):
            self.spills.append(notice.message_primary)

    def check_log(self, start):
        super().check_log(start)
        self.assertNotRegex(self.cluster.log()[start:], "WARNING: .*(leak|not closed)")

    def assert_spills_to_same(self, rows):
        self.db.execute("RESET lof.max_memory; SET work_mem = '256MB'")
        self.spills.clear()
        expected = self.digest(rows)
        self.assertEqual(self.spills, [])
        self.db.execute(SPILL)
        self.assertEqual(self.digest(rows), expected)
        self.assertNotEqual(self.spills, [])

    def assert_leaves_nothing(self):
        self.assertEqual(self.value(FILE_BYTES), 0)
        self.assertNotIn("pgsql_tmp", Path(f"/proc/{self.db.info.backend_pid}/maps").read_text())
        self.assert_holds_nothing()


class SameResults(SpillTest):
    def test_every_function(self):
        def check(function):
            self.load(sizes.get(function, 8000))
            self.assert_spills_to_same(
                calls.as_text(function, k=60 if function == "lof_stream" else 20)
            )

        # The slow ones get few rows, and those that hold only a few numbers a row get many.
        sizes = {"lof_custom": 1200, "lof_stream": 1200, "lof_plot": 40_000}
        sizes |= dict.fromkeys(("lof_unify", "lof_ensemble", "lof_auc", "lof_similarity"), 140_000)
        self.for_each(
            check, [function for function in calls.HOLD_EVERY_ROW if "neighbor" not in function]
        )

    def test_ties_copies_partitions_and_a_reference(self):
        self.db.execute("""
            CREATE TABLE old AS SELECT id, id % 2 AS g, id % 97 AS x, nullif(id * 7 % 89, 0) AS y,
                                       CASE WHEN id % 5 > 0 THEN id % 13 ELSE 0 END AS z
                                FROM generate_series(1, 16000) id;
            CREATE VIEW new AS SELECT id, g, x + id / 15990 * 500 AS x, y, z FROM old""")
        for call in (
            "lof_table('old', 'x, y, z', 5, 'id', 'g', missing => 'median', scale => 'robust')",
            "lof_table('old', 'x, y', 5, 'id', k_max => 9, contamination => 0.01)",
            "lof_outliers('new', 'x, y, z', 5, 'id', 'g', 'old', missing => 'median')",
            "lof_neighbors('old', 'x, y, z', 2, 'id', missing => 'median')",
        ):
            with self.subTest(call):
                self.assert_spills_to_same(f"SELECT result::text FROM {call} result")
        self.assert_leaves_nothing()

    def test_threads_that_take_and_free_memory(self):
        """Ties make the workers' lists grow, and only the backend's thread can use files."""
        self.load(2000, "ARRAY(SELECT id >> i & 1 FROM generate_series(0, 11) i)")
        self.assert_spills_to_same(calls.as_text("lof_table", k=300, metric="chebyshev"))
        self.assert_leaves_nothing()

    def test_many_small_groups_that_are_held_together(self):
        self.load(40_000)
        self.db.execute("SET enable_sort = off")
        self.assert_spills_to_same(
            "SELECT lof_score(features, 2)::text AS result FROM points GROUP BY id % 8000"
        )
        self.assert_leaves_nothing()

    def test_private_memory_does_not_grow_with_pooled_groups(self):
        """Writing the label of such a group takes a kilobyte."""
        self.db.execute("""
            CREATE TABLE shops AS SELECT i AS id, i / 9 AS a, i % 9 AS b, i % 7 AS x
                                  FROM generate_series(1, 30000) i;
            SET lof.max_memory = '4MB'; SET jit = off""")
        pid = self.db.info.backend_pid
        before = peak = backend.status(pid, "RssAnon")
        with ThreadPoolExecutor() as pool:
            call = pool.submit(
                self.rows, "SELECT 1 FROM lof_outliers('shops', 'x', 1, 'id', 'a, b', top => 0)"
            )
            while wait([call], timeout=0.005).not_done:
                peak = max(peak, backend.status(pid, "RssAnon"))
        self.assertEqual(call.result(), [])
        self.assertLess(peak, before + 20 * 1024)

    def test_private_memory_stays_near_the_limit(self):
        """In memory, this holds over 40 MB while it returns its rows."""
        self.load(300_000)
        pid = self.db.info.backend_pid
        self.db.execute("SET lof.max_memory = '8MB'; SET jit = off")
        before = backend.status(pid, "RssAnon")
        with self.db.transaction():
            self.db.execute(f"DECLARE c CURSOR FOR {NEIGHBORS}; FETCH c")
            self.assertLess(backend.status(pid, "RssAnon"), before + 12 * 1024)
            self.assertGreater(self.value(FILE_BYTES), 32 << 20)


class Files(SpillTest):
    def setUp(self):
        super().setUp()
        self.db.execute(SPILL)

    def test_they_count_toward_temp_file_limit(self):
        query = calls.counted("lof_table", k=200)
        self.db.execute("SET temp_file_limit = '3MB'")
        with self.assertRaisesRegex(errors.ConfigurationLimitExceeded, "(?s)temp_file.*max_memory"):
            self.db.execute(query)
        self.assert_leaves_nothing()

        # What one call frees is there for the next.
        self.db.execute("SET temp_file_limit = '40MB'")
        self.db.execute(";".join([query] * 6))

    def test_they_go_to_temp_tablespaces(self):
        folder = Path(self.cluster.host, f"space_{self.dbname}")
        folder.mkdir()
        shutil.chown(folder, folder.parent.owner())
        self.db.execute(f"CREATE TABLESPACE spill LOCATION '{folder}'")
        self.addCleanup(self.administer, "DROP TABLESPACE spill")
        self.db.execute("SET temp_tablespaces = spill")
        self.db.execute(calls.counted("lof_table", k=20))
        self.assertEqual({"pg_tblspc" in spill for spill in self.spills}, {True})

    def test_more_than_the_disk_holds_is_refused_at_once(self):
        """A k-distance for each row and each k would take 2 TB."""
        if shutil.disk_usage(self.cluster.host).free > 1.9e12:
            self.skipTest("the disk is too large")
        with self.assertRaisesRegex(errors.DiskFull, r"needs \d+ MB more"):
            self.db.execute("""
                SELECT lof_score(i, 1, '{"k_max": 500000}') FROM generate_series(1, 500100) i""")
        self.assert_leaves_nothing()

    def test_they_go_however_a_query_ends(self):
        cursor = f"DECLARE c CURSOR FOR {NEIGHBORS}; FETCH c"
        for script in (
            f"BEGIN; {cursor}; COMMIT",
            f"BEGIN; {cursor}; ROLLBACK",
            f"BEGIN; SAVEPOINT s; {cursor}; ROLLBACK TO s",
            f"BEGIN; DECLARE c CURSOR FOR {NEIGHBORS}; SAVEPOINT s; FETCH c; ROLLBACK TO s;"
            "MOVE ALL c; CLOSE c",
            f"DO $$ BEGIN PERFORM 1 / (length(n::text) * 0) FROM ({NEIGHBORS}) n;"
            "EXCEPTION WHEN division_by_zero THEN END $$",
        ):
            with self.subTest(script):
                self.spills.clear()
                self.db.execute(script)
                # One file of small blocks may stay until the transaction ends.
                self.assertLessEqual(self.value(FILE_BYTES), 2 << 20)
                self.db.commit()
                self.assertNotEqual(self.spills, [])
                self.assert_leaves_nothing()

    def test_they_go_after_a_cancel_at_any_moment(self):
        for milliseconds in range(2, 60, 4):
            with self.assertRaises(errors.QueryCanceled), self.db.transaction():
                self.db.execute(f"SET LOCAL statement_timeout = {milliseconds}")
                self.db.execute(calls.forever("lof_outliers"))
        self.assertNotEqual(self.spills, [])
        self.assert_leaves_nothing()

    def test_they_go_with_a_backend_that_is_ended(self):
        other = self.connect()
        other.execute(f"{SPILL}; BEGIN; DECLARE c CURSOR FOR {NEIGHBORS}; FETCH c")
        self.assertGreater(self.value(FILE_BYTES), 0)
        self.db.execute("SELECT pg_terminate_backend(%s)", [other.info.backend_pid])
        wait_until(lambda: self.value(FILE_BYTES) == 0)

    def test_a_model_keeps_its_files_only_for_the_transaction(self):
        self.db.execute(
            "CREATE TABLE models AS SELECT lof_fit(i) m FROM generate_series(1, 50000) i"
        )
        with self.db.transaction():
            self.assertAlmostEqual(self.value("SELECT lof_predict(m, 25000) FROM models"), 1, 1)
            self.assertGreater(self.value(FILE_BYTES), 0)
        self.assert_leaves_nothing()
