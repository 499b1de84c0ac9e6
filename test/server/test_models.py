"""Stored models across dumps, copies, connections and memory limits."""

import hashlib
import struct
import tempfile

from psycopg import errors

from harness import ServerTest, slow
from sample import NO_SPILLING

ROWS = """
    SELECT i AS id, ARRAY[sin(i), cos(i * 1.7), i %% 7] AS features FROM generate_series(1, %s) i
"""
# The models that are open, or were until their memory was reclaimed.
CACHED = "SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'lof model'"


def by_the_manual(values=(0, 1, 3, 7), name=b"x", k_distance=3.0, rows=4):
    """The model of four numbers at k = 2, laid out as docs/model-format.md says."""
    body = struct.pack("<7i3d", 2, 2, 0, 0, 0, 0, 0, 2, 1.5, 0)
    body += struct.pack("<3id", 1, rows, 4, 1.5)
    body += struct.pack("<3i", 1, 1, len(name)) + name
    body += struct.pack("<2di2d", 0.25, 0.5, 1, 0, 1)
    body += struct.pack("<4d", *values)
    body += struct.pack("<4d", k_distance, 2, 3, 6)
    body += struct.pack("<5d", 1, 2 / 5, 1 / 3, 2 / 5, 1 / 5)
    return b"LOF\1" + hashlib.sha256(body).digest() + body


class ModelTest(ServerTest):
    def create_rows(self, count):
        self.db.execute(f"CREATE TABLE points AS {ROWS % count}")

    def create_models(self):
        """One model small enough to stay in its row, and two that are stored out of line."""
        self.create_rows(2000)
        self.db.execute("""
            CREATE TABLE models AS
            SELECT n, (SELECT lof_fit(features, 3, options) FROM points WHERE id <= n) AS model
            FROM (VALUES (10, '{}'::jsonb), (1000, '{"metric": "mahalanobis", "k_max": 9}'),
                         (2000, '{"method": "loop", "scale": "robust"}')) v (n, options)""")


class Transport(ModelTest):
    SCORES = """
        SELECT n, lof_predict_detail(model, ARRAY[x / 7.0, 0, x])::text
        FROM {}, generate_series(1, 9) x ORDER BY n, x"""

    def test_dump_and_restore(self):
        self.create_models()
        self.db.execute("""
            CREATE MATERIALIZED VIEW fitted AS SELECT 1, lof_fit(features) FROM points;
            CREATE VIEW everything AS TABLE models UNION ALL TABLE fitted""")
        query = self.SCORES.format("everything")
        for options in ["-Fc"], ["-Fc", "--inserts"]:
            restored = self.create_database()
            with self.subTest(options), tempfile.NamedTemporaryFile() as dump:
                self.cluster.run("pg_dump", *options, "-f", dump.name, dbname=self.dbname)
                self.cluster.run("pg_restore", "--exit-on-error", "-d", restored, dump.name)
                found = self.connect(dbname=restored).execute(query).fetchall()
                self.assertEqual(found, self.rows(query))
                self.assertEqual(len(found), 36)

    def test_binary_copy(self):
        self.create_models()
        other = self.connect()
        other.execute("CREATE TABLE copied (LIKE models)")
        with self.db.cursor().copy("COPY models TO STDOUT (FORMAT binary)") as source:
            data = b"".join(source)
        with other.cursor().copy("COPY copied FROM STDIN (FORMAT binary)") as target:
            target.write(data)
        found = other.execute(self.SCORES.format("copied")).fetchall()
        self.assertEqual(found, self.rows(self.SCORES.format("models")))

        damaged = data[:-100] + bytes([data[-100] ^ 1]) + data[-99:]
        with (
            self.assertRaisesRegex(errors.InvalidBinaryRepresentation, "checksum"),
            other.cursor().copy("COPY copied FROM STDIN (FORMAT binary)") as target,
        ):
            target.write(damaged)

    def test_names_survive_another_encoding(self):
        model = self.value("""
            SELECT lof_fit(r, 2)::text FROM (SELECT i AS größe FROM generate_series(1, 5) i) r""")
        self.administer("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        self.addCleanup(self.administer, "DROP DATABASE latin WITH (FORCE)")
        latin = self.connect(dbname="latin", client_encoding="UTF8")
        latin.execute("CREATE EXTENSION lof")
        query = """
            SELECT columns, influence
            FROM CAST(%s AS lof_model) m, lof_model_info(m), lof_predict_detail(m, ROW(9))"""
        self.assertEqual(latin.execute(query, [model]).fetchone(), (["größe"], {"größe": 1}))

    def test_a_name_that_is_not_utf8_is_left_out(self):
        self.administer("CREATE DATABASE bytes ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
        self.addCleanup(self.administer, "DROP DATABASE bytes WITH (FORCE)")
        self.db = self.connect(dbname="bytes", client_encoding="UTF8")
        self.db.execute(r"""
            CREATE EXTENSION lof;
            CREATE TABLE t AS SELECT i AS a, i % 3 AS b FROM generate_series(1, 9) i;
            DO $$ BEGIN EXECUTE format('ALTER TABLE t RENAME a TO %I', E'caf\351'); END $$""")
        query = "SELECT (lof_model_info(lof_fit(t, 2))).columns FROM t"
        self.assertEqual(self.value(query), [None, "b"])

    @slow
    def test_the_largest_model_is_dumped_and_restored(self):
        self.db.execute("""
            CREATE TABLE models AS
            SELECT 1 AS n, lof_fit(i * 1.01 ^ (i % 90), 1, '{"k_max": 1000}') AS model
            FROM generate_series(1, 16750) i""")
        self.assertGreater(self.value("SELECT pg_column_size(model) FROM models"), 255 * 2**20)
        restored = self.create_database()
        with tempfile.NamedTemporaryFile() as dump:
            self.cluster.run("pg_dump", "-Fc", "-Z0", "-f", dump.name, dbname=self.dbname)
            self.cluster.run("pg_restore", "--exit-on-error", "-d", restored, dump.name)
        query = "SELECT lof_predict(model, 1234.5) FROM models"
        self.assertEqual(self.connect(dbname=restored).execute(query).fetchall(), self.rows(query))

    @slow
    def test_noise_cannot_take_a_model_past_the_limit(self):
        """Only the search merges the last row, and then every row needs a count of its copies."""
        with self.assertRaises(errors.ProgramLimitExceeded):
            self.db.execute("""
                SELECT lof_fit(x, 1, '{"k_max": 100, "method": "knn"}')
                FROM (SELECT generate_series(1, 331000)::float8 UNION ALL SELECT 1 + 2e-16) s (x)
            """)


class Format(ServerTest):
    def predict(self, model):
        return self.value("SELECT lof_predict(%s::bytea::text::lof_model, 12)", model)

    def test_a_model_written_from_the_manual_is_read(self):
        self.assertAlmostEqual(self.predict(by_the_manual()), 9 / 4, 14)

    def test_a_right_checksum_does_not_excuse_wrong_contents(self):
        for part, change in [
            ("values", {"values": (0, 1, float("inf"), 7)}),
            ("values", {"values": (0, 1, float("nan"), 7)}),
            ("field names", {"name": b"\xff"}),
            ("field names", {"name": b"a\0b"}),
            ("k-distances", {"k_distance": -1}),
            ("points", {"rows": 3}),
        ]:
            with (
                self.subTest(change),
                self.assertRaisesRegex(errors.InvalidBinaryRepresentation, f'"{part}"'),
            ):
                self.predict(by_the_manual(**change))

    def test_any_changed_or_lost_byte_is_an_error(self):
        model = by_the_manual()
        for at in range(len(model)):
            for damaged in model[:at], model[:at] + bytes([model[at] ^ 4]) + model[at + 1 :]:
                with self.assertRaises((errors.DataError, errors.FeatureNotSupported)):
                    self.predict(damaged)

    def test_damage_that_bypassed_input_is_an_error(self):
        self.db.execute("CREATE CAST (bytea AS lof_model) WITHOUT FUNCTION")
        for damaged in b"", by_the_manual()[:20], by_the_manual()[:-1] + b"\0":
            for call in (
                "lof_predict(%s::bytea::lof_model, 1)",
                "lof_model_info(%s::bytea::lof_model)",
            ):
                with self.assertRaises(errors.InvalidBinaryRepresentation):
                    self.value(f"SELECT {call}", damaged)


class Cache(ModelTest):
    def setUp(self):
        super().setUp()
        # Under `knn` at k = 1, -1 scores n + 1 against the numbers from n up.
        self.db.execute("""
            CREATE FUNCTION fit(n int, size int = 500) RETURNS lof_model RETURN (
                SELECT lof_fit(i, 1, '{"method": "knn"}') FROM generate_series(n, n + size) i);
            CREATE TABLE models AS SELECT fit(0) AS model;
            CREATE FUNCTION score() RETURNS float8 LANGUAGE plpgsql AS $$
            DECLARE m lof_model := (SELECT model FROM models);
            BEGIN RETURN lof_predict(m, -1); END $$""")

    def test_a_replaced_model_is_never_served(self):
        other = self.connect()
        with self.db.transaction():
            self.assertEqual(self.value("SELECT score()"), 1)
            other.execute("UPDATE models SET model = fit(1)")
            self.assertEqual(self.value("SELECT score()"), 2)
            self.db.execute("SAVEPOINT s; UPDATE models SET model = fit(2)")
            self.assertEqual(self.value("SELECT score()"), 3)
            self.assertEqual(other.execute("SELECT score()").fetchone(), (2,))
            self.db.execute("ROLLBACK TO s")
            self.assertEqual(self.value("SELECT score()"), 2)
            self.db.execute("TRUNCATE models; INSERT INTO models VALUES (fit(3))")
            self.assertEqual(self.value("SELECT score()"), 4)
        self.assertEqual(other.execute("SELECT score()").fetchone(), (4,))

    def test_one_variable_holds_many_models(self):
        self.db.execute("""
            DO $$ DECLARE m lof_model; BEGIN
                FOR n IN 1..50 LOOP
                    m := fit(n % 7);
                    ASSERT lof_predict(m, -1) = n % 7 + 1;
                END LOOP;
            END $$""")

    def test_an_open_model_is_not_fetched_again(self):
        self.db.execute("UPDATE models SET model = fit(0, 100000)")

        def pages(calls):
            query = f"""
                EXPLAIN (ANALYZE, BUFFERS, FORMAT json)
                SELECT lof_predict(model, x) FROM models, generate_series(1, {calls}) x"""
            plan = self.value(query)[0]["Plan"]
            return plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]

        self.assertGreater(pages(1), 200)
        self.assertLess(pages(1000), 20)

    def test_the_cache_is_bounded(self):
        query = "SELECT bool_and(lof_predict(fit(n, %s), -1) = n + 1) FROM generate_series(1, %s) n"
        self.db.execute("SET lof.max_memory = '16MB'")
        self.assertTrue(self.value(query, 5, 1000))
        self.assertEqual(self.value(CACHED), 512)
        # Each of these holds at least the 320 kB that it stores.
        self.assertTrue(self.value(query, 20000, 60))
        self.assertIn(self.value(CACHED), range(2, 16384 // 320 + 1))

    def test_the_cache_uses_the_memory_that_is_free(self):
        """Open, these take over half of the limit."""
        self.db.execute("""
            INSERT INTO models SELECT fit(n, 20000) FROM generate_series(1, 11) n;
            SET lof.max_memory = '16MB'; SELECT lof_predict(model, -1) FROM models""")
        self.assertEqual(self.value(CACHED), 12)

    def test_an_open_model_counts_toward_the_limit(self):
        self.db.execute("UPDATE models SET model = fit(0, 200000); SET lof.max_memory = '4MB'")
        self.db.execute(NO_SPILLING)
        with self.assertRaises(errors.ConfigurationLimitExceeded):
            self.value("SELECT score()")
        self.db.execute("RESET lof.max_memory")
        self.assertEqual(self.value("SELECT score()"), 1)

    def test_idle_models_give_way_to_other_calls(self):
        """A call needs no higher limit beside a cached model than it does alone."""
        self.create_rows(30000)
        self.db.execute(NO_SPILLING)
        query = "SELECT cardinality(lof_score(features)) FROM points"

        def fits_in(megabytes):
            self.db.execute(f"SET lof.max_memory = '{megabytes}MB'; SET lof.threads = 1")
            try:
                return self.value(query) == 30000
            except errors.ConfigurationLimitExceeded:
                return False

        least = next(filter(fits_in, range(1, 100)))
        self.db.execute("RESET lof.max_memory; UPDATE models SET model = fit(0, 200000)")
        self.assertEqual(self.value("SELECT score()"), 1)
        self.assertTrue(fits_in(least))
        self.db.execute("RESET lof.max_memory")
        self.assertEqual(self.value("SELECT score()"), 1)

    def test_a_model_in_use_outlasts_calls_within_its_call(self):
        """The cast runs while the outer model is open, and fills the cache with others."""
        self.db.execute("""
            CREATE TYPE boxed AS (x int);
            CREATE FUNCTION unbox(b boxed) RETURNS float8 LANGUAGE plpgsql AS $$ BEGIN
                PERFORM lof_predict(fit(n, 20000), 0) FROM generate_series(1, 20) n;
                RETURN 1.0 / b.x;
            END $$;
            CREATE CAST (boxed AS float8) WITH FUNCTION unbox;
            SET lof.max_memory = '8MB'""")
        self.assertEqual(self.value("SELECT lof_predict(model, ROW(-1)::boxed) FROM models"), 1)

        # An error lets go of the model, so that the next call can evict it.
        with self.assertRaises(errors.DivisionByZero):
            self.value("SELECT lof_predict(model, ROW(0)::boxed) FROM models")
        self.db.execute("SET lof.max_memory = '1GB'; UPDATE models SET model = fit(0, 100000)")
        self.db.execute("SELECT score(); SET lof.max_memory = '1MB'; SELECT score()")
        self.assertEqual(self.value(CACHED), 1)

    def test_parallel_workers_give_the_same_scores(self):
        self.create_rows(5000)
        query = """
            SELECT count(*) FROM points WHERE lof_predict((TABLE models), -id) = id"""
        self.db.execute("""
            SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
            SET parallel_leader_participation = off""")
        self.assertIn("Parallel Seq Scan on points", str(self.rows(f"EXPLAIN {query}")))
        self.assertEqual(self.value(query), 5000)
