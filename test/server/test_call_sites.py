"""What a call remembers about its features' type never outlives that type."""

import itertools

import psycopg

from harness import ServerTest

HISTORY = """
    CREATE TABLE pay AS SELECT 100.0 + i % 50 AS amount, 1.0 + i % 7 AS fee
    FROM generate_series(1, 200) i;
    CREATE TABLE fitted AS SELECT lof_fit(pay) AS model FROM pay;

    -- One expression judges the row of each query in turn.
    CREATE FUNCTION judge(queries text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
    DECLARE
        m lof_model := (SELECT model FROM fitted);
        query text;
        r record;
    BEGIN
        FOREACH query IN ARRAY queries LOOP
            BEGIN
                EXECUTE query INTO r;
                RETURN NEXT lof_predict(m, r) || ' ' || lof_predict_detail(m, r)::text;
            EXCEPTION WHEN datatype_mismatch OR array_subscript_error THEN
                RETURN NEXT SQLERRM;
            END;
        END LOOP;
    END $$"""


class Records(ServerTest):
    def setUp(self):
        super().setUp()
        self.db.execute(HISTORY)

    def check_as_if_first(self, *queries):
        queries = ["SELECT 120.0 AS amount, 3.0 AS fee", *queries] * 2
        alone = [self.value("SELECT judge(%s)", [query]) for query in queries]
        self.assertEqual([row for (row,) in self.rows("SELECT judge(%s)", queries)], alone)
        return alone

    def test_columns_in_another_order(self):
        results = self.check_as_if_first("SELECT 3.0 AS fee, 120.0 AS amount")
        self.assertEqual(results[1], "features are not in the order of the model's")

    def test_other_types(self):
        results = self.check_as_if_first("SELECT 120 AS amount, 3::real AS fee")
        self.assertEqual(results[1], results[0])

    def test_other_names_and_counts(self):
        self.check_as_if_first("SELECT 900.0 AS total, 3.0 AS tip", "SELECT 1.0, 2.0, 3.0")

    def test_each_group_has_its_own_columns(self):
        rows = """(SELECT 1 AS part, r FROM (SELECT amount, fee FROM pay) r UNION ALL
                   SELECT 2, r FROM (SELECT fee::real, amount::int FROM pay) r) s"""
        self.assertEqual(
            self.rows(
                f"SELECT (lof_model_info(lof_fit(r))).columns FROM {rows}"
                " GROUP BY part ORDER BY part"
            ),
            [(["amount", "fee"],), (["fee", "amount"],)],
        )
        scored = f"SELECT lof(r) OVER (PARTITION BY part) AS score FROM {rows}"
        self.assertEqual(self.value(f"SELECT count(score) FROM ({scored}) s"), 400)

    def test_a_cast_that_is_replaced(self):
        self.db.execute("""
            CREATE TYPE size AS ENUM ('big');
            CREATE FUNCTION near(size) RETURNS float8 RETURN 120;
            CREATE FUNCTION far(size) RETURNS float8 RETURN 9000;
            CREATE CAST (size AS float8) WITH FUNCTION near""")
        query = ["SELECT 'big'::size AS amount, 3 AS fee"]
        with self.db.transaction():
            self.value("SELECT judge(%s)", query)
            self.db.execute(
                "DROP CAST (size AS float8); CREATE CAST (size AS float8) WITH FUNCTION far"
            )
            self.assertIn("amount is 9000", self.value("SELECT judge(%s)", query))


class AlteredTypes(ServerTest):
    """Older servers let a row be read with the wrong layout, so the refusal must be our own."""

    CALLS = (
        "lof($row, 1) OVER (PARTITION BY i / 3)",
        "lof_detail($row, 1) OVER (PARTITION BY i / 3)",
        "lof_stream($row, 1) OVER ()",
        "lof_context($row, i, 1) OVER (PARTITION BY i / 3)",
        "lof_bagging($row, 1) OVER (PARTITION BY i / 3)",
        "lof_predict(model, $row)",
        "(SELECT lof_score($row, 1) FROM generate_series(i, i + 2) i)",
    )

    # The first keeps the layout that it had when the cursor opened. The second follows the type.
    ROWS = ("ROW(i * i, 1)::pair", "format('(%s,1)', i * i)::pair")

    def setUp(self):
        super().setUp()
        self.db.execute("""
            CREATE TYPE pair AS (a float8, b float8);
            CREATE TABLE fitted AS SELECT lof_fit((i, 1), 1) AS model
            FROM generate_series(1, 9) i""")

    def fetch_around(self, command, call, first):
        with self.db.transaction(force_rollback=True):
            self.db.execute(
                f"DECLARE c CURSOR FOR SELECT {call} FROM generate_series(0, 8) i, fitted"
            )
            before = self.rows(f"FETCH {first} c") if first else []
            self.db.execute(command)
            return before + self.rows("FETCH ALL c")

    def test_a_change_of_type_under_a_cursor_is_refused(self):
        alter = "ALTER TYPE pair ALTER ATTRIBUTE a TYPE numeric"
        for call, row, first in itertools.product(self.CALLS, self.ROWS, (0, 3)):
            refusal = self.assertRaisesRegex(psycopg.Error, "type pair was altered while")
            with self.subTest(call=call, row=row, first=first), refusal:
                self.fetch_around(alter, call.replace("$row", row), first)

    def test_a_change_of_name_under_a_cursor_is_harmless(self):
        for call in self.CALLS:
            call = call.replace("$row", self.ROWS[1])
            with self.subTest(call=call):
                self.assertEqual(
                    self.fetch_around("ALTER TYPE pair RENAME ATTRIBUTE a TO c", call, 3),
                    self.fetch_around("SELECT", call, 3),
                )
