"""Every function works wherever the extension and its data are put."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import psycopg

import backend
import calls
from harness import CRASH, Cluster, wait_until
from sample import SampleTest

SCHEMA = '"Odd ""Name"". x"'
HAS_REPLAYED = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
IS_READING = "SELECT 1 FROM pg_locks WHERE relation = 'points'::regclass"


class Installation(SampleTest):
    def setUp(self):
        super().setUp()
        self.expected = self.digests()
        self.db.execute(f"""
            DROP EXTENSION lof;
            DO $$ BEGIN CREATE ROLE analyst LOGIN; EXCEPTION WHEN duplicate_object THEN END $$;
            GRANT CREATE ON DATABASE {self.dbname} TO analyst;
            GRANT ALL ON SCHEMA public TO analyst;
            GRANT SELECT ON points, edges TO analyst;
        """)
        self.superuser, self.db = self.db, self.connect(user="analyst")
        self.db.execute(f"""
            CREATE SCHEMA {SCHEMA};
            CREATE EXTENSION lof SCHEMA {SCHEMA};
            SET search_path = public, {SCHEMA};
        """)

    def test_a_plain_user_installs_into_a_quoted_schema(self):
        self.assertEqual(self.digests(), self.expected)
        self.db.execute(f"DROP EXTENSION lof; DROP SCHEMA {SCHEMA}")

    def test_the_extension_moves_and_needs_no_search_path(self):
        self.create_views()
        self.db.execute("SET search_path = ''")
        self.assertEqual(self.view_digests(), self.expected)
        self.superuser.execute(f"""
            CREATE SCHEMA "Other place";
            ALTER EXTENSION lof SET SCHEMA "Other place";
            DROP SCHEMA {SCHEMA};
        """)
        self.assertEqual(self.view_digests(), self.expected)

    def test_a_plain_user_cannot_raise_the_memory_limit(self):
        """Before the library loads, PostgreSQL takes any value for a name with a dot."""
        early = self.connect(user="analyst", options="-c lof.max_memory=100GB")
        early.execute(f"SET lof.max_memory = '100GB'; SELECT {SCHEMA}.lof_score(1)")
        self.assertEqual(early.execute("SHOW lof.max_memory").fetchone(), ("2GB",))
        with self.assertRaises(psycopg.errors.InsufficientPrivilege):
            early.execute("SET lof.max_memory = '100GB'")

    def test_a_plain_user_cannot_pass_the_cap_on_threads(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("one CPU gives one thread anyway")
        self.superuser.execute(f"""
            ALTER ROLE analyst IN DATABASE {self.dbname} SET lof.max_threads = 1;
            INSERT INTO points SELECT id, ARRAY[sin(id), cos(id * 3), sin(id * 7)]
            FROM generate_series(1001, 50000) id;
        """)
        capped = self.connect(user="analyst")
        capped.execute("SET lof.threads = 8")
        query = f"SELECT count(score) FROM {SCHEMA}.lof_table('points')"
        running = ThreadPoolExecutor(1).submit(capped.execute, query)
        threads = set()
        while not running.done():
            threads.add(backend.status(capped.info.backend_pid, "Threads"))
        running.result()
        self.assertEqual(threads, {1})
        with self.assertRaises(psycopg.errors.InsufficientPrivilege):
            capped.execute("SET lof.max_threads = 8")


class Dumps(SampleTest):
    def test_views_and_materialized_views(self):
        """A restore refreshes under an empty search_path, and must first make the primary key."""
        expected = self.digests()
        self.create_views()
        self.create_views("MATERIALIZED VIEW", "stored")
        self.db.execute(f"""
            CREATE MATERIALIZED VIEW by_key AS SELECT key, score FROM lof_table('points');
            CREATE MATERIALIZED VIEW a_second_pass AS
                SELECT key, score FROM lof_table('by_key', 'score', key_columns => 'key');
            CREATE SCHEMA {SCHEMA};
            ALTER EXTENSION lof SET SCHEMA {SCHEMA};
        """)
        second_pass = "SELECT p::text AS result FROM a_second_pass p"
        for restore in self.restore_script, self.restore_archive:
            with self.subTest(restore.__name__):
                target = self.create_database()
                restore(target)
                copy = self.connect(dbname=target)
                self.assertEqual(self.view_digests(copy), expected)
                self.assertEqual(self.view_digests(copy, "stored"), expected)
                self.assertEqual(self.digest(second_pass, copy), self.digest(second_pass))

    def restore_script(self, target):
        script = self.cluster.run("pg_dump", dbname=self.dbname).stdout
        self.cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", dbname=target, input=script)

    def restore_archive(self, target):
        with tempfile.NamedTemporaryFile() as archive:
            self.cluster.run("pg_dump", "-Fc", "-f", archive.name, dbname=self.dbname)
            self.cluster.run("pg_restore", "-e", "-j2", "-d", target, archive.name)


class ForeignTables(SampleTest):
    def test_as_a_source(self):
        expected = self.digests()
        reader = self.connect(dbname=self.create_database())
        reader.execute(f"""
            CREATE EXTENSION lof;
            CREATE EXTENSION postgres_fdw;
            CREATE SERVER origin FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{self.cluster.host}', dbname '{self.dbname}', fetch_size '7');
            CREATE USER MAPPING FOR postgres SERVER origin;
            IMPORT FOREIGN SCHEMA public LIMIT TO (points) FROM SERVER origin INTO public;
            {calls.SETUP}
        """)
        self.assertEqual(self.digests(reader), expected)
        with self.assertRaisesRegex(psycopg.errors.InvalidParameterValue, "key_columns"):
            reader.execute("SELECT lof_table('points')")


class Standby(SampleTest):
    def test_queries_and_a_conflict_with_recovery(self):
        expected = self.digests()
        with Cluster({"max_standby_streaming_delay": 0}, standby_of=self.cluster) as standby:
            reader = standby.connect(self.dbname)
            self.addCleanup(reader.close)
            self.assertEqual(reader.execute("SELECT pg_is_in_recovery()").fetchone(), (True,))
            self.assertEqual(self.digests(reader), expected)

            self.load(20_000)
            with standby.connect(self.dbname) as monitor:
                self.conflict(reader, monitor)
            self.assertNotRegex(standby.log(), CRASH)

    def conflict(self, reader, monitor):
        """Replaying an exclusive lock stops the call that reads the table."""
        lsn = self.value("SELECT pg_current_wal_lsn()::text")
        wait_until(lambda: monitor.execute(HAS_REPLAYED, [lsn]).fetchone()[0])
        running = ThreadPoolExecutor(1).submit(reader.execute, calls.forever("lof_table"))
        wait_until(lambda: monitor.execute(IS_READING).fetchone())
        self.db.execute("TRUNCATE points")
        self.assertRegex(str(running.exception(timeout=60)), "conflict with recovery")
