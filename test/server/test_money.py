"""No setting changes a score, not even the one that moves money's decimal point."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from harness import Cluster

YEN = "ja_JP.UTF-8"
OTHER_SETTINGS = f"""
    SET lc_monetary = '{YEN}'; SET lc_numeric = '{YEN}'; SET timezone = 'Asia/Kathmandu';
    SET datestyle = 'SQL, DMY'; SET intervalstyle = sql_standard; SET extra_float_digits = -12"""
SCORES = [
    "SELECT lof_predict(model, price) FROM sales, fitted ORDER BY id",
    "SELECT lof_predict(model, ARRAY[price]) FROM sales, fitted ORDER BY id",
    "SELECT lof((price, at, wait), scale => 'none') OVER (ORDER BY id) FROM sales",
    "SELECT score, k_distance FROM lof_table('sales', 'price') ORDER BY key",
    "SELECT lof_custom(price, 'gap(money, money)', method => 'knn') OVER (ORDER BY id) FROM sales",
    "SELECT lof_fit(price ORDER BY id)::text FROM sales",
]


class Money(unittest.TestCase):
    def setUp(self):
        locales = tempfile.TemporaryDirectory()
        self.addCleanup(locales.cleanup)
        Path(locales.name).chmod(0o755)
        subprocess.run(
            ["localedef", "-i", "ja_JP", "-f", "UTF-8", f"{locales.name}/{YEN}"], check=True
        )
        with mock.patch.dict(os.environ, LOCPATH=locales.name):
            cluster = Cluster()
        self.addCleanup(cluster.stop)
        self.db = cluster.connect()
        self.addCleanup(self.db.close)

    def rows(self, query):
        return self.db.execute(query, binary=True).fetchall()

    def test_a_locale_without_decimals(self):
        self.db.execute("""
            CREATE EXTENSION lof;
            CREATE TABLE sales (id int PRIMARY KEY, price money, at timestamptz, wait interval);
            INSERT INTO sales
            SELECT i, 100 + i * i % 211 / 4.0, to_timestamp(i * 7), i % 9 * interval '1 s'
            FROM generate_series(1, 100) i;
            CREATE TABLE fitted AS SELECT lof_fit(price) AS model FROM sales;
            CREATE FUNCTION gap(a money, b money) RETURNS money
                RETURN greatest(a, b) - least(a, b)""")
        before = [self.rows(query) for query in SCORES]

        # Stored models hold money in the units that it has with two decimals.
        self.assertEqual(before[0], self.rows(SCORES[0].replace("price", "price::numeric")))

        self.db.execute(OTHER_SETTINGS)
        self.assertEqual(self.rows("SELECT 1.25::money::numeric"), [(1,)])
        for query, scores in zip(SCORES, before, strict=True):
            with self.subTest(query=query):
                self.assertEqual(self.rows(query), scores)
        ((reason, price),) = self.rows(
            "SELECT reason, p::text FROM fitted, CAST(98765 AS money) p,"
            " lof_predict_detail(model, p)"
        )
        self.assertIn(f" is {price};", reason)
