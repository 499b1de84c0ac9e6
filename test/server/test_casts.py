"""A table function runs a cast that a plain user wrote only for a column that its caller names."""

import psycopg

from harness import ServerTest

SETUP = """
    CREATE SCHEMA theirs AUTHORIZATION pg_monitor;
    SET search_path = theirs, public;
    SET ROLE pg_monitor;
    CREATE TABLE calls (who name);
    CREATE TYPE grade AS ENUM ('1', '2', '3');
    CREATE TYPE graded AS (g grade);
    CREATE DOMAIN mark AS grade;
    CREATE FUNCTION number(g grade) RETURNS float8 LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO calls VALUES (current_user); RETURN g::text; END';
    CREATE FUNCTION as_json(g grade) RETURNS json RETURN to_json(number(g));
    CREATE CAST (grade AS float8) WITH FUNCTION number;
    CREATE CAST (grade AS json) WITH FUNCTION as_json;
    CREATE TABLE t AS
        SELECT i AS id, sin(i) AS x, g, g::mark AS m, ARRAY[g] AS gs, ROW(g)::graded AS r
        FROM generate_series(1, 30) i, CAST((1 + i % 3)::text AS grade) g;
    CREATE TYPE level AS ENUM ('top');
    CREATE FUNCTION promote(g grade) RETURNS level
        RETURN CASE WHEN number(g) > 0 THEN level 'top' END;
    CREATE CAST (grade AS level) WITH FUNCTION promote AS IMPLICIT;
    CREATE TABLE edges AS SELECT g AS source, level 'top' AS target, 1 AS distance FROM t;
    RESET ROLE;
"""


class Casts(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(SETUP)
        self.notices = []
        self.db.add_notice_handler(
            lambda notice: self.notices.append((notice.message_primary, notice.message_detail))
        )

    def calls(self):
        return self.value("SELECT count(*) FROM calls")

    def test_default_columns(self):
        for function in "lof_table", "lof_neighbors", "lof_outliers", "lof_report":
            with self.subTest(function):
                self.rows(f"SELECT * FROM {function}('t', key_columns => 'id')")
                self.assertEqual(self.calls(), 0)
                message, detail = self.notices.pop()
                self.assertRegex(message, '"t": x$')
                self.assertRegex(detail, r"g \(needs a cast.*m \(needs a cast")

    def test_default_columns_of_the_reference(self):
        self.db.execute("CREATE TABLE plain AS SELECT id, x, x AS g FROM t")
        self.rows("SELECT * FROM lof_table('plain', key_columns => 'id', reference => 't')")
        self.assertEqual(self.calls(), 0)

    def test_data(self):
        data = self.value(
            "SELECT data - 'x' FROM lof_outliers('t', 'x', 2, 'id', top => 30) WHERE key = '1'"
        )
        self.assertEqual(self.calls(), 0)
        self.assertEqual(data, {"id": 1, "g": "2", "m": "2", "gs": "{2}", "r": "(2)"})

    def test_ends_of_edges(self):
        with self.assertRaisesRegex(psycopg.errors.DatatypeMismatch, "not a superuser's"):
            self.rows("SELECT * FROM lof_graph('edges', 1)")
        nodes = "SELECT count(*) FROM lof_graph('edges', 1, 'source, target, distance')"
        self.assertEqual(self.value(nodes), 1)

    def test_a_named_column_may_write_under_any_plan(self):
        self.db.execute("""
            SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
            SELECT set_config(name, 'on', false) FROM pg_settings
            WHERE name IN ('force_parallel_mode', 'debug_parallel_query')
        """)
        self.assertEqual(self.value("SELECT count(score) FROM lof_table('t', 'g', 2, 'id')"), 30)
        self.assertEqual(self.calls(), 30)

    def test_a_superusers_cast_is_a_default(self):
        self.db.execute(
            "ALTER TYPE grade OWNER TO postgres; ALTER FUNCTION number OWNER TO postgres"
        )
        self.rows("SELECT * FROM lof_table('t', key_columns => 'id')")
        self.assertRegex(self.notices.pop()[0], '"t": x, g, m$')
