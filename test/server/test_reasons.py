"""A reason names the right column, and quotes no range that holds the row's own value."""

import re

import psycopg

from harness import ServerTest

CLAIM = re.compile(
    r"is (?:missing, taken as )?(\S+)(?:;| \()[^;()]*?neighbours?(?: have| has)? "
    r"([^\s;)]+)(?: to ([^\s;)]+))?"
)


class Ranges(ServerTest):
    def test_no_range_holds_the_value(self):
        self.db.execute("""
            SELECT setseed(0.5);
            CREATE TABLE t (id int PRIMARY KEY, a float8, b int, c numeric);
            INSERT INTO t SELECT i, exp(6 * random()), 4 * random(),
                                 CASE WHEN i % 9 > 0 THEN round((1 / random())::numeric, 1) END
            FROM generate_series(1, 400) i""")
        for options in (
            "'a'",
            "'c'",
            "NULL",
            "metric => 'cosine'",
            "metric => 'mahalanobis'",
            "reference => 't'",
        ):
            reasons = self.rows(
                f"SELECT reason FROM lof_outliers('t', {options}, top => 400, method => 'lof')"
            )
            self.assertGreater(len(reasons), 350)
            with self.subTest(options=options):
                for (reason,) in reasons:
                    claims = CLAIM.findall(reason)
                    self.assertTrue(claims or reason.startswith("the same as"), reason)
                    for value, low, high in claims:
                        self.assertFalse(float(low) <= float(value) <= float(high or low), reason)

    def test_an_outlier_midway_between_two_clusters(self):
        self.db.execute("""
            CREATE VIEW t AS SELECT x AS id, x
            FROM unnest('{1,2,3,4,500,996,997,998,999}'::int[]) x""")
        self.assertEqual(
            self.value(
                "SELECT reason FROM lof_outliers('t', 'x', 3, 'id', top => 1, method => 'lof')"
            ),
            "x is 500; 2 of its 4 neighbours have 996 to 997",
        )

    def test_neighbours_finer_than_the_type_are_not_rounded_to_the_value(self):
        for old, new, reason in (
            ("timestamp '2024-01-05' + i * interval '1 h'", "date '2024-01-05'",
             "is 2024-01-05 00:00:00; its neighbours have "
             "2024-01-05 01:00:00 to 2024-01-05 02:00:00"),
            ("5 + i / 1000.0", "5::money", "is 5.000; its neighbours have 5.001 to 5.002"),
        ):  # fmt: skip
            model = f"(SELECT lof_fit({old}, 2) FROM generate_series(1, 5) i)"
            with self.subTest(new=new):
                self.assertIn(
                    reason, self.value(f"SELECT (lof_predict_detail({model}, {new})).reason")
                )


class Names(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute("""
            CREATE TABLE pay (shop int, amount numeric, "Fee" int) PARTITION BY LIST (shop);
            CREATE TABLE pay_0 PARTITION OF pay FOR VALUES IN (0);
            CREATE TABLE pay_1 PARTITION OF pay DEFAULT;
            INSERT INTO pay SELECT i % 2, 100 + i, i % 5 FROM generate_series(1, 100) i;
            CREATE VIEW seen AS SELECT * FROM pay;
            SET enable_partitionwise_aggregate = on""")

    def test_a_reason_names_the_column_that_was_fitted(self):
        for features, new, start in (
            ("amount", "9000", "amount is 9000"),
            ("amount::float8", "9000", "amount is 9000"),
            ('(amount, "Fee")', "(150, 70)", "Fee is 70"),
            ("(amount, amount, -amount)", "(150, 9000, -150)", "f2 is 9000"),
            ("amount + 1", "9000", "features is 9000"),
        ):
            model = f"(SELECT lof_fit({features}) FROM pay)"
            reason = self.value(f"SELECT (lof_predict_detail({model}, {new})).reason")
            with self.subTest(features=features):
                self.assertIn(start, reason)

    def test_names_are_found_in_any_plan(self):
        for source in (
            "pay_0",
            "pay GROUP BY shop",
            "seen GROUP BY ROLLUP (shop)",
            "pay JOIN (VALUES (0), (1)) v (shop) USING (shop) GROUP BY shop",
            "(SELECT * FROM pay ORDER BY amount LIMIT 90) s",
            '(SELECT amount, "Fee" FROM pay_0 UNION ALL SELECT amount, "Fee" FROM pay_1) s',
            'unnest(ARRAY[1, 2], ARRAY[3, 4]) u (amount, "Fee")',
        ):
            models = f'WITH m AS MATERIALIZED (SELECT lof_fit((amount, "Fee"), 1) FROM {source})'
            with self.subTest(source=source):
                self.assertEqual(
                    self.value(f"{models} SELECT DISTINCT columns FROM m, lof_model_info(lof_fit)"),
                    ["amount", "Fee"],
                )


class Subscripts(ServerTest):
    """Rows 1 to 3 are each far out in the element that holds 900."""

    def setUp(self):
        super().setUp()
        self.db.execute("""
            CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 1, v int[]);
            INSERT INTO t (id, v) SELECT i, format('[0:2]={%s,%s,%s}', i % 3, i % 5, i % 7)::int[]
            FROM generate_series(4, 100) i;
            INSERT INTO t (id, v)
            VALUES (1, '[0:2]={900,1,1}'), (2, '{1,900,1}'), (3, '[-5:-3]={1,1,900}')""")
        self.places = self.rows(
            "SELECT id, array_position(v, 900) FROM t WHERE id <= 3 ORDER BY id"
        )

    def test_tables(self):
        for columns in ("v", "n, v"):
            page = self.value("SELECT lof_report('t', %s, method => 'lof')", columns)
            for key, place in self.places:
                ((reason, influence),) = self.rows(
                    """SELECT reason, influence FROM lof_outliers('t', %s, method => 'lof')
                       WHERE key::int = %s""",
                    columns,
                    key,
                )
                self.assertIn(f"v[{place}] is 900", reason)
                self.assertEqual(max(influence, key=influence.get), f"v[{place}]")
                self.assertIn(f"v[{place}] is 900", page)

    def test_models(self):
        for key, place in self.places:
            reason = self.value(
                "SELECT reason FROM t, lof_predict_detail((SELECT lof_fit(v) FROM t WHERE id > 3),"
                " v) WHERE id = %s",
                key,
            )
            self.assertIn(f"[{place}] is 900", reason)

    def test_errors(self):
        self.db.execute("UPDATE t SET v[-4] = NULL WHERE id = 3")
        for function in ("lof(v", "lof_stream(v, 2, 5"):
            with self.assertRaisesRegex(psycopg.Error, "element -4 of"):
                self.rows(f"SELECT {function}, missing => 'error') OVER (ORDER BY id DESC) FROM t")
