"""What method auto finds, and what it leaves alone, in seeded tables with planted errors."""

import re

from harness import ServerTest

NORMAL = """
    CREATE FUNCTION normal(mean float8, deviation float8) RETURNS float8
    RETURN mean + deviation * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())
"""
ORDERS = """
    CREATE TABLE t (id int PRIMARY KEY, placed timestamp, shipped timestamp, city text,
                    country text, payment text, goods numeric, tax numeric, tip numeric,
                    total numeric, weight float8);
    INSERT INTO t
    SELECT i, placed, placed + (1 + 40 * random()) * interval '1 h',
           (ARRAY['Lisbon', 'Porto', 'Madrid', 'Seville', 'Marseille', 'Paris'])[place + 1],
           (ARRAY['Portugal', 'Spain', 'France'])[place / 2 + 1], payment, goods, tax, tip,
           goods + tax + tip, normal(20, 3)
    FROM (SELECT *, round(goods * (0.05 + 0.15 * random())::numeric, 2) AS tax,
                 CASE payment WHEN 'card' THEN round(1 + 6 * random()::numeric, 2) ELSE 0 END AS tip
          FROM (SELECT i, timestamp '2024-03-04 08:00' + i / 60 * interval '1 day'
                          + random() * interval '10 h' AS placed,
                       floor(6 * random())::int AS place,
                       CASE WHEN random() < 0.6 THEN 'card' ELSE 'cash' END AS payment,
                       round(exp(normal(3.5, 0.5))::numeric, 2) AS goods
                FROM generate_series(1, 3000) i) drawn
          OFFSET 0) priced
"""
FLAGGED = """
    SELECT key::int, (SELECT key FROM jsonb_each(influence) ORDER BY value DESC LIMIT 1), reason
    FROM lof_outliers({arguments}, top => NULL)
"""


class AutoTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(f"{NORMAL}; SELECT setseed(0.25)")

    def fill(self, count, **columns):
        listed = ", ".join(f"{value} AS {name}" for name, value in columns.items())
        self.db.execute(f"""
            CREATE TABLE t AS SELECT i AS id, {listed} FROM generate_series(1, {count}) i;
            ALTER TABLE t ADD PRIMARY KEY (id)""")

    def flagged(self, arguments="'t'"):
        """The most influential column and the reason, by key."""
        return {key: rest for key, *rest in self.rows(FLAGGED.format(arguments=arguments))}

    def assert_finds(self, change, columns, reason="."):
        """The rows that the UPDATE changes are flagged for one of the columns, and few others."""
        planted = {key for (key,) in self.rows(f"UPDATE t SET {change} RETURNING id")}
        flagged = self.flagged()
        self.assertTrue(planted)
        self.assertEqual(planted - flagged.keys(), set())
        self.assertLessEqual(len(flagged.keys() - planted), 3, flagged)
        for key in planted:
            self.assertIn(flagged[key][0], columns.split(), flagged[key])
            self.assertRegex(flagged[key][1], reason)

    def assert_clean(self):
        """At most one row in a thousand is flagged."""
        flagged = self.flagged()
        self.assertLessEqual(len(flagged), self.value("SELECT count(*) / 1000 FROM t"), flagged)


class InOrders(AutoTest):
    def setUp(self):
        super().setUp()
        self.db.execute(ORDERS)

    def test_nothing_when_nothing_is_wrong(self):
        self.assert_clean()

    def test_a_value_far_out_in_its_column(self):
        self.assert_finds("weight = 95 WHERE id = 7", "weight", "weight is 95")

    def test_a_year_far_ahead(self):
        self.assert_finds(
            "placed = placed + '67 years', shipped = shipped + '67 years' WHERE id = 7",
            "placed shipped",
            "2091",
        )

    def test_a_total_that_is_not_the_sum_of_its_parts(self):
        self.assert_finds("total = total + 3 WHERE id = 7", "total goods tax tip", "total")

    def test_an_end_before_its_start(self):
        self.assert_finds("shipped = placed - interval '3 h' WHERE id = 700", "placed shipped")

    def test_a_day_in_cents(self):
        self.assert_finds(
            """goods = 100 * goods, tax = 100 * tax, tip = 100 * tip, total = 100 * total
               WHERE placed::date = '2024-03-12'""",
            "goods tax tip total",
        )

    def test_a_misspelt_category(self):
        self.assert_finds(
            "city = 'Marseile' WHERE id = (SELECT min(id) FROM t WHERE city = 'Marseille')",
            "city",
            "Marseile.*Marseille",
        )

    def test_a_category_that_does_not_go_with_its_row(self):
        self.assert_finds(
            "country = 'France' WHERE id = (SELECT min(id) FROM t WHERE city = 'Porto')",
            "city country",
        )

    def test_a_tip_in_cash(self):
        self.assert_finds(
            """tip = 5, total = total + 5
               WHERE id = (SELECT min(id) FROM t WHERE payment = 'cash')""",
            "tip payment",
            "tip.*payment|payment.*tip",
        )

    def test_a_null_where_there_are_none(self):
        self.assert_finds("weight = NULL WHERE id = 7", "weight", "weight is missing")

    def test_a_nan_is_not_called_null(self):
        self.assert_finds("weight = 'NaN' WHERE id = 7", "weight", "weight is missing")

    def test_nulls_that_all_fall_in_two_days(self):
        self.assert_finds("weight = NULL WHERE id BETWEEN 900 AND 1019 AND id % 4 = 0", "weight")

    def test_nothing_in_nulls_that_are_yet_to_be_filled(self):
        self.db.execute("UPDATE t SET weight = NULL WHERE id > 2880 AND id % 4 = 0")
        self.assert_clean()

    def test_two_days_of_far_values(self):
        self.assert_finds("weight = weight + 40 WHERE id BETWEEN 900 AND 1019", "weight")

    def test_nothing_in_as_many_far_values_on_all_days(self):
        self.db.execute("UPDATE t SET weight = weight + 40 WHERE id % 25 = 0")
        self.assert_clean()

    def test_nothing_in_far_values_that_recur(self):
        self.db.execute("UPDATE t SET weight = weight + 40 WHERE id / 60 % 16 = 8")
        self.assert_clean()

    def test_an_odd_time_of_day(self):
        self.assert_finds("placed = placed::date + time '02:30' WHERE id = 700", "placed")


class Finds(AutoTest):
    def test_a_row_odd_for_its_own_cluster(self):
        spread = "CASE WHEN i % 2 = 0 THEN normal(0, 0.1) ELSE normal(30, 5) END"
        self.fill(2000, x=spread, y=spread)
        self.assert_finds("x = 1.5, y = -1.5 WHERE id = 8", "x y")

    def fill_invoices(self, rate):
        self.fill(3000, quantity="1 + i % 12", price="round(5 + 90 * random()::numeric, 2)")
        self.db.execute(f"""
            ALTER TABLE t ADD net numeric, ADD vat numeric, ADD gross numeric;
            UPDATE t SET net = quantity * price, vat = round(quantity * price * ({rate}), 2);
            UPDATE t SET gross = net + vat""")

    def test_a_wrong_part_that_its_total_follows(self):
        self.fill_invoices("0.2")
        self.assert_finds(
            "vat = round(vat / 2, 2), gross = net + round(vat / 2, 2) WHERE id = 7",
            "vat",
            "given net, it would be",
        )

    def test_a_wrong_part_that_is_only_roughly_a_share(self):
        self.fill_invoices("0.018 + 0.004 * random()::numeric")
        self.assert_finds(
            "vat = 4 * vat, gross = net + 4 * vat WHERE id = 7", "vat", "given net, it is usually"
        )

    def test_nothing_to_say_of_an_ordinary_row(self):
        self.fill(1000, x="normal(0, 1)", y="normal(0, 1)")
        reasons = self.rows("SELECT reason FROM lof_outliers('t', top => 1000)")
        self.assertIn(("nothing sets it apart",), reasons)
        self.assertEqual([r for (r,) in reasons if re.search(r"is 1\.[0-4]\d times", r)], [])

    def test_a_filler_in_many_rows(self):
        self.fill(2000, temperature="round(normal(15, 8)::numeric, 1)")
        self.assert_finds("temperature = -999 WHERE id % 66 = 0", "temperature", "-999")

    def test_an_odd_day_of_the_week(self):
        monday = "date '2024-01-01' + 7 * floor(40 * random())::int"
        self.fill(2000, day=f"{monday} + floor(5 * random())::int", hours="normal(8, 1)")
        self.assert_finds("day = '2024-05-05' WHERE id = 7", "day", "Sunday")

    def test_a_count_of_the_night_at_two_in_the_afternoon(self):
        self.fill(
            24 * 56,
            at="timestamp '2024-01-01' + i * interval '1 h'",
            logins="round(normal(1, 0.05) * (550 - 500 * cos(2 * pi() * (i - 2) / 24)))::int",
        )
        self.assert_finds("logins = 50 WHERE at = '2024-01-24 14:00'", "logins at")

    def test_one_value_far_out_among_100_columns(self):
        self.fill(2000, **{f"c{j}": "normal(0, 1)" for j in range(100)})
        self.assert_finds("c61 = 10 WHERE id = 7", "c61")

    def test_a_day_without_rows_but_not_a_day_with_three_more(self):
        self.fill(90, day="date '2024-01-01' + i", loaded="1000000")
        self.db.execute("""
            CREATE TABLE new (LIKE t INCLUDING ALL);
            INSERT INTO new VALUES (1, '2024-04-01', 0), (2, '2024-04-02', 1000003)""")
        self.assertEqual(list(self.flagged("'new', reference => 't'")), [1])


class LeavesAlone(AutoTest):
    def check(self, value):
        self.fill(5000, x=value, other="normal(50, 10)")
        self.assert_clean()

    def test_skewed_amounts(self):
        self.check("round(exp(normal(4, 1.5))::numeric, 2)")

    def test_round_prices(self):
        self.check("""CASE WHEN random() < 0.7
                      THEN (ARRAY[5, 10, 20, 50, 100])[1 + floor(5 * random())]
                      ELSE round(exp(normal(3, 0.7))::numeric, 2) END""")

    def test_counts(self):
        self.check("floor(-1.5 * ln(1 - random()))::int")

    def test_a_column_that_is_mostly_zero(self):
        self.check("CASE WHEN random() < 0.95 THEN 0 ELSE exp(normal(2, 0.8)) END")

    def test_the_long_tail_of_a_category(self):
        self.check("md5(floor(1 / (1 - random()) ^ 1.5)::text)")

    def test_a_class_with_one_row_in_150(self):
        self.check("CASE WHEN random() < 1 / 150.0 THEN 'locked' ELSE 'ok' END")

    def test_nulls_where_they_are_common(self):
        self.check("CASE WHEN random() < 0.7 THEN normal(0, 1) END")

    def test_a_cent_on_a_fixed_price(self):
        self.fill(1000, price="CASE i WHEN 7 THEN 204.49 ELSE 204.48 END", other="random()")
        self.assertNotIn(7, self.flagged())

    def test_eight_weeks_of_busy_weekends(self):
        self.fill(
            56,
            day="date '2023-12-31' + i",
            visits="round(normal(1, 0.04) * CASE WHEN i % 7 IN (6, 0) THEN 3000 ELSE 1000 END)",
        )
        self.assertEqual(self.flagged(), {})
