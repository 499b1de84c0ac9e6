"""lof_findings on tables with known mistakes, and the reasons given for wide vectors."""

import math
import random
import re

import psycopg

from harness import ServerTest

# Thirty days of 200 sales. Nine in ten are paid by card, and each of twenty shops sells every day.
SALES = """
    SELECT setseed(0.3);
    CREATE TABLE sales (id int PRIMARY KEY, sold timestamp, shop text, paid text, grams float8,
                        price numeric, tax numeric, total numeric);
    INSERT INTO sales
    SELECT i, timestamp '2024-03-01' + i % 30 * interval '1 day' + random() * interval '1 day',
           chr(65 + i / 30 % 20), CASE WHEN random() < 0.9 THEN 'card' ELSE 'cash' END,
           round(500 + 200 * (random() + random())), price, tax, price + tax
    FROM (SELECT i, round((20 + 15 * (random() + random()))::numeric, 2) AS price,
                 round((2 + random() + random())::numeric, 2) AS tax
          FROM generate_series(1, 6000) i) drawn
"""
DAY = "sold::date = '2024-03-12'"
OTHER_DAY = "sold::date = '2024-03-20'"


class Findings(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(SALES)

    def spoil(self, change, condition):
        """Returns the keys of the rows changed."""
        changed = self.rows(f"UPDATE sales SET {change} WHERE {condition} RETURNING id::text")
        return {key for (key,) in changed}

    def findings(self, options=""):
        return self.rows(f"SELECT summary, columns, keys FROM lof_findings('sales' {options})")

    def assert_found(self, findings, keys, pattern):
        (summary, _, found), *others = [f for f in findings if keys & set(f[2])]
        self.assertEqual((set(found), others), (keys, []))
        self.assertRegex(summary, f"^{len(keys)} rows have {pattern}$")

    def test_two_days_in_other_units_come_first(self):
        cents = self.spoil("price = 100 * price, tax = 100 * tax, total = 100 * total", DAY)
        milligrams = self.spoil("grams = 1000 * grams", OTHER_DAY)
        findings = self.findings()[:2]
        self.assert_found(
            findings,
            cents,
            "price, tax and total about 100 times the usual, all with sold on 2024-03-12",
        )
        self.assert_found(
            findings, milligrams, "grams about 1,000 times the usual, all with sold on 2024-03-20"
        )
        self.assertCountEqual([f[1] for f in findings], [["price", "tax", "total"], ["grams"]])

    def test_unrelated_mistakes_on_one_day_stay_apart(self):
        filled = self.spoil("grams = -999", f"{DAY} AND id % 60 = 11")
        misspelt = self.spoil("paid = 'Card'", f"{DAY} AND id % 240 = 41")
        findings = self.findings()
        self.assert_found(findings, filled, "grams set to -999, .*, all with sold on 2024-03-12")
        self.assert_found(findings, misspelt, 'paid "Card", .*"card", all with sold on 2024-03-12')

    def test_what_most_of_the_table_shares_is_not_claimed(self):
        keys = self.spoil("grams = -999", "id % 191 = 0 AND paid = 'card'")
        self.assert_found(self.findings(), keys, 'grams set to -999, perhaps for "unknown"')

    def test_one_shop_for_some_days(self):
        keys = self.spoil(
            "grams = 1000 * grams",
            "shop = 'C' AND sold::date BETWEEN '2024-03-10' AND '2024-03-12'",
        )
        for options in "", ", partition_by => 'paid'":
            self.assert_found(
                self.findings(options),
                keys,
                "grams about 1,000 .*, all with shop C and sold from 2024-03-10 to 2024-03-12",
            )

    def test_two_columns_that_go_wrong_for_a_day_are_one_finding(self):
        keys = self.spoil("grams = grams + 900, tax = tax + 9, total = total + 9", DAY)
        self.assert_found(
            self.findings(), keys, ".* higher than usual.*, all with sold on 2024-03-12"
        )

    def test_a_day_of_four_times_the_usual_is_one_finding(self):
        keys = self.spoil("grams = 4 * grams, tax = 4 * tax, total = price + 4 * tax", DAY)
        self.assert_found(
            self.findings(), keys, ".* higher than usual.*, all with sold on 2024-03-12"
        )

    def test_two_columns_that_go_wrong_together_are_one_finding(self):
        """In some rows one is the farther out, and in some the other."""
        self.spoil("grams = grams + 500, tax = tax + 3, total = total + 3", DAY)
        heavy = self.spoil("grams = grams + 700", f"{DAY} AND id % 60 = 11")
        taxed = self.spoil("tax = tax + 6, total = total + 6", f"{DAY} AND id % 60 = 41")
        self.assert_found(
            self.findings(),
            heavy | taxed,
            "(grams or tax|tax or grams) higher than usual, all with sold on 2024-03-12",
        )

    def test_a_day_is_that_of_the_session(self):
        self.db.execute("""
            ALTER TABLE sales ALTER sold TYPE timestamptz USING sold AT TIME ZONE 'UTC';
            SET TimeZone = 'Asia/Tokyo'
        """)
        keys = self.spoil("grams = 1000 * grams", DAY)
        self.assert_found(self.findings(), keys, "grams .*, all with sold on 2024-03-12")

    def test_a_broken_sum_is_one_cause_in_both_directions(self):
        keys = self.spoil("total = total + 3 * (1 - id % 2 * 2)", "id % 647 = 0")
        self.assert_found(self.findings(), keys, r"total not equal to (price \+ tax|tax \+ price)")

    def test_neighbour_methods_group_by_column_and_direction(self):
        heavy = self.spoil("grams = 5000 + id", "id % 1291 = 0")
        light = self.spoil("grams = -5000 - id", "id % 1291 = 600")
        for partition_by in "NULL", "'shop'":
            findings = self.findings(f", threshold => 4, partition_by => {partition_by}")
            self.assert_found(findings, heavy, r"grams higher than their neighbours, at .*")
            self.assert_found(findings, light, r"grams lower than their neighbours, at .*")

    def test_each_flagged_row_is_in_one_finding_in_any_order(self):
        self.spoil("grams = 1000 * grams", DAY)
        self.spoil("tax = NULL", "id % 997 = 0")
        self.db.execute("""
            CREATE VIEW shuffled AS SELECT * FROM sales ORDER BY md5(id::text);
            CREATE VIEW history AS SELECT * FROM sales WHERE sold > '2024-03-15'
        """)
        for method in "auto", "lof", "knn":
            for more in "", ", partition_by => 'shop'", ", reference => 'history'":
                options = f"key_columns => 'id', method => '{method}', contamination => 0.05 {more}"
                with self.subTest(options):
                    query = f"SELECT * FROM lof_findings(%s, {options}, top => NULL)"
                    findings = self.rows(query, "sales")
                    flagged = dict(
                        self.rows(
                            f"SELECT key, score FROM lof_table('sales', {options}) WHERE is_outlier"
                        )
                    )
                    self.assertCountEqual([key for f in findings for key in f[4]], flagged)
                    for _, _, rows, score, keys in findings:
                        scores = [flagged[key] for key in keys]
                        self.assertEqual((rows, score), (len(keys), max(scores)))
                        self.assertEqual(scores, sorted(scores, reverse=True))
                    self.assertEqual(
                        [(f[0], set(f[4])) for f in self.rows(query, "shuffled")],
                        [(f[0], set(f[4])) for f in findings],
                    )

    def test_top_counts_findings(self):
        options = ", contamination => 0.05, top => "
        everything = self.findings(options + "NULL")
        self.assertGreater(len(everything), 2)
        self.assertEqual(self.findings(options + "2"), everything[:2])
        self.assertEqual(self.findings(options + "0"), [])
        self.assertEqual(self.findings(", threshold => 1000"), [])
        with self.assertRaises(psycopg.errors.InvalidParameterValue):
            self.findings(options + "-1")

    def test_odd_tables(self):
        self.db.execute("""
            CREATE TYPE pair AS (a int, b date);
            CREATE TABLE odd AS
            SELECT i AS id, CASE WHEN i < 90 THEN i / 30 END AS part,
                   CASE WHEN i / 30 % 2 = 1 THEN i * i END AS n,
                   CASE WHEN i / 30 % 2 = 1 THEN (i * i, date '5874897-01-01' - i)::pair END
                       AS pair,
                   CASE WHEN i / 30 > 0 THEN array_fill(tan(i), ARRAY[20]) END AS v,
                   timestamptz '4000-01-01 BC' + i * i * interval '20 years' AS moment
            FROM generate_series(0, 119) i
        """)
        for columns in "n", "pair", "v", "moment, n, v":
            for method in "auto", "lof":
                for more in "", ", partition_by => 'part'", ", reference => 'odd'":
                    call = f"'odd', '{columns}', 3, 'id', method => '{method}' {more}"
                    call += ", contamination => 0.3, missing => 'median'"
                    with self.subTest(call):
                        self.assertEqual(
                            self.value(f"SELECT sum(rows) FROM lof_findings({call}, top => NULL)"),
                            self.value(f"SELECT sum(1) FROM lof_table({call}) WHERE is_outlier"),
                        )
                        self.assertIn("</html>", self.value(f"SELECT lof_report({call})"))

    def test_what_the_caller_may_not_read_is_not_told(self):
        self.spoil("grams = 1000 * grams", DAY)
        self.db.execute("""
            CREATE ROLE findings_reader;
            GRANT SELECT (id, grams) ON sales TO findings_reader;
            ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own_shops ON sales USING (shop <= 'J');
            SET ROLE findings_reader
        """)
        self.addCleanup(
            self.db.execute, "RESET ROLE; DROP OWNED BY findings_reader; DROP ROLE findings_reader"
        )
        self.assertEqual(self.findings()[0][0], "100 rows have grams about 1,000 times the usual")

    def test_only_scored_columns_are_named(self):
        self.spoil("grams = 1000 * grams", DAY)
        ((summary, _, _),) = self.findings(", columns => '-sold', top => 1")
        self.assertEqual(summary, "200 rows have grams about 1,000 times the usual")


class WideVectors(ServerTest):
    """Row 0 lies far from two clusters, which are the two partitions."""

    def setUp(self):
        super().setUp()
        draw = random.Random(1)
        self.vectors = {i: [draw.gauss(i % 2, 1) for _ in range(40)] for i in range(1, 401)}
        self.odd = [draw.gauss(1, 5) for _ in range(40)]
        self.db.execute("CREATE TABLE history (id int PRIMARY KEY, kind int, v float8[])")
        self.db.cursor().executemany(
            "INSERT INTO history VALUES (%s, %s, %s)",
            [(i, i % 2, v) for i, v in self.vectors.items()],
        )
        self.db.execute("CREATE TABLE new (LIKE history INCLUDING ALL)")
        self.db.execute("INSERT INTO new VALUES (0, 0, %s)", (self.odd,))
        self.db.execute("CREATE VIEW everything AS TABLE history UNION ALL TABLE new")

    def nearest(self, kinds):
        ids = [i for i in self.vectors if i % 2 in kinds]
        ids.sort(key=lambda i: math.dist(self.vectors[i], self.odd))
        return "{}, {} and {}".format(*ids)

    def test_a_reason_gives_the_keys_of_the_nearest_rows(self):
        for method in "auto", "lof":
            for partition_by, kinds in ("NULL", (0, 1)), ("'kind'", (0,)):
                for source, reference in ("everything", None), ("new", "history"):
                    reason = self.value(
                        f"""SELECT reason FROM lof_outliers(%s, 'v', 20, 'id', {partition_by}, %s,
                            method => %s) WHERE key = '0'""",
                        source,
                        reference,
                        method,
                    )
                    rows = "reference rows" if reference else "rows"
                    self.assertRegex(
                        reason, f"^v as a whole .*; the nearest {rows} are {self.nearest(kinds)}$"
                    )

    def test_without_keys_it_names_no_element(self):
        self.db.execute("CREATE VIEW keyless AS SELECT v FROM history")
        for method in "auto", "lof":
            for query in (
                "SELECT reason FROM lof_outliers('new', 'v', reference => 'keyless', method => %s)",
                """SELECT (lof_predict_detail(model, new)).reason
                   FROM new, lof_fit_table('history', 'v', method => %s)""",
            ):
                reason = self.value(query, method)
                self.assertTrue(re.fullmatch(r"v as a whole is unlike [a-z ]+", reason), reason)
