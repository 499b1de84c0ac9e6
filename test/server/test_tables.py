"""The table functions on tables as users hold them: keyless, partitioned, wide or oddly encoded."""

import psycopg

from harness import ServerTest

FAMILIES = """
    CREATE TABLE plain AS SELECT i % 2 AS side, sin(i) AS x FROM generate_series(1, 30) i;
    CREATE MATERIALIZED VIEW frozen AS TABLE plain;
    CREATE TABLE split (LIKE plain) PARTITION BY LIST (side);
    CREATE TABLE split_0 PARTITION OF split FOR VALUES IN (0);
    CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1);
    INSERT INTO split TABLE plain;
    CREATE TABLE parent AS SELECT * FROM plain WHERE side = 0;
    CREATE TABLE child () INHERITS (parent);
    INSERT INTO child SELECT * FROM plain WHERE side = 1;
"""
ADDRESS = "jsonb_build_array(tableoid, ctid)::text"


class Keys(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(FAMILIES)

    def assert_keys(self, table, key, arguments=""):
        """Each key leads to the row that has its score."""
        self.assertEqual(
            self.rows(f"SELECT key, score FROM lof_table('{table}', 'x', 3{arguments}) ORDER BY 1"),
            self.rows(f"SELECT {key}, lof(x, 3) OVER () FROM {table} ORDER BY 1"),
        )

    def test_ctid_is_the_default(self):
        for table in "plain", "frozen", "split_0":
            self.assert_keys(table, "ctid::text")
        self.assertEqual(self.value("SELECT count(key::tid) FROM lof_outliers('plain')"), 20)
        self.assertIn(">ctid<", self.value("SELECT lof_report('plain', threshold => 0.5)"))

    def test_children_add_tableoid(self):
        for table in "split", "parent":
            self.assert_keys(table, ADDRESS)

    def test_children_add_tableoid_to_a_named_ctid(self):
        for table in "split", "parent":
            self.assert_keys(table, ADDRESS, ", 'ctid'")

    def test_a_reference_has_its_own_keys(self):
        self.db.execute(
            "CREATE TABLE keyed AS TABLE plain; ALTER TABLE keyed ADD id serial PRIMARY KEY"
        )
        for source, reference, source_key, reference_key in (
            ("plain", "split", "ctid::text", ADDRESS),
            ("parent", "plain", ADDRESS, "ctid::text"),
            ("plain", "keyed", "ctid::text", "id::text"),
        ):
            same = self.value(f"""
                SELECT count(*) FROM lof_neighbors('{source}', 'x', 1, reference => '{reference}')
                JOIN (SELECT {source_key} AS key, x FROM {source}) s USING (key)
                JOIN (SELECT {reference_key} AS neighbor, x FROM {reference}) r USING (neighbor, x)
            """)
            self.assertEqual(same, 30)

    def test_views_and_foreign_tables_need_key_columns(self):
        self.db.execute("""
            CREATE VIEW v AS TABLE plain;
            CREATE EXTENSION file_fdw;
            CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
            CREATE FOREIGN TABLE far PARTITION OF split DEFAULT
                SERVER files OPTIONS (filename '/dev/null');
        """)
        for table in "v", "far", "split":
            with self.assertRaisesRegex(psycopg.errors.InvalidParameterValue, "key_columns"):
                self.rows(f"SELECT * FROM lof_table('{table}')")


class DefaultColumns(ServerTest):
    def scored(self, table):
        notices = []
        self.db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        self.rows(f"SELECT * FROM lof_table('{table}', key_columns => 'name')")
        return notices[0].rpartition(": ")[2]

    def test_partitions_leave_out_what_their_parents_do(self):
        self.db.execute("""
            CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, line serial, year int, month int,
                            name text, x real) PARTITION BY LIST (year);
            CREATE TABLE years PARTITION OF t DEFAULT PARTITION BY LIST (month);
            CREATE TABLE leaf (x real, name text, month int, year int, line int NOT NULL,
                               id int NOT NULL);
            ALTER TABLE years ATTACH PARTITION leaf DEFAULT;
        """)
        self.assertEqual(self.scored("years"), "x")
        self.assertEqual(self.scored("leaf"), "x")

    def test_children_leave_out_what_their_parents_do(self):
        self.db.execute("""
            CREATE TABLE shops (shop int PRIMARY KEY);
            CREATE TABLE t (id int PRIMARY KEY, shop int REFERENCES shops, name text, x real);
            CREATE TABLE counted (line serial);
            CREATE TABLE child (y real) INHERITS (t, counted);
        """)
        self.assertEqual(self.scored("child"), "x, y")


class Data(ServerTest):
    def test_json_that_jsonb_cannot_hold(self):
        self.db.execute("CREATE TABLE t (id serial PRIMARY KEY, x real, j json, js json[])")
        odd = [r'{"a": "\u0000"}', r'"\ud800"', "1e999999"]
        for x, value in enumerate([*odd, '{"a": 1}']):
            self.db.execute("INSERT INTO t (x, j) VALUES (%s, %s::text::json)", [x * x, value])
        self.db.execute("UPDATE t SET js = ARRAY[j]")
        rows = self.rows("SELECT data->'j', data->'js' FROM lof_outliers('t', k => 1) ORDER BY key")
        self.assertEqual(rows[:3], self.rows("SELECT j::text, js::text FROM t ORDER BY id LIMIT 3"))
        self.assertEqual(rows[3], ({"a": 1}, [{"a": 1}]))

    def create_wide(self, name, count, kind):
        columns = ", ".join(f"sin(i * {j})::{kind} AS c{j}" for j in range(1, count + 1))
        self.db.execute(f"CREATE TABLE {name} AS SELECT i, {columns} FROM generate_series(1, 5) i")

    def test_wide_reference(self):
        self.create_wide("t", 1599, "real")
        query = """SELECT count(*) FROM t JOIN lof_outliers('t', k => 2, key_columns => 'i',
                   reference => 't') ON data = to_jsonb(t)"""
        self.assertEqual(self.value(query), 5)

    def test_wide_reference_of_other_types(self):
        """The scores are those of the same numbers as one array."""
        self.create_wide("t", 833, "real")
        self.create_wide("other", 833, "float8")
        self.db.execute("DELETE FROM other WHERE i = 5")
        columns = ", ".join(f"c{j}" for j in range(1, 834))
        for table in "t", "other":
            self.db.execute(f"CREATE VIEW {table}_v AS SELECT i, ARRAY[{columns}] v FROM {table}")
        query = """SELECT key, score, status FROM lof_outliers(%s, k => 2, key_columns => 'i',
                   reference => %s, method => 'lof', scale => 'none') ORDER BY key"""
        scores = self.rows(query, "t", "other")
        self.assertEqual(len(scores), 5)
        self.assertEqual(scores, self.rows(query, "t_v", "other_v"))

    def test_wide_reference_that_lacks_a_partition(self):
        self.create_wide("t", 833, "real")
        self.db.execute("""
            ALTER TABLE t ADD shop int DEFAULT 1;
            CREATE TABLE other AS TABLE t;
            CREATE TABLE empty (LIKE t);
            UPDATE t SET shop = i - 1 WHERE i < 4;
        """)
        query = """SELECT count(*), count(score)
                   FROM lof_table('t', NULL, 2, 'i', 'shop', reference => %s)"""
        self.assertEqual(self.rows(query, "other"), [(5, 3)])
        self.assertEqual(self.rows(query, "empty"), [(5, 0)])


class Text(ServerTest):
    def test_report_of_a_key_with_no_unicode_form(self):
        for encoding, key, shown in (
            ("WIN1252", r"\351\201z", "&#233;&#65533;z"),
            ("EUC_JP", r"\244\242\251\241z", "&#12354;&#65533;z"),
            ("MULE_INTERNAL", r"a\201\351z", "a&#65533;z"),
        ):
            name = f"{self.dbname}_{encoding.lower()}"
            self.administer(
                f"CREATE DATABASE {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
            )
            self.addCleanup(self.administer, f"DROP DATABASE {name} WITH (FORCE)")
            self.db = self.connect(
                dbname=name, client_encoding="LATIN1" if "MULE" in encoding else "UTF8"
            )
            self.db.execute(f"""
                CREATE EXTENSION lof;
                CREATE TABLE t AS SELECT E'{key}' || i AS id, i * i AS x
                FROM generate_series(1, 5) i
            """)
            self.assertIn(
                f">{shown}5<", self.value("SELECT lof_report('t', 'x', 2, 'id', threshold => 0.5)")
            )

    def test_partitions_of_different_collations(self):
        self.db.execute("""
            CREATE TABLE t (id int PRIMARY KEY, shop text COLLATE "C", x real);
            CREATE TABLE other (shop text COLLATE "POSIX", x real);
        """)
        with self.assertRaisesRegex(psycopg.errors.CollationMismatch, '"shop" has another'):
            self.rows("SELECT lof_table('t', partition_by => 'shop', reference => 'other')")

    def test_ends_of_different_collations(self):
        self.db.execute("""
            CREATE TABLE edges (a text COLLATE "C", b text COLLATE "POSIX", distance real);
            INSERT INTO edges VALUES ('a', 'b', 1);
        """)
        with self.assertRaisesRegex(psycopg.errors.CollationMismatch, "sources cannot be matched"):
            self.rows("SELECT lof_graph('edges')")


class Neighbors(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute("""
            CREATE TABLE t AS SELECT i AS id, i % 3 AS shop, (1 - i % 2) * sqrt(i) AS x
            FROM generate_series(1, 20000) i
        """)

    def test_rows_are_streamed(self):
        self.db.execute("SET temp_file_limit = '5MB'")
        for options, key in ("", 1), (", 'shop'", 3), (", reference => 't'", 1):
            with self.subTest(options):
                distances = self.rows(f"""
                    SELECT distance FROM lof_neighbors('t', 'x', 20, 'id'{options},
                                                       duplicates => 'infinite')
                    WHERE key = '{key}' LIMIT 5
                """)
                self.assertEqual(distances, [(0,)] * 5)

    def test_rescans_of_partitions_read_from_a_file(self):
        self.db.execute("SET work_mem = '64kB'; DELETE FROM t WHERE x = 0 OR id > 8000")
        self.db.execute("SET enable_material = off")
        rows = self.rows("""
            SELECT (SELECT neighbor::int FROM lof_neighbors('t', 'x', 1, 'id', 'shop')
                    WHERE key = id::text LIMIT 1)
            FROM unnest('{20, 9, 30, 22, 20}'::int[]) id
        """)
        self.assertEqual(rows, [(26,), (None,), (36,), (28,), (26,)])

    def test_the_first_catalog_gives_the_same_rows(self):
        self.db.execute("DELETE FROM t WHERE id > 200")
        query = "SELECT * FROM lof_neighbors('t', 'x', 2, 'id', 'shop', duplicates => 'spread')"
        expected = self.rows(query)
        self.db.execute("DROP EXTENSION lof; CREATE EXTENSION lof VERSION '0.1.0'")
        self.assertEqual(self.rows(query), expected)
