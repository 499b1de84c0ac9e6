"""`data` in lof_outliers is the row that was scored, though a table's rows are not kept."""

from concurrent.futures import ThreadPoolExecutor

from harness import ServerTest, wait_until

DIFFERENT = """
    SELECT count(*), count(*) FILTER (WHERE o.data IS DISTINCT FROM to_jsonb(t))
    FROM lof_outliers('{0}', 'x', 3, 'id', {1}, top => 1000) o JOIN {0} t ON t.id = o.key::int"""


class Data(ServerTest):
    def test_children_views_and_added_columns(self):
        self.db.execute("""
            CREATE TABLE parent (gone int, id int, g int, x float8, note text, u uuid, b bool);
            ALTER TABLE parent DROP gone;
            CREATE TABLE child (b bool, own int, note text, u uuid, x float8, g int, id int);
            ALTER TABLE child INHERIT parent;
            CREATE VIEW rows AS
                SELECT i id, i % 2 g, sin(i) x, md5(i::text)::uuid u, i % 3 = 0 b,
                       repeat(md5(i::text), nullif(i % 9, 0) * i * 20) note
                FROM generate_series(1, 60) i;
            INSERT INTO parent (id, g, x, u, b, note) SELECT * FROM rows WHERE id <= 30;
            INSERT INTO child (id, g, x, u, b, note) SELECT * FROM rows WHERE id > 30;
            ALTER TABLE parent ADD later numeric DEFAULT 1.50;
            UPDATE parent SET x = x + 1 WHERE id % 4 = 0;
            CREATE MATERIALIZED VIEW stored AS TABLE parent""")
        for source in "parent", "rows", "stored":
            for options in "NULL", "'g'", "'g', 'stored'":
                with self.subTest(source=source, options=options):
                    self.assertEqual(self.rows(DIFFERENT.format(source, options)), [(60, 0)])

    def test_generated_columns(self):
        """From PostgreSQL 18 one may be virtual, and so missing from the stored row."""
        kind = "VIRTUAL" if self.db.info.server_version >= 180000 else "STORED"
        self.db.execute(f"""
            CREATE TABLE t (id int, x float8, twice float8 GENERATED ALWAYS AS (2 * x) {kind});
            INSERT INTO t SELECT i, sin(i) FROM generate_series(1, 60) i""")
        self.assertEqual(self.rows(DIFFERENT.format("t", "NULL")), [(60, 0)])

    def test_wide_rows_are_neither_held_nor_sorted(self):
        """The notes take 10 MB."""
        self.db.execute("""
            CREATE TABLE wide AS SELECT i id, i % 2 g, sin(i) x, repeat('n', 1000) note
                                 FROM generate_series(1, 10000) i;
            SET lof.max_memory = '4MB'; SET work_mem = '4MB'; SET temp_file_limit = 0""")
        notes = self.rows("SELECT data ->> 'note' FROM lof_outliers('wide', 'x', 3, 'id', 'g')")
        self.assertEqual(set(notes), {("n" * 1000,)})

    def test_rows_that_are_replaced_and_vacuumed_during_the_call(self):
        """The reference is read last, and waits."""
        self.db.execute("""
            CREATE TABLE t AS SELECT i id, sin(i) x, 'old' note FROM generate_series(1, 30) i;
            CREATE VIEW late AS SELECT cos(i) x FROM generate_series(1, 30) i
                                WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL;
            SELECT pg_advisory_lock(1)""")
        query = (
            "SELECT data ->> 'note' FROM lof_outliers('t', 'x', 3, 'id', NULL, 'late', top => 30)"
        )
        with ThreadPoolExecutor() as pool:
            call = pool.submit(self.connect().execute, query)
            try:
                wait_until(lambda: self.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
                for command in "UPDATE t SET note = 'new'", "VACUUM t", "UPDATE t SET note = 'end'":
                    self.db.execute(command)
            finally:
                self.db.execute("SELECT pg_advisory_unlock(1)")
        self.assertEqual(call.result().fetchall(), [("old",)] * 30)
