"""Every function gives the same result however its query is planned, fetched or repeated."""

import calls
from sample import SampleTest

FORCE_PARALLEL = """
    SET parallel_setup_cost = 0;
    SET parallel_tuple_cost = 0;
    SET min_parallel_table_scan_size = 0;
    SET parallel_leader_participation = off;
    SET enable_indexscan = off;
    SELECT set_config(name, 'on', false) FROM pg_settings
    WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
"""
PARALLEL_SAFE = "SELECT bool_and(proparallel = 's') FROM pg_proc WHERE proname = %s"
RUN_SOMEWHERE = """
    CREATE FUNCTION run(query text, OUT digest text, OUT pid int) PARALLEL SAFE LANGUAGE plpgsql
    AS $$ BEGIN EXECUTE query INTO digest; pid = pg_backend_pid(); END $$;
"""


class Plans(SampleTest):
    def test_parallel_plans(self):
        self.load(300)  # enough pages for two workers, on a 32-bit server too
        expected = self.digests()
        self.db.execute(FORCE_PARALLEL)
        self.assertIn("Parallel Seq Scan", str(self.rows(f"EXPLAIN {calls.as_text('lof')}")))
        self.assertEqual(self.digests(), expected)

    def test_parallel_safe_functions_run_inside_a_worker(self):
        def check(function):
            query = calls.digest(calls.as_text(function))
            digest, pid = self.value("SELECT run(%s)", query)
            self.assertEqual(digest, expected[function])
            self.assertNotEqual(int(pid), self.db.info.backend_pid)

        expected = self.digests()
        safe = [function for function in calls.FUNCTIONS if self.value(PARALLEL_SAFE, function)]
        self.assertIn("lof", safe)
        self.db.execute(RUN_SOMEWHERE + FORCE_PARALLEL)
        self.for_each(check, safe)

    def test_spilling_to_disk(self):
        self.load(600, "ARRAY(SELECT sin(id * i) FROM generate_series(1, 30) i)")
        expected = self.digests()
        self.db.execute("SET work_mem = '64kB'; SET enable_indexscan = off")
        self.assertEqual(self.digests(), expected)

    def test_rescans(self):
        """k comes from the outer query, so each rescan has another answer."""

        def check(function):
            inner = calls.digest(f"{calls.as_text(function, k='k')} WHERE k > 0")
            rows = self.rows(f"SELECT k, ({inner}) FROM unnest('{{2, 5, 2, 4}}'::int[]) k")
            expected = [(k, self.digest(calls.as_text(function, k=k))) for k in (2, 5, 2, 4)]
            self.assertEqual(rows, expected)

        self.for_each(check)
        self.assert_holds_nothing()

    def test_prepared_statements(self):
        def check(function):
            query = calls.digest(calls.as_text(function, k="$1"))
            self.db.execute(f"PREPARE {function}(int) AS {query}")
            for k, count in (2, 60), (5, 60), (5, 90):
                self.load(count)
                expected = self.digest(calls.as_text(function, k=k))
                self.assertEqual(self.value(f"EXECUTE {function}({k})"), expected)

        self.db.prepare_threshold = None
        self.db.execute("SET plan_cache_mode = force_generic_plan")
        self.for_each(check)

    def test_cursors(self):
        """All are open at once, across a failed subtransaction, a change of data and a commit."""
        expected = {f: self.rows(calls.as_text(f)) for f in calls.FUNCTIONS}
        self.db.execute("BEGIN")
        for function, rows in expected.items():
            self.db.execute(f"DECLARE {function} SCROLL CURSOR FOR {calls.as_text(function)}")
            self.db.execute(
                f"DECLARE held_{function} CURSOR WITH HOLD FOR {calls.as_text(function)}"
            )
            self.assertEqual(self.rows(f"FETCH {function}"), rows[:1], function)
        with self.db.transaction(force_rollback=True):
            self.memory_mark(self.db)
        self.db.execute("DELETE FROM points WHERE id % 2 = 0")
        for function, rows in expected.items():
            self.assertEqual(self.rows(f"FETCH ALL {function}"), rows[1:], function)
            self.assertEqual(self.rows(f"FETCH BACKWARD ALL {function}"), rows[::-1], function)
        self.db.execute("COMMIT")
        self.assert_holds_nothing()
        for function, rows in expected.items():
            self.assertEqual(self.rows(f"FETCH ALL held_{function}"), rows, function)

    def test_abandoned_calls_give_back_their_memory(self):
        def check(function):
            self.db.execute(f"{calls.as_text(function)} LIMIT 1")
            with self.db.transaction(force_rollback=True):
                self.db.execute(f"DECLARE open CURSOR FOR {calls.as_text(function)}; FETCH open")
            self.assert_holds_nothing()

        self.for_each(check)
