"""Method auto reads new rows as it read their history, however they are typed or spelt."""

from harness import ServerTest

# Shop 1 has small amounts and shop 20 large ones, so a score shows whether the shop was known.
TABLES = """
    SELECT setseed(0.5);
    CREATE EXTENSION IF NOT EXISTS citext;
    CREATE TABLE shops (id int PRIMARY KEY);
    INSERT INTO shops SELECT generate_series(1, 200);
    CREATE TABLE base AS
    SELECT i AS id, n, round((n * 100 * (1 + random()))::numeric, 2) AS amount
    FROM generate_series(1, 600) i, LATERAL (SELECT 1 + i % 20) s (n);
"""

# The history's type and value, and another way to write its shop 20.
SPELLINGS = (
    ("citext", "'Shop ' || n", "'SHOP 20'::citext"),
    ("citext", "'Shop ' || n", "'Shop 20'::text"),
    ("citext", "'Shop ' || n", "'sHop 20'::text"),
    ("text", "'Shop ' || n", "'Shop 20'::citext"),
    ("char(12)", "'Shop ' || n", "'Shop 20'::text"),
)
NUMBERS = (("numeric(5, 2)", "n", "20"), ("int", "n", "20.0"))


class Spellings(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(TABLES)

    def create(self, declared, value, other):
        self.db.execute(f"""
            CREATE TABLE history (id int PRIMARY KEY, shop {declared}, amount numeric);
            INSERT INTO history SELECT id, {value}, amount FROM base;
            CREATE TABLE same AS SELECT id, shop, 150.0 AS amount FROM history WHERE id = 19;
            CREATE TABLE other AS SELECT id, {other} AS shop, amount FROM same""")

    def predicted(self, table, options=""):
        return self.value(f"""
            SELECT lof_predict(model::text::lof_model, {table})
            FROM {table}, lof_fit_table('history'{options})""")

    def referred(self, table):
        return self.value(f"""
            SELECT score
            FROM lof_outliers('{table}', key_columns => 'id', reference => 'history')""")

    def test_a_category(self):
        for case in (*SPELLINGS, ("int REFERENCES shops", "n", "20.0")):
            with self.subTest(case), self.db.transaction(force_rollback=True):
                self.create(*case)
                expected = self.predicted("same")
                self.assertEqual(self.predicted("other"), expected)
                self.assertEqual(self.referred("other"), expected)

    def test_a_pooled_group(self):
        for case in SPELLINGS + NUMBERS:
            with self.subTest(case), self.db.transaction(force_rollback=True):
                self.create(*case)
                expected = self.predicted("same", ", partition_by => 'shop'")
                self.db.execute("CREATE TABLE stranger AS SELECT '99' AS shop, amount FROM same")
                self.assertGreater(expected, self.predicted("stranger", ", partition_by => 'shop'"))
                self.assertEqual(self.predicted("other", ", partition_by => 'shop'"), expected)

    def test_one_value_under_a_nondeterministic_collation(self):
        if not self.value("SELECT count(*) FROM pg_collation WHERE collprovider = 'i'"):
            self.skipTest("needs ICU")
        self.db.execute("""
            CREATE COLLATION any_case (
                provider = icu, locale = '@colStrength=secondary', deterministic = false);
            CREATE TABLE t AS
            SELECT CASE id WHEN 7 THEN 'WEB' ELSE 'web' END COLLATE any_case AS way FROM base""")
        for scores in (
            "lof(way, method => 'auto') OVER ()",
            """unnest(lof_score(way, 1, '{"method": "auto"}'))""",
        ):
            self.assertEqual(len(self.rows(f"SELECT DISTINCT {scores} FROM t")), 1)

    def test_a_column_that_the_reference_holds_as_a_blob_is_left_out(self):
        self.create("bytea", "int4send(n)", "'20'::text")
        self.assertEqual(self.referred("other"), self.predicted("same"))
