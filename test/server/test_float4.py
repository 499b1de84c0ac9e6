"""Large tables of `real` are held in float4, and give what the same numbers give in float8."""

import psycopg

from harness import ServerTest


class Float4(ServerTest):
    def setUp(self):
        super().setUp()
        # 6.1 MB in float8. The first row comes before any length is known.
        self.db.execute("""
            SELECT setseed(0.3);
            CREATE TABLE reals AS
                SELECT id, array_agg((random() + id % 7)::real) AS v
                FROM generate_series(1, 1500) id, generate_series(1, 512) GROUP BY id ORDER BY id;
            INSERT INTO reals VALUES (0, NULL), (1501, array_fill(0.1, '{512}'));
            UPDATE reals SET v[3] = 40 WHERE id = 1400;
            UPDATE reals SET v[5] = NULL WHERE id = 1450;
            ALTER TABLE reals ADD PRIMARY KEY (id);
            CLUSTER reals USING reals_pkey;
        """)

    def test_same_results(self):
        queries = [
            "SELECT lof_detail(v, metric => 'cosine') OVER (ORDER BY id) FROM reals",
            "SELECT lof(v, missing => 'median', scale => 'robust') OVER (ORDER BY id) FROM reals",
            "SELECT key, score, reason, influence FROM lof_outliers('reals', method => 'lof')",
            "SELECT * FROM lof_table('reals', reference => 'reals', metric => 'cosine')",
            "SELECT lof_score(v ORDER BY id), lof_fit(v ORDER BY id)::text FROM reals",
            "SELECT substring(lof_report('reals', method => 'lof') FROM '<svg.*')",
        ]
        for query in queries:
            with self.subTest(query):
                self.db.execute("RESET lof.max_memory")
                in_float8 = self.rows(query)
                self.assertIsNotNone(in_float8[-1][0])
                self.db.execute("SET lof.max_memory = '64MB'")
                self.assertEqual(self.rows(query), in_float8)

    def test_takes_less_memory(self):
        query = "SELECT count(s) FROM (SELECT lof({}, metric => 'cosine') OVER () s FROM reals) t"
        self.db.execute("SET lof.max_memory = '13MB'; SET temp_file_limit = 0; SET lof.threads = 1")
        self.assertEqual(self.value(query.format("v")), 1500)
        with self.assertRaises(psycopg.errors.ConfigurationLimitExceeded):
            self.value(query.format("v::float8[]"))
