"""A table function that waits for a reload reads the new rows, or raises an error."""

from concurrent.futures import ThreadPoolExecutor

import psycopg

from harness import ServerTest, wait_until

ROWS = "SELECT i AS id, i + 1 AS next, sin(i) + 2 AS x FROM generate_series(1, {}) i"
SETUP = f"""
    CREATE TABLE t AS {ROWS.format(10)};
    CREATE TABLE other AS {ROWS.format(10)};
    CREATE VIEW v AS TABLE t;
    CREATE TABLE split (LIKE t) PARTITION BY RANGE (id);
    CREATE TABLE part PARTITION OF split FOR VALUES FROM (0) TO (100);
    CREATE TABLE parent (LIKE t);
    CREATE TABLE child () INHERITS (parent);
    INSERT INTO split TABLE t;
    INSERT INTO child TABLE t;
"""
WAITS = "SELECT pg_blocking_pids(%s) <> '{}'"


def reload(table):
    return f"TRUNCATE {table}; INSERT INTO {table} {ROWS.format(30)}"


def count(table):
    return f"SELECT count(score) FROM lof_table('{table}', 'x', 2, 'id')"


class Reloads(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(SETUP)
        self.loader = self.connect()

    def during(self, change, query):
        """The value of a query that has to wait for the change to commit."""
        reader = self.db.info.backend_pid
        with ThreadPoolExecutor(1) as pool:
            with self.loader.transaction():
                self.loader.execute(change)
                result = pool.submit(self.value, query)
                wait_until(lambda: self.loader.execute(WAITS, [reader]).fetchone()[0])
            return result.result()

    def test_every_function(self):
        for query in (
            count("t"),
            "SELECT count(DISTINCT key) FROM lof_neighbors('t', 'x', 2, 'id')",
            "SELECT count(*) FROM lof_outliers('t', 'x', 2, 'id', top => 99)",
            "SELECT substring(lof_report('t', 'x', 2, 'id'), 'among ([0-9]+) rows')::int",
            "SELECT count(*) - 1 FROM lof_graph('t', 1)",
        ):
            with self.subTest(query):
                self.assertEqual(self.during(reload("t"), query), 30)

    def test_a_source_that_the_planner_cannot_see(self):
        query = "SELECT count(score) FROM lof_table((SELECT 't'::regclass), 'x', 2, 'id')"
        self.assertEqual(self.during(reload("t"), query), 30)

    def test_reference(self):
        query = "SELECT count(score) FROM lof_table('other', 'x', 20, 'id', reference => 't')"
        self.assertEqual(self.during(reload("t"), query), 10)

    def test_views_partitions_and_children(self):
        for source, table in ("v", "t"), ("split", "part"), ("parent", "child"):
            with self.subTest(source):
                self.assertEqual(self.during(reload(table), count(source)), 30)

    def test_rewrite(self):
        self.assertEqual(self.during("ALTER TABLE other ALTER x TYPE numeric", count("other")), 10)

    def test_replaced_partition(self):
        change = f"""DROP TABLE part; CREATE TABLE later PARTITION OF split DEFAULT;
                     INSERT INTO split {ROWS.format(30)}"""
        self.assertEqual(self.during(change, count("split")), 30)

    def test_repeatable_read_raises_an_error(self):
        self.db.execute("SET default_transaction_isolation = 'repeatable read'")
        with self.assertRaisesRegex(psycopg.errors.SerializationFailure, '"t" was truncated'):
            self.during(reload("t"), count("v"))

    def test_repeatable_read_survives_changes_that_lose_no_rows(self):
        self.db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        self.loader.execute("VACUUM FULL part")
        self.loader.execute("CREATE TABLE later PARTITION OF split DEFAULT")
        self.loader.execute(f"INSERT INTO split {ROWS.format(200)}")
        self.assertEqual(self.value(count("split")), 10)

    def test_reload_under_ones_own_cursor_raises_an_error(self):
        self.db.execute(f"BEGIN; DECLARE c CURSOR FOR {count('t')}; {reload('t')}")
        with self.assertRaises(psycopg.errors.SerializationFailure):
            self.rows("FETCH c")
