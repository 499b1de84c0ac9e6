"""Real pgvector columns score as the same numbers do in an array."""

import unittest

from harness import ServerTest, has_extension


@unittest.skipUnless(has_extension("vector"), "pgvector is not available")
class Pgvector(ServerTest):
    def setUp(self):
        super().setUp()
        # Eighths are exact in every one of pgvector's types.
        self.db.execute("""
            CREATE SCHEMA elsewhere;
            CREATE EXTENSION vector SCHEMA elsewhere;
            SELECT setseed(0.1);
            CREATE TABLE items (id int PRIMARY KEY, embedding elsewhere.vector(40));
            CREATE TABLE arrays AS
                SELECT id, array_agg(floor(random() * 200) / 8) AS numbers
                FROM generate_series(1, 300) id, generate_series(1, 40) GROUP BY id;
            INSERT INTO items SELECT id, numbers FROM arrays;
        """)

    def scores(self, arguments, table):
        query = f"SELECT lof({arguments}) OVER (ORDER BY id) FROM {table} ORDER BY id"
        return [score for (score,) in self.rows(query)]

    def test_window_function(self):
        for features in "embedding", "embedding::elsewhere.halfvec":
            for metric in "euclidean", "cosine":
                with self.subTest(features=features, metric=metric):
                    self.assertEqual(
                        self.scores(f"{features}, metric => '{metric}'", "items"),
                        self.scores(f"numbers, metric => '{metric}'", "arrays"),
                    )

    def test_aggregate(self):
        scores = self.value("SELECT lof_score(embedding ORDER BY id) FROM items")
        self.assertEqual(scores, self.scores("numbers", "arrays"))

    def test_in_a_row(self):
        self.assertEqual(
            self.scores("(id, embedding)", "items"), self.scores("(id, numbers)", "arrays")
        )

    def test_table_finds_the_column(self):
        rows = self.rows("SELECT score FROM lof_table('items') ORDER BY key::int")
        self.assertEqual([score for (score,) in rows], self.scores("numbers", "arrays"))
