-- lof_outliers: which rows it returns, what it says of them, and what it may read.
\set SHOW_CONTEXT never
\pset format unaligned
CREATE SCHEMA reports;
SET search_path = reports, public;
SET lc_monetary = 'C';
SET DateStyle = 'ISO';
SET IntervalStyle = 'postgres';
SET TimeZone = 'UTC';

-- An ordinary table: the planted rows come first, and the right columns get the blame.
CREATE TABLE payments (
    id uuid PRIMARY KEY, shop text, amount numeric(10, 2), fee money, tip numeric, planted text
);
INSERT INTO payments
SELECT md5(i::text)::uuid, 'shop ' || i % 3, amount, (amount * (28 + i % 5) / 1000)::money,
       CASE WHEN i % 10 > 0 THEN i * 37 % 101 / 10.0 END
FROM generate_series(1, 3000) i, LATERAL (SELECT 35 + i * 7919 % 8501 / 100.0) a (amount);
INSERT INTO payments VALUES
    (md5('a')::uuid, 'shop 0', 9400, 2.50, 5, 'amount'),
    (md5('b')::uuid, 'shop 1', 80, 75, NULL, 'fee'),
    (md5('c')::uuid, 'shop 2', 60, 1.80, 200, 'tip'),
    (md5('d')::uuid, 'shop 0', 118, 1.10, 5, 'amount and fee');

SELECT rank, data->>'planted' AS planted, status, key = data->>'id' AS key_matches,
       (SELECT string_agg(m[1], ' and ' ORDER BY m[1]) FROM regexp_matches(reason, '(\w+) is', 'g') m)
           AS named,
       (SELECT sum(value::numeric) = 1 FROM jsonb_each(influence)) AS shares_sum_to_1
FROM lof_outliers('payments', method => 'lof') WHERE rank <= 4;
SET client_min_messages = warning;
SELECT bool_and(data = to_jsonb(p)) AS data_is_the_row
FROM lof_outliers('payments') JOIN payments p ON id = key::uuid;

-- The rows and their fields are those of lof_table.
CREATE FUNCTION differences(top int, contamination float8 = NULL) RETURNS bigint LANGUAGE sql AS $$
    WITH got AS (
        SELECT to_jsonb(o) - '{reason,influence,data}'::text[] AS fields
        FROM lof_outliers('payments', partition_by => 'shop', top => top, method => 'lof',
                          contamination => contamination) o
    ), wanted AS (
        SELECT to_jsonb(t) AS fields
        FROM lof_table('payments', partition_by => 'shop', contamination => contamination) t
        WHERE coalesce(rank <= top, is_outlier)
    )
    SELECT count(*) FROM got FULL JOIN wanted USING (fields)
    WHERE got.fields IS NULL OR wanted.fields IS NULL
$$;
SELECT differences(0), differences(3), differences(5000), differences(NULL), differences(NULL, 0.1);
SELECT count(*), bool_and(score <= previous) AS worst_first
FROM (SELECT score, lag(score) OVER (PARTITION BY partition ORDER BY ordinality) AS previous
      FROM lof_outliers('payments', partition_by => 'shop') WITH ORDINALITY) s;
SELECT * FROM lof_outliers('payments', top => -1);

-- Values keep their types. Rows 2 to 4 are the neighbours of row 50.
CREATE TABLE kinds AS
SELECT i AS id, i::int2 AS small, i * 1000000000000 AS big, i * 0.25 AS exact, i / 3.0 AS thirds,
       (i / 10.0)::real AS single, i * 1e-200::float8 AS tiny, 1e9 + i / 7.0::float8 AS offset_,
       (i * 30.5)::money AS price, i = 50 AS flag, date '2024-02-27' + i AS day,
       time '00:00' + i * interval '10.5 s' AS clock,
       timestamp '2024-01-01' + i * interval '1 us' AS stamp,
       timestamptz '1969-12-31 22:00+00' + i * interval '1 hour 1 ms' AS moment,
       i * interval '-7 hours -1 ms' AS span, ARRAY[0, i] AS list
FROM unnest('{1,2,3,4,50}'::int[]) i;
SELECT reason
FROM pg_attribute, lof_outliers('kinds', attname, 3, 'id', top => 1, duplicates => 'infinite')
WHERE attrelid = 'kinds'::regclass AND attnum > 1 ORDER BY attnum;

-- Copies, fellow outliers, gaps, and a row against a reference.
CREATE TABLE piles AS
SELECT i AS id, CASE WHEN i <= 100000 THEN 0 WHEN i <= 100002 THEN 10 ELSE 11 END AS x
FROM generate_series(1, 100003) i;
SELECT key, reason, influence FROM lof_outliers('piles', 'x', key_columns => 'id', top => 4, method => 'lof');
CREATE TABLE line AS SELECT i AS id, i AS x, 2 * i AS y FROM generate_series(1, 99) i;
CREATE TABLE today AS VALUES (1, 150, 198), (2, 1, NULL), (3, NULL, NULL);
CREATE VIEW new_rows (id, x, y) AS TABLE today;
SELECT key, status, reason
FROM lof_outliers('new_rows', k => 2, key_columns => 'id', reference => 'line', method => 'lof');
SELECT reason FROM lof_outliers('kinds', 'small', 1, 'id', top => 1, method => 'lof');
SELECT count(*) AS too_few FROM lof_outliers('kinds', 'small', key_columns => 'id', method => 'lof');

-- Columns and rows that the caller may not read reach no result.
CREATE ROLE regress_lof_reader;
GRANT USAGE ON SCHEMA reports TO regress_lof_reader;
CREATE TABLE staff (id int PRIMARY KEY, team text, hours int, salary int);
INSERT INTO staff SELECT i, 'mine', i, 7654321 FROM generate_series(1, 9) i;
INSERT INTO staff VALUES (10, 'mine', 50, 7654321), (8765432, 'theirs', 49, 1), (12, 'theirs', 9876543, 1);
GRANT SELECT (id, team, hours) ON staff TO regress_lof_reader;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_team ON staff USING (team = 'mine');
CREATE VIEW leaks AS
SELECT secret, strpos(lof_report('staff') || lof_report('staff', k => 2, method => 'lof'), secret) > 0 AS shown
FROM unnest('{salary,7654321,8765432,9876543}'::text[]) secret;
GRANT SELECT ON leaks TO regress_lof_reader;
TABLE leaks;
SET ROLE regress_lof_reader;
TABLE leaks;
SELECT key, reason, influence, data FROM lof_outliers('staff', k => 2, top => 1, method => 'lof');
SELECT reason FROM lof_outliers('staff', 'hours, salary', 2);
SELECT lof_report('staff', k => 2, partition_by => 'salary');
SELECT lof_report('staff', k => 2, key_columns => 'salary');
SELECT lof_report('payments');
RESET ROLE;

DROP SCHEMA reports CASCADE;
DROP ROLE regress_lof_reader;
