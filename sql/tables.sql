-- How the table functions choose columns, keys, partitions and a reference.
CREATE SCHEMA tables;
SET search_path = tables, public;

CREATE TABLE shops (id int PRIMARY KEY);
INSERT INTO shops VALUES (0), (1);
CREATE TABLE sales (id int PRIMARY KEY, shop int REFERENCES shops, gone int, region int, note text,
                    amount numeric, fee money, size float4[], paid boolean, sold date);
ALTER TABLE sales DROP COLUMN gone;
INSERT INTO sales
SELECT i, i % 2, nullif(i % 3, 0), 'n', i * i % 37, i * 7 % 11, ARRAY[sqrt(i), i % 5], i % 4 = 0,
       date '2024-01-01' + i * i
FROM generate_series(1, 30) i;

-- Whether a table function's scores are those of a window query.
CREATE FUNCTION matches(call text, window_call text, source text = 'sales') RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    same boolean;
BEGIN
    EXECUTE format('SELECT bool_and(coalesce(abs(score - s) < 1e-9, false)) FROM %s
                    FULL JOIN (SELECT id, %s AS s FROM %s) w ON id = key::int',
                   call, window_call, source) INTO same;
    RETURN same;
END $$;

SELECT matches($$lof_table('sales')$$, 'lof((region, amount, fee, size)) OVER ()');
SELECT matches($$lof_table('sales', k => 3, partition_by => 'region')$$,
               'lof((amount, fee, size), 3) OVER (PARTITION BY region)');
SELECT matches($$lof_table('sales', ' PAID ,sold, "amount"', 3)$$,
               'lof((paid, sold, amount), 3) OVER ()') AS several_are_a_row,
       matches($$lof_table('sales', 'size', 3)$$, 'lof(size, 3) OVER ()') AS one_is_a_vector;

-- Partitions come in order, and follow SQL's equality.
SELECT partition, count(*), min(rank) FROM lof_table('sales', 'amount', 2, partition_by => 'region')
GROUP BY 1 ORDER BY 1;
SELECT DISTINCT partition FROM lof_table('sales', 'amount', 2, partition_by => 'shop, region') ORDER BY 1;
CREATE VIEW scales AS SELECT id, amount, round(1, id % 3) AS one FROM sales;
SELECT count(DISTINCT partition) FROM lof_table('scales', 'amount', 2, 'id', 'one');

-- Views, partitioned tables, inheritance and temporary tables
CREATE MATERIALIZED VIEW frozen AS SELECT id, amount FROM sales;
CREATE TABLE split (id int, region int, amount numeric) PARTITION BY LIST (region);
CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1);
CREATE TABLE split_rest PARTITION OF split DEFAULT;
INSERT INTO split SELECT id, region, amount FROM sales;
CREATE TEMP TABLE parent AS SELECT id, amount FROM sales WHERE id < 9;
CREATE TEMP TABLE child () INHERITS (parent);
INSERT INTO child SELECT id, amount FROM sales WHERE id >= 9;
SELECT name, matches(format($$lof_table(%L, k => 3, key_columns => 'id')$$, name),
                     'lof(amount, 3) OVER ()')
FROM unnest('{frozen,split,parent}'::text[]) name;
SELECT count(*) FROM lof_table('frozen', 'amount', 3, 'ctid') JOIN frozen ON ctid = key::tid;

-- A counter measures nothing, even where it is not the key.
CREATE TABLE counted (id int PRIMARY KEY, amount numeric, line serial,
                      entry bigint GENERATED ALWAYS AS IDENTITY);
INSERT INTO counted SELECT id, amount FROM sales;
SELECT matches($$lof_table('counted', k => 3)$$, 'lof(amount, 3) OVER ()');

-- Names stay names, with any search_path.
CREATE TABLE "Odd ""name""; --" ("Key, one" int PRIMARY KEY, "select" int, "a""b" int);
INSERT INTO "Odd ""name""; --" SELECT id, amount, fee::numeric FROM sales;
SELECT matches($$lof_table('"Odd ""name""; --"', k => 3)$$, 'lof((amount, fee), 3) OVER ()');
SET search_path = '';
SELECT count(score) FROM public.lof_table('tables."Odd ""name""; --"', '"select", "a""b"', 3, '"Key, one"');
SET search_path = tables, public;

-- Keys do not depend on display settings, and cast back.
CREATE TABLE keyed (x int, d date, ts timestamptz, iv interval, f float8, b bytea, u uuid, t text,
                    n numeric, yes boolean, big bigint, PRIMARY KEY (t, d));
INSERT INTO keyed
SELECT i, date '2024-02-01' + i, timestamptz '2024-02-01 12:00+00' + i * interval '1.5 s',
       i * interval '-1 day 2 hours', i * 0.1::float8, int2send(i::int2), md5(i::text)::uuid,
       'a"\' || i, i * 1.50, i = 3, i * 10000000000
FROM generate_series(3, 5) i;
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Tokyo';
SET IntervalStyle = sql_standard;
SET extra_float_digits = -5;
SET bytea_output = escape;
SELECT name, (SELECT key FROM lof_table('keyed', 'x', 1, name) LIMIT 1)
FROM unnest('{d,ts,iv,f,b,u,t,n,yes,big,NULL,"x, n, f, yes, ts, t"}'::text[]) name;
SELECT (SELECT count(*) FROM lof_table('keyed', 'x', 1, 'd') JOIN keyed ON d = key::date) AS d,
       (SELECT count(*) FROM lof_table('keyed', 'x', 1, 'ts') JOIN keyed ON ts = key::timestamptz) AS ts,
       (SELECT count(*) FROM lof_table('keyed', 'x', 1, 'iv') JOIN keyed ON iv = key::interval) AS iv,
       (SELECT count(*) FROM lof_table('keyed', 'x', 1, 'f') JOIN keyed ON f = key::float8) AS f;

-- A view still sees the caller's settings, and they are the same afterwards.
CREATE VIEW local AS SELECT x, ts::text AS shown, date '2024-02-01' AS day FROM keyed;
SELECT key, partition, d FROM lof_table('local', 'x', 1, 'shown', 'day'), keyed WHERE x = 3 ORDER BY key;
RESET DateStyle;
RESET TimeZone;
RESET IntervalStyle;
RESET extra_float_digits;
RESET bytea_output;

CREATE VIEW odd_keys AS
SELECT x, a, f FROM (VALUES (1, NULL, 'NaN'::float8), (2, 'b', 1), (4, 'c', 2)) v (x, a, f);
SELECT key IS NULL FROM lof_table('odd_keys', 'x', 1, 'a') LIMIT 1;
SELECT key FROM lof_table('odd_keys', 'x', 1, 'a, f');

-- A reference, partition by partition. Its columns are found by name, and their types may differ.
CREATE TABLE history (v numeric, shop bigint, id text PRIMARY KEY);
INSERT INTO history VALUES (0, 1, 'a'), (1, 1, 'b'), (3, 1, 'c'), (7, 1, 'd'), (NULL, 1, 'e'),
    (100, 2, 'f'), (101, 2, 'g'), (103, 2, 'h'), (107, 2, 'i'), (5, 3, 'j'), (5, 0, 'k');
CREATE TABLE today (id int PRIMARY KEY, shop int, v real);
INSERT INTO today VALUES (1, 1, 20), (2, 2, 120), (3, 2, 101), (4, 3, 5), (5, 4, 5), (6, 1, NULL);
SELECT key, partition, score::real, k_distance, neighbors, copies, rank, is_outlier, status
FROM lof_table('today', 'v', 2, partition_by => 'shop', reference => 'history') ORDER BY key;
SET client_min_messages = error;
SELECT * FROM lof_neighbors('today', 'v', 2, partition_by => 'shop', reference => 'history')
ORDER BY key, distance;
RESET client_min_messages;

-- An array that is NULL throughout one side takes its length from the other.
CREATE VIEW no_sizes AS SELECT id, amount, NULL::float4[] AS size FROM sales;
SELECT count(score), min(status) FROM lof_table('no_sizes', 'size, amount', 3, 'id', NULL, 'sales');

CREATE TABLE empty (LIKE sales INCLUDING ALL);
SELECT count(*) FROM lof_table('empty', 'amount');
SELECT count(*) FROM lof_table('empty', 'amount', reference => 'sales');
SELECT count(*), min(status) FROM lof_table('sales', 'size', reference => 'empty');

-- Errors
SELECT * FROM lof_table(NULL);
SELECT * FROM lof_table(1::regclass);
SELECT * FROM lof_table('sales_pkey');
SELECT * FROM lof_table('scales');
SELECT * FROM lof_table('shops');
SELECT * FROM lof_table('frozen', 'amout', key_columns => 'id');
SELECT * FROM lof_table('sales', 'amount, amount');
SELECT * FROM lof_table('sales', 'amount; DROP TABLE sales');
SELECT * FROM lof_table('sales', 'amount', partition_by => '');
SELECT * FROM lof_table('sales', 'note');
SELECT * FROM lof_table('empty', 'amount', metric => 'none');
SELECT * FROM lof_table('sales', 'fee', reference => 'frozen');
CREATE VIEW recast AS SELECT region::text, shop::money, amount, to_json(note) FROM sales;
SELECT * FROM lof_table('recast', 'amount', 3, 'amount', partition_by => 'to_json');
SELECT * FROM lof_table('sales', 'amount', partition_by => 'region', reference => 'recast');
SELECT * FROM lof_table('sales', 'amount', partition_by => 'shop', reference => 'recast');
SELECT * FROM lof_table('sales', 'amount, region', missing => 'error');
DELETE FROM today WHERE v IS NULL;
SELECT * FROM lof_table('today', 'v', reference => 'history', missing => 'error');
CREATE VIEW longer AS SELECT id, size || 1::real AS size FROM sales;
SELECT * FROM lof_table('sales', 'size', reference => 'longer');
UPDATE sales SET size[2] = 'Infinity' WHERE id = 17;
SELECT * FROM lof_neighbors('sales', 'amount, size');

SET client_min_messages = warning;
DROP SCHEMA tables CASCADE;
