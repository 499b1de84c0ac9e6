"""Where method approximate is offered, and what it gives."""

import psycopg

from harness import ServerTest, slow

Refused = psycopg.errors.InvalidParameterValue


class Approximate(ServerTest):
    def load(self, count, dims):
        """Slices of one long run of noise, which are unrelated. Each thousandth is stretched."""
        self.db.execute(f"""
            SELECT setseed(0.2);
            CREATE TABLE items (id int PRIMARY KEY, v real[]);
            INSERT INTO items
            SELECT id, noise[id : id + {dims - 2}]
                       || (id % 50 + 60 * (id % 1000 = 0)::int * id)::real
            FROM (SELECT array_agg(random()::real) noise FROM generate_series(1, {count + dims})) n,
                 generate_series(1, {count}) id;
        """)

    def test_is_exact_on_a_small_table(self):
        self.load(300, 40)
        queries = [
            "SELECT lof_detail(v, 20, 'cosine', method => '{}') OVER (ORDER BY id) FROM items",
            """SELECT lof_score(v, 20, '{{"method": "{}"}}' ORDER BY id) FROM items""",
            "SELECT score, reason FROM lof_outliers('items', method => '{}', contamination => 0.1)",
            "SELECT * FROM lof_table('items', reference => 'items', method => '{}')",
            """SELECT lof_predict((SELECT lof_fit(v, 20, '{{"method": "{}"}}') FROM items), v)
               FROM items ORDER BY id""",
        ]
        for query in queries:
            with self.subTest(query):
                exact = self.rows(query.format("lof"))
                self.assertTrue(exact)
                self.assertEqual(self.rows(query.format("approximate")), exact)

    def test_is_refused_where_it_cannot_help(self):
        self.load(30, 3)
        self.db.execute("""
            CREATE FUNCTION gap(a int, b int) RETURNS float8 IMMUTABLE RETURN abs(a - b);
            CREATE VIEW edges AS SELECT id source, id + 1 target, 1.0 distance FROM items;
        """)
        calls = {
            "lof(v, metric => 'manhattan', {}) OVER (ORDER BY id)": 'take metric "manhattan"',
            "lof(v, metric => 'minkowski', p => 3, {}) OVER ()": 'take metric "minkowski"',
            "lof_stream(v, {}) OVER (ORDER BY id)": 'take method "approximate"',
            "lof_context(v, id, {}) OVER ()": 'take method "approximate"',
            "lof_custom(id, 'gap(int, int)', {}) OVER ()": 'take method "approximate"',
            "lof_graph('edges', {})": 'take method "approximate"',
        }
        for call, message in calls.items():
            with self.subTest(call), self.assertRaisesRegex(Refused, message):
                self.rows(f"""SELECT {call.format("method => 'approximate'")} FROM items""")

    @slow
    def test_a_large_table(self):
        self.load(40_000, 480)
        self.db.execute("""
            SET lof.max_memory = '160MB'; SET temp_file_limit = 0; SET lof.threads = 2;
            CREATE VIEW fresh AS
                SELECT id, v[:479] || (id * id)::real v FROM items WHERE id IN (1, 90);
        """)
        with self.assertRaises(psycopg.errors.ConfigurationLimitExceeded):
            self.rows("SELECT * FROM lof_table('items')")

        flagged = self.rows(
            "SELECT key::int, influence FROM lof_outliers('items', method => 'approximate')"
        )
        self.assertTrue(flagged)
        for key, influence in flagged:
            self.assertEqual(key % 1000, 0)
            self.assertEqual(max(influence, key=influence.get), "v[480]")

        new = self.rows("""
            SELECT key, is_outlier
            FROM lof_table('fresh', key_columns => 'id', reference => 'items',
                           method => 'approximate') ORDER BY key
        """)
        self.assertEqual(new, [("1", False), ("90", True)])
