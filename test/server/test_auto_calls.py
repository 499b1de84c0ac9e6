"""Method auto through each function: its defaults, options, columns, groups and models."""

import psycopg

from harness import ServerTest

PAYMENTS = """
    SELECT setseed(0.5);
    CREATE TABLE pay (id int PRIMARY KEY, vendor text, amount numeric, channel text, at timestamp);
    INSERT INTO pay
    SELECT i, 'v' || vendor, round((vendor * 100 * (1 + random()))::numeric, 2),
           CASE WHEN random() < 0.5 THEN 'web' ELSE 'shop' END,
           timestamp '2024-01-01 09:00' + i / 20 * interval '1 day' + random() * interval '8 h'
    FROM (SELECT i, CASE WHEN i <= 600 THEN 1 + i % 2 ELSE 3 + i % 20 END AS vendor
          FROM generate_series(1, 800) i) s;
    CREATE TABLE new (LIKE pay INCLUDING ALL);
    INSERT INTO new VALUES (1, 'v1', 150, 'web', '2024-02-01 12:00'),
                           (2, 'v1', 15000, 'web', '2024-02-01 12:00'),
                           (3, 'v4', 600, 'shop', '2024-02-01 12:00'),
                           (4, 'unknown', 846000, 'shop', '2024-02-01 12:00'),
                           (5, NULL, 300, 'shop', '2024-02-01 12:00');
"""
ROW = "(vendor, amount, channel, at)"
AUTO = """20, '{"method": "auto"}'"""


class PaymentsTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(PAYMENTS)
        self.notices = []
        self.db.add_notice_handler(
            lambda notice: self.notices.append((notice.message_primary, notice.message_detail))
        )

    def scores(self, arguments, function="lof_table"):
        return dict(self.rows(f"SELECT key::int, score FROM {function}({arguments})"))

    def assert_same(self, got, expected):
        self.assertEqual(got.keys(), expected.keys())
        for key, score in expected.items():
            self.assertAlmostEqual(got[key], score, delta=1e-9 * score, msg=key)


class Defaults(PaymentsTest):
    def test_every_function_gives_the_same_scores(self):
        expected = self.scores("'pay', top => 800", "lof_outliers")
        self.assertEqual(len(expected), 800)
        for query in (
            "SELECT key::int, score FROM lof_table('pay', method => 'auto')",
            f"SELECT id, lof({ROW}, method => 'auto') OVER (ORDER BY amount) FROM pay",
            f"SELECT id, (lof_detail({ROW}, method => 'auto') OVER ()).score FROM pay",
            f"SELECT unnest(array_agg(id)), unnest(lof_score({ROW}, {AUTO})) FROM pay",
        ):
            with self.subTest(query):
                self.assert_same(dict(self.rows(query)), expected)

    def test_an_option_of_lof_selects_lof(self):
        for option in (
            "metric => 'euclidean'",
            "scale => 'standard'",
            "duplicates => 'auto'",
            "k_max => 20",
            "threshold => 3",
        ):
            with self.subTest(option):
                self.assert_same(
                    self.scores(f"'pay', {option}, top => 800", "lof_outliers"),
                    self.scores(f"'pay', {option}, method => 'lof'"),
                )

    def test_an_option_of_lof_is_refused_beside_auto(self):
        for option in "metric => 'cosine'", "p => 3", "scale => 'none'", "k_max => 30":
            with self.subTest(option), self.assertRaisesRegex(psycopg.Error, option.split()[0]):
                self.scores(f"'pay', {option}, method => 'auto'")

    def test_other_functions_refuse_auto(self):
        for query in (
            "SELECT lof_stream(amount, method => 'auto') OVER () FROM pay",
            "SELECT lof_bagging(amount, method => 'auto') OVER () FROM pay",
            "SELECT lof_neighbors('pay', method => 'auto')",
        ):
            with self.subTest(query), self.assertRaisesRegex(psycopg.Error, '"auto"'):
                self.db.execute(query)

    def test_threshold_and_contamination(self):
        flagged = "SELECT key::int FROM lof_table('pay', method => 'auto', {}) WHERE is_outlier"
        scores = self.scores("'pay', method => 'auto'")
        ranked = sorted(scores, key=scores.get, reverse=True)
        between = (scores[ranked[4]] + scores[ranked[5]]) / 2
        for option, count in (f"threshold => {between}", 5), ("contamination => 0.01", 8):
            with self.subTest(option):
                keys = [key for (key,) in self.rows(flagged.format(option))]
                self.assertCountEqual(keys, ranked[:count])

    def test_fields_that_do_not_apply_are_null(self):
        self.assertEqual(
            self.rows("""SELECT DISTINCT k_distance, lrd, neighbors, status
                         FROM lof_table('pay', method => 'auto')"""),
            [(None, None, None, "ok")],
        )

    def test_order_keys_and_threads_change_no_score(self):
        expected = self.scores("'pay', method => 'auto'")
        self.db.execute("""
            CREATE TABLE other (LIKE pay INCLUDING ALL);
            INSERT INTO other SELECT -id, vendor, amount, channel, at FROM pay ORDER BY random();
            SET lof.threads = 3""")
        scores = self.scores("'other', method => 'auto'")
        self.assert_same({-key: score for key, score in scores.items()}, expected)

    def test_missing(self):
        self.db.execute("UPDATE pay SET amount = NULL WHERE id = 7")
        status = (
            "SELECT status, is_outlier FROM lof_table('pay', method => 'auto'{}) WHERE key = '7'"
        )
        self.assertEqual(self.rows(status.format("")), [("ok", True)])
        self.assertEqual(self.rows(status.format(", missing => 'skip'")), [("missing", None)])
        with self.assertRaisesRegex(psycopg.Error, "amount"):
            self.rows(status.format(", missing => 'error'"))

    def test_every_row_of_a_tiny_table_has_a_score(self):
        for count in range(5):
            rows = f"(SELECT * FROM pay LIMIT {count}) s"
            scored = f"SELECT lof({ROW}, method => 'auto') OVER () AS score FROM {rows}"
            with self.subTest(count):
                self.assertEqual(self.value(f"SELECT count(score) FROM ({scored}) s"), count)


class Columns(PaymentsTest):
    def test_the_notice_lists_those_used_and_those_left_out(self):
        self.db.execute("""
            ALTER TABLE pay ADD line serial, ADD scan bytea, ADD currency text DEFAULT 'EUR',
                            ADD "Receipt" text DEFAULT md5(random()::text);
            SELECT lof_outliers('pay', '-channel')""")
        self.assertEqual(
            self.notices,
            [
                (
                    'lof_outliers is scoring these columns of "pay": vendor, amount, at',
                    "Left out: id (a key), channel (as asked), line (a counter), "
                    'scan (of type bytea), currency (constant), "Receipt" (nearly unique).',
                )
            ],
        )

    def test_leaving_out_is_naming_the_rest(self):
        self.db.execute(
            'ALTER TABLE pay ADD "a, -b" float8 DEFAULT random(), ADD fee int DEFAULT 1'
        )
        for method, rest in ("auto", "vendor, amount, channel, at"), ("lof", "amount"):
            with self.subTest(method):
                self.assert_same(
                    self.scores(f"""'pay', ' -"a, -b", -FEE', method => '{method}'"""),
                    self.scores(f"'pay', '{rest}', method => '{method}'"),
                )

    def test_mistakes_in_leaving_out(self):
        for columns, message in (
            ("amount, -at", "both names columns and leaves some out"),
            ("-amout", '"amout"'),
            ("-vendor, -amount, -channel, -at", "no columns to score"),
        ):
            with self.subTest(columns), self.assertRaisesRegex(psycopg.Error, message):
                self.scores(f"'pay', '{columns}', method => 'auto'")

    def test_a_category_of_any_type(self):
        self.db.execute("""
            CREATE TYPE way AS ENUM ('web', 'shop', 'fax');
            CREATE TABLE ways (id int PRIMARY KEY);
            INSERT INTO ways VALUES (1), (2), (3);
            CREATE DOMAIN label AS text COLLATE "C";
            UPDATE pay SET channel = 'fax' WHERE id = 7""")
        for declared, value in (
            ("way", "channel::way"),
            ("char(9)", "channel"),
            ("label", "channel"),
            ("text", "repeat('é', 100000) || channel"),
            ("uuid", "md5(channel)::uuid"),
            ("inet", "inet '10.0.0.0' + ascii(channel)"),
            ("int REFERENCES ways", "array_position('{web,fax,shop}', channel)"),
        ):
            with self.subTest(declared), self.db.transaction(force_rollback=True):
                self.db.execute(f"""
                    CREATE TABLE t (id int PRIMARY KEY, amount numeric, channel {declared});
                    INSERT INTO t SELECT id, amount, {value} FROM pay WHERE id <= 600""")
                ((key, reason),) = self.rows("SELECT key, reason FROM lof_outliers('t', top => 1)")
                self.assertEqual(key, "7")
                self.assertRegex(reason, "^channel is .{1,400}$")

    def test_a_database_in_latin1(self):
        self.administer("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
        self.addCleanup(self.administer, "DROP DATABASE latin WITH (FORCE)")
        self.db = self.connect(dbname="latin", client_encoding="UTF8")
        self.db.execute("""
            CREATE EXTENSION lof;
            CREATE TABLE t AS SELECT CASE i WHEN 7 THEN 'Zürihc' ELSE 'Zürich' END AS "città"
                              FROM generate_series(1, 500) i""")
        self.assertRegex(
            self.value("SELECT reason FROM lof_outliers('t', top => 1)"), "città.*Zürihc.*Zürich"
        )

    def test_a_long_label_in_sql_ascii_is_cut_between_characters(self):
        self.administer("CREATE DATABASE raw ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
        self.addCleanup(self.administer, "DROP DATABASE raw WITH (FORCE)")
        self.db = self.connect(dbname="raw", client_encoding="UTF8")
        self.db.execute("""
            CREATE EXTENSION lof;
            CREATE TABLE t AS SELECT CASE i WHEN 7 THEN 'x' || repeat('é', 99) ELSE 'y' END AS note
                              FROM generate_series(1, 500) i""")
        self.assertIn(
            f"x{'é' * 47}...", self.value("SELECT reason FROM lof_outliers('t', top => 1)")
        )

    def test_infinities_are_far_out(self):
        self.db.execute("""
            UPDATE pay SET amount = 'Infinity' WHERE id = 7;
            UPDATE pay SET at = '-infinity' WHERE id = 8""")
        self.assertCountEqual(self.scores("'pay', top => 2", "lof_outliers"), [7, 8])

    def test_arrays_of_many_lengths_are_left_out(self):
        expected = self.scores("'pay', method => 'auto'")
        self.db.execute("""
            ALTER TABLE pay ADD items int[];
            UPDATE pay SET items = array_fill(id, ARRAY[1 + id % 3])""")
        self.assert_same(self.scores("'pay', method => 'auto'"), expected)
        self.assertIn("items (", self.notices[-1][1])

    def test_a_column_that_is_left_out_makes_no_row_missing(self):
        expected = self.scores("'pay', method => 'auto'")
        self.db.execute("""
            ALTER TABLE pay ADD items int[];
            UPDATE pay SET items = array_fill(id, ARRAY[1 + id % 3])""")
        self.assert_same(self.scores("'pay', method => 'auto', missing => 'error'"), expected)
        self.db.execute("ALTER TABLE pay ADD unused numeric")
        self.assert_same(self.scores("'pay', method => 'auto', missing => 'skip'"), expected)

    def test_a_reader_learns_nothing_of_hidden_rows_and_columns(self):
        self.administer("CREATE ROLE auditor")
        self.addCleanup(self.administer, "DROP ROLE auditor")
        self.addCleanup(self.db.execute, "RESET ROLE; DROP OWNED BY auditor")
        self.db.execute("""
            CREATE VIEW seen AS SELECT id, vendor, amount FROM pay WHERE vendor <> 'v2';
            ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON pay USING (vendor <> 'v2');
            GRANT SELECT (id, vendor, amount) ON pay TO auditor""")
        report = (
            "SELECT key, score, reason FROM lof_outliers('{}', key_columns => 'id', top => 800)"
        )
        expected = self.rows(report.format("seen"))
        self.db.execute("SET ROLE auditor")
        self.assertCountEqual(self.rows(report.format("pay")), expected)
        self.assertNotIn("channel", str(self.notices))


class Groups(PaymentsTest):
    def test_small_groups_are_pooled_and_every_row_is_scored(self):
        self.assertEqual(
            self.rows("""
                SELECT partition IN ('v1', 'v2'), status, count(score)
                FROM lof_table('pay', partition_by => 'vendor', method => 'auto')
                GROUP BY 1, 2 ORDER BY 1"""),
            [(False, "pooled", 200), (True, "ok", 600)],
        )

    def test_a_small_group_is_judged_by_its_own_level(self):
        self.db.execute("INSERT INTO pay VALUES (0, 'v22', 150, 'web', '2024-02-01 12:00')")
        self.assertEqual(
            self.rows("""SELECT key FROM lof_outliers('pay', 'amount', partition_by => 'vendor')
                         ORDER BY score DESC LIMIT 1"""),
            [("0",)],
        )

    def flagged_in_groups(self, query):
        self.db.execute(f"CREATE TABLE t AS {query}; ALTER TABLE t ADD PRIMARY KEY (id)")
        flagged = "SELECT key::int FROM lof_outliers('t', partition_by => 'who', top => NULL)"
        return sorted(key for (key,) in self.rows(flagged))

    def test_a_small_group_does_not_excuse_a_broken_span(self):
        flagged = self.flagged_in_groups("""
            SELECT i AS id, i % 80 AS who, date '2026-01-01' + i / 15 AS issued,
                   date '2026-01-01' + i / 15
                       + CASE i WHEN 200 THEN -30 WHEN 2000 THEN 300 ELSE 30 END AS due
            FROM generate_series(1, 5000) i""")
        self.assertEqual(flagged, [200, 2000])

    def test_what_all_groups_have_now_and_then_is_not_rare_in_one(self):
        flagged = self.flagged_in_groups("""
            SELECT i AS id, i % 60 AS who,
                   CASE WHEN random() < 1 / 150.0 THEN 'locked' ELSE 'ok' END AS result,
                   CASE WHEN random() > 1 / 150.0 THEN i / 60 % 3 END AS tries
            FROM generate_series(1, 16000) i""")
        self.assertEqual(flagged, [])

    def test_what_only_other_groups_have_is_rare_in_one(self):
        flagged = self.flagged_in_groups("""
            SELECT i AS id, i % 20 AS who,
                   CASE WHEN i = 7 OR i % 20 = 0 THEN 'France' WHEN random() < 0.5 THEN 'Spain'
                        ELSE 'Portugal' END AS country
            FROM generate_series(1, 8000) i""")
        self.assertEqual(flagged, [7])

    def test_new_rows_of_known_small_and_new_groups(self):
        self.assertEqual(
            self.rows("""
                SELECT status, is_outlier
                FROM lof_table('new', partition_by => 'vendor', reference => 'pay',
                               method => 'auto')
                ORDER BY key"""),
            [("ok", False), ("ok", True), ("pooled", False), ("pooled", True), ("pooled", False)],
        )

    def test_a_column_that_was_constant_counts_against_a_reference(self):
        self.db.execute("""
            ALTER TABLE pay ADD currency text DEFAULT 'EUR';
            ALTER TABLE new ADD currency text DEFAULT 'EUR';
            UPDATE new SET currency = 'USD' WHERE id = 1""")
        self.assertRegex(
            self.value("""SELECT reason FROM lof_outliers('new', reference => 'pay')
                          WHERE key = '1' AND is_outlier"""),
            "currency is .?USD",
        )


class Models(PaymentsTest):
    PREDICT = """
        SELECT id, lof_predict(coalesce(own.model, pooled.model), new)
        FROM new LEFT JOIN models own ON own.partition = vendor
                 LEFT JOIN models pooled ON pooled.partition IS NULL
        WHERE coalesce(own.model, pooled.model) IS NOT NULL
    """

    def test_models_give_the_scores_of_a_reference(self):
        for options in (
            "method => 'auto'",
            "method => 'auto', partition_by => 'vendor'",
            "method => 'auto', partition_by => 'vendor', columns => 'at, amount'",
            "method => 'lof'",
            "method => 'knn', k => 3, partition_by => 'vendor'",
        ):
            with self.subTest(options), self.db.transaction(force_rollback=True):
                self.db.execute(f"""
                    CREATE TABLE models AS SELECT partition, model::text::lof_model
                    FROM lof_fit_table('pay', {options})""")
                scores = self.scores(f"'new', reference => 'pay', {options}")
                expected = {key: score for key, score in scores.items() if score is not None}
                self.assertGreaterEqual(len(expected), 3)
                self.assert_same(dict(self.rows(self.PREDICT)), expected)

    def test_the_pooled_model_comes_last(self):
        self.assertEqual(
            self.rows("SELECT partition FROM lof_fit_table('pay', partition_by => 'vendor')"),
            [("v1",), ("v2",), (None,)],
        )

    def test_lof_fit_gives_the_scores_of_a_reference(self):
        model = f"(SELECT lof_fit({ROW}, {AUTO}) FROM pay)"
        self.assert_same(
            dict(self.rows(f"SELECT id, lof_predict({model}, {ROW}) FROM new")),
            self.scores("'new', reference => 'pay', method => 'auto'"),
        )

    def test_columns_are_taken_by_name(self):
        self.db.execute("""
            CREATE TABLE models AS SELECT * FROM lof_fit_table('pay');
            CREATE VIEW other AS
            SELECT at, 'x'::bytea AS scan, channel::varchar, amount::float8, vendor, id FROM new""")
        self.assert_same(
            dict(self.rows("SELECT id, lof_predict(model, other) FROM other, models")),
            dict(self.rows("SELECT id, lof_predict(model, new) FROM new, models")),
        )

    def test_arrays_of_many_lengths_are_left_out(self):
        query = "SELECT id, lof_predict(model, new) FROM new, lof_fit_table('pay')"
        for table in ("pay", "new"):
            self.db.execute(f"ALTER TABLE {table} ADD items int[], ADD n int DEFAULT 4")
        expected = dict(self.rows(query))
        self.db.execute("""
            UPDATE pay SET items = array_fill(id, ARRAY[2 + id % 3]);
            UPDATE new SET items = array_fill(id, ARRAY[id - 1])""")
        self.assert_same(dict(self.rows(query)), expected)
        self.assertIn("items (", self.notices[-1][1])

    def test_a_category_may_be_an_untyped_literal(self):
        for columns, row in (("amount, channel", "(150, {})"), ("channel", "{}")):
            for literal in ("'web'", "'wbe'", "NULL"):
                with self.subTest(columns=columns, literal=literal):
                    ((untyped, typed),) = self.rows(f"""
                        SELECT lof_predict(model, {row.format(literal)}),
                               lof_predict(model, {row.format(literal + "::text")})
                        FROM lof_fit_table('pay', '{columns}')""")
                    self.assertEqual(untyped, typed)

    def test_an_array_that_was_always_null_is_not_read(self):
        scores = "SELECT id, lof_predict(model, new) FROM new, models"
        self.db.execute("""
            ALTER TABLE pay ADD embedding real[];
            ALTER TABLE new ADD embedding real[];
            CREATE TABLE models AS SELECT * FROM lof_fit_table('pay')""")
        expected = dict(self.rows(scores))
        self.db.execute("UPDATE new SET embedding = '{1, 2, 3}'")
        self.assert_same(dict(self.rows(scores)), expected)

    def test_a_row_that_does_not_fit_the_model(self):
        self.db.execute("CREATE TABLE models AS SELECT * FROM lof_fit_table('pay')")
        for columns, message in (
            ("vendor, channel, at", "amount"),
            ("vendor, channel, at, 'much'::text AS amount", "amount"),
        ):
            with self.subTest(columns), self.assertRaisesRegex(psycopg.Error, message):
                self.rows(
                    f"SELECT lof_predict(model, r) FROM (SELECT {columns} FROM new) r, models"
                )

    def test_only_a_model_that_needs_it_has_the_new_format(self):
        for model, version in (
            ("(SELECT lof_fit(amount) FROM pay)", 1),
            (f"(SELECT lof_fit(amount, {AUTO}) FROM pay)", 2),
            ("(SELECT model FROM lof_fit_table('pay', method => 'lof'))", 2),
        ):
            with self.subTest(model):
                self.assertEqual(
                    self.value(f"SELECT (lof_model_info({model})).format_version"), version
                )
