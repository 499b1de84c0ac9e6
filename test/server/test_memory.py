"""Memory stays flat over many calls, within lof.max_memory, and linear in the rows."""

import psycopg

import backend
import calls
from harness import slow
from sample import NO_SPILLING, SampleTest

TooMuch = psycopg.errors.ConfigurationLimitExceeded

CONTEXTS_KB = "SELECT sum(used_bytes)::bigint / 1024 FROM pg_backend_memory_contexts"


class ManyCalls(SampleTest):
    row_count = 12

    def usage(self):
        """kB in PostgreSQL's memory contexts, and of all the process's private memory."""
        return self.value(CONTEXTS_KB), backend.status(self.db.info.backend_pid, "RssAnon")

    def assert_flat(self, functions, rounds):
        def run(rounds):
            for _ in range(rounds):
                self.db.execute(script)

        script = ";".join(calls.counted(function) for function in functions)
        self.db.prepare_threshold = None
        run(50)
        self.usage()
        contexts, process = self.usage()
        run(rounds)
        # 32 kB is less than four bytes a call.
        self.assertLess(self.usage()[0], contexts + 32)
        self.assertLess(self.usage()[1], process + 512)
        self.assert_holds_nothing()

    def test_10000_calls(self):
        self.assert_flat(calls.FUNCTIONS, 10_000 // len(calls.FUNCTIONS) + 1)

    @slow
    def test_10000_calls_of_each_function(self):
        self.for_each(lambda function: self.assert_flat([function], 10_000))

    def test_rescans_within_one_statement(self):
        def check(function):
            call = f"{calls.counted(function, k='(2 + i / 9999)')} WHERE i > 0"
            rows = self.rows(f"""
                SELECT ({call}), CASE WHEN i IN (99, 100, 1100) THEN ({CONTEXTS_KB} WHERE i > 0) END
                FROM generate_series(1, 1100) i
            """)
            self.assertLess(rows[-1][1], rows[99][1] + 16)

        self.db.execute("SET jit = off")
        self.for_each(check)


class Limit(SampleTest):
    def setUp(self):
        super().setUp()
        self.db.execute(NO_SPILLING)

    def test_every_function_is_refused_and_recovers(self):
        def check(function):
            with self.assertRaisesRegex(TooMuch, r"max_memory \(1024 kB\), with \d+ kB"):
                self.db.execute(calls.counted(function, k=2000))
            self.assert_holds_nothing()

        self.load(140_000)
        self.db.execute("SET lof.max_memory = '1MB'")
        self.for_each(check, calls.HOLD_EVERY_ROW)

    def test_50000_groups(self):
        """Groups that are held together count together. Sorted ones are held one at a time."""

        def check(function):
            call = calls.fill(calls.AGGREGATES[function]).replace(" ORDER BY id", "")
            query = f"SELECT count(r) FROM (SELECT {call} r FROM points GROUP BY id % 50000) s"
            hashed = "SET LOCAL enable_sort = off; SET LOCAL work_mem = '1GB'"
            with self.assertRaises(TooMuch):
                self.db.execute(f"{hashed}; {query}")
            self.assert_holds_nothing()
            for settings in (
                f"{hashed}; SET LOCAL lof.max_memory = '100MB'",
                "SET LOCAL enable_hashagg = off",
            ):
                with self.db.transaction():
                    self.db.execute(settings)
                    self.assertEqual(self.value(query), 50_000)

        self.load(250_000)
        self.db.execute("SET lof.max_memory = '4MB'")
        self.for_each(check, calls.AGGREGATES)

    def test_cosine_takes_no_copy_unless_the_rows_are_shown(self):
        """The features take 32 MB, and the search somewhat more."""
        self.load(1000, "ARRAY(SELECT sin(id::float8 * i * i) FROM generate_series(1, 4000) i)")
        self.db.execute("SET lof.max_memory = '90MB'; SET lof.threads = 1")
        for function in "lof", "lof_detail", "lof_table", "lof_neighbors":
            with self.subTest(function):
                self.assertTrue(self.value(calls.counted(function, metric="cosine")))
        for function in "lof_outliers", "lof_report":
            with self.subTest(function), self.assertRaises(TooMuch):
                self.db.execute(calls.counted(function, metric="cosine"))

    def test_copies_take_no_lists_under_lof_custom(self):
        """A list for each row would take 150 MB."""
        self.load(50_000, "ARRAY[id % 7]")
        self.db.execute("SET lof.max_memory = '4MB'")
        self.assertEqual(self.value(calls.counted("lof_custom", k=20)), 50_000)

    def load_corners(self, dims):
        """Under `chebyshev`, every two corners of a cube are 1 apart."""
        self.load(2**dims, f"ARRAY(SELECT id >> i & 1 FROM generate_series(0, {dims - 1}) i)")

    def assert_corners_tie(self, dims):
        details = self.rows("""
            SELECT DISTINCT (d).score, (d).k_distance, (d).neighbors, (d).rank, (d).is_outlier
            FROM (SELECT lof_detail(features, 3, 'chebyshev') OVER () d FROM points) s
        """)
        self.assertEqual(details, [(1, 1, 2**dims - 1, 1, False)])

    def test_all_pairs_tied(self):
        """The limit is less than two bytes a pair."""
        self.load_corners(11)
        self.db.execute("SET lof.max_memory = '7MB'; SET lof.threads = 2")
        self.assert_corners_tie(11)
        self.assertEqual(self.value(calls.counted("lof_findings", metric="chebyshev")), 0)
        # lof_neighbors would return every pair.
        others = set(calls.FUNCTIONS) - {"lof_findings", "lof_neighbors", "lof_neighbor_rows"}
        self.for_each(
            lambda function: self.assertTrue(
                self.value(calls.counted(function, metric="chebyshev"))
            ),
            sorted(others),
        )

    @slow
    def test_a_billion_pairs_tied(self):
        self.load_corners(15)
        self.db.execute("SET lof.max_memory = '128MB'; SET lof.threads = 2")
        self.assert_corners_tie(15)

    @slow
    def test_an_input_over_1_gb(self):
        """1.1 GB of rows along a diagonal, which score as their positions on it do."""
        self.db.execute("""
            CREATE TABLE line AS SELECT id, sin(id) * id AS x FROM generate_series(1, 140000) id;
            CREATE VIEW wide AS SELECT id, array_fill(x, '{1024}') AS features FROM line;
            CREATE TABLE expected AS SELECT id, lof(x, 5) OVER () AS score FROM line;
        """)
        for scores in (
            "SELECT id, lof(features, 5) OVER () FROM wide",
            "SELECT unnest(array_agg(id)), unnest(lof_score(features, 5)) FROM wide",
            "SELECT key::int, score FROM lof_table('wide', 'features', 5, 'id')",
        ):
            query = f"""
                SELECT count(*) FROM ({scores}) s (id, score) JOIN expected e USING (id)
                WHERE abs(s.score / e.score - 1) < 1e-9
            """
            with self.subTest(scores):
                self.db.execute(f"SET lof.max_memory = '1GB'; {NO_SPILLING}")
                self.assertRaises(TooMuch, self.db.execute, query)
                self.db.execute("RESET temp_file_limit; RESET work_mem")
                self.assertEqual(self.value(query), 140_000)
        self.assert_holds_nothing()
