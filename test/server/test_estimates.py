"""The planner knows how many rows a call gives, and keeps models out of its sorts."""

import psycopg

from harness import ServerTest

ROWS = 10_000
TABLES = f"""
    CREATE TABLE t (id int PRIMARY KEY, g int, x float8);
    INSERT INTO t SELECT i, i % 2, sin(i) FROM generate_series(1, {ROWS}) i;
    CREATE VIEW half AS SELECT * FROM t WHERE g = 0;
    CREATE TABLE parted (LIKE t) PARTITION BY LIST (g);
    CREATE TABLE even PARTITION OF parted FOR VALUES IN (0);
    CREATE TABLE odd PARTITION OF parted FOR VALUES IN (1);
    INSERT INTO parted TABLE t;
    ANALYZE t, parted;
"""
SET_RETURNING = """
    SELECT proname, prosupport <> 0 FROM pg_proc WHERE proretset AND proname LIKE 'lof%'
"""


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


class PlannerTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(TABLES)

    def plan(self, query):
        return self.value(f"EXPLAIN (FORMAT JSON, VERBOSE) {query}")[0]["Plan"]


class Rows(PlannerTest):
    def test_every_set_returning_function_has_an_estimate(self):
        self.assertEqual([name for name, has_one in self.rows(SET_RETURNING) if not has_one], [])

    def test_estimates_follow_the_relation_and_the_arguments(self):
        for call, rows in {
            "lof_table('t')": ROWS,
            "lof_table('t') WITH ORDINALITY": ROWS,
            "lof_table('t'::text)": ROWS,
            "lof_table('half', reference => 't')": ROWS / 2,
            "lof_table('parted')": ROWS,
            "lof_table((SELECT 't'::regclass))": 1000,
            "lof_outliers('t')": 20,
            "lof_outliers(top => 3000, source => 't')": 3000,
            "lof_outliers('t', top => 1000000)": ROWS,
            "lof_outliers('t', top => NULL)": ROWS / 20,
            "lof_outliers('t', partition_by => 'g', top => 3)": 3 * 200,
            "lof_neighbors('t', k => 5)": 5 * ROWS,
            "lof_neighbors('t', k => 5, k_max => 8)": 8 * ROWS,
            "lof_graph('t', 4)": ROWS / 2,
            "lof_graph('t', NULL)": ROWS,
        }.items():
            with self.subTest(call):
                self.assertEqual(self.plan(f"SELECT * FROM {call}")["Plan Rows"], rows)

    def test_two_calls_are_not_joined_by_a_nested_loop(self):
        plan = self.plan("""
            SELECT * FROM lof_table('t', 'x', 10) a JOIN lof_table('t', 'x', 30) b USING (key)
            WHERE a.status = 'ok' AND b.status = 'ok'""")
        self.assertIn(plan["Node Type"], ["Hash Join", "Merge Join"])

    def test_a_relation_that_cannot_be_read_is_refused_only_by_the_call(self):
        self.db.execute("""
            DO $$ BEGIN CREATE ROLE stranger; EXCEPTION WHEN duplicate_object THEN END $$;
            CREATE SCHEMA closed;
            CREATE TABLE closed.t AS TABLE t;
            GRANT SELECT ON closed.t TO stranger;
        """)
        closed = self.value("SELECT 'closed.t'::regclass::oid")
        self.db.execute("SET ROLE stranger")
        for source in "'t'", "'t_pkey'", closed, 1, "NULL":
            with self.subTest(source):
                query = f"SELECT * FROM lof_table({source})"
                self.assertEqual(self.plan(query)["Plan Rows"], 1000)
                self.assertRaises(psycopg.DatabaseError, self.db.execute, query)


class SortedModels(PlannerTest):
    def sorts_the_model(self, query):
        (sort, *_) = [node for node in nodes(self.plan(query)) if node["Node Type"] == "Sort"]
        return not any("lof_predict" in column for column in sort["Output"])

    def test_a_computed_model_is_used_before_the_sort(self):
        fit = "SELECT lof_fit(x) AS m FROM t"
        wide = ", ".join(f"x + {i}" for i in range(30))
        self.db.execute(f"CREATE VIEW fitted AS {fit}")
        for query in [
            f"SELECT lof_predict(m, x) FROM ({fit}) f, t",
            f"SELECT round(lof_predict(m, ({wide}))::numeric, 2) FROM ({fit}) f, t",
            f"SELECT (lof_predict_detail(m, x)).reason FROM ({fit}) f, t",
            f"WITH f AS MATERIALIZED ({fit}) SELECT lof_predict(m, x) FROM f, t",
            "SELECT lof_predict(m, x) FROM t LEFT JOIN fitted ON true",
            "SELECT lof_predict(m, x) FROM (TABLE fitted LIMIT 1) f, t",
            f"SELECT lof_predict(m, x) FROM ({fit} GROUP BY g) f, t",
        ]:
            with self.subTest(query):
                self.assertFalse(self.sorts_the_model(f"{query} ORDER BY x LIMIT 100"))

    def test_a_stored_model_scores_only_the_rows_that_are_returned(self):
        self.db.execute("CREATE TABLE models AS SELECT lof_fit(x) AS m FROM t")
        for query in [
            "SELECT lof_predict(m, x) FROM models, t",
            "SELECT lof_predict(m, x) FROM (TABLE models LIMIT 1) f, t",
            "WITH f AS MATERIALIZED (TABLE models) SELECT lof_predict(m, x) FROM f, t",
            "SELECT lof_predict((SELECT lof_fit(x) FROM t), x) FROM t",
        ]:
            with self.subTest(query):
                self.assertTrue(self.sorts_the_model(f"{query} ORDER BY x LIMIT 100"))
