-- Every type of feature gives the scores of the same numbers as float8.
CREATE SCHEMA types;
SET search_path = types, public;
CREATE TABLE t AS SELECT x, y FROM unnest('{0,1,3,7,20,21}'::int[], '{4,-9,2,0,6,5}'::int[]) u (x, y);

-- Distances to the second neighbour show the units as well.
\set knn '2, ''{"method": "knn", "scale": "none"}'''
SELECT lof_score(x::float8, :knn) FROM t;

CREATE DOMAIN amount AS numeric CHECK (VALUE >= 0);
CREATE DOMAIN amounts AS amount[];
CREATE DOMAIN pair AS float8[];
SELECT ARRAY[lof_score(x::int2, :knn), lof_score(x, :knn), lof_score(x::int8, :knn),
             lof_score(x::float4, :knn), lof_score(x::numeric, :knn), lof_score(x::money, :knn),
             lof_score(x::amount, :knn), lof_score(ARRAY[x]::amounts, :knn), lof_score(ROW(x), :knn),
             lof_score(x * interval '1 s', :knn), lof_score(time '10:00' + x * interval '1 s', :knn),
             lof_score(timestamp '2020-01-01' + x * interval '1 s', :knn),
             lof_score(timestamptz '1950-01-01' + x * interval '1 s', :knn)]
       = ARRAY(SELECT '{3,2,3,6,13,14}'::float8[]
               FROM generate_series(1, 13)) AS scalars
FROM t;
SELECT lof_score(date '1999-12-25' + x, :knn) = lof_score(x * 86400, :knn) AS dates,
       lof_score(x > 5, :knn) = lof_score((x > 5)::int, :knn) AS booleans,
       lof_score(make_interval(0, x, 0, y), :knn)
           = lof_score(extract(epoch FROM make_interval(0, x, 0, y)), :knn) AS months
FROM t;

SELECT ARRAY[lof_score(ARRAY[x, y]::int2[], :knn), lof_score(ARRAY[x, y], :knn),
             lof_score(ARRAY[x, y]::int8[], :knn), lof_score(ARRAY[x, y]::float4[], :knn),
             lof_score(ARRAY[x, y]::numeric[], :knn), lof_score(ARRAY[x, y]::money[], :knn),
             lof_score(ARRAY[x, y]::pair, :knn), lof_score(format('[5:6]={%s,%s}', x, y)::int[], :knn),
             lof_score((x::money, y::numeric), :knn), lof_score((ARRAY[x], ARRAY[y::real]), :knn),
             lof_score(t, :knn)]
       = ARRAY(SELECT lof_score(ARRAY[x, y]::float8[], :knn) FROM t, generate_series(1, 11) g
               GROUP BY g) AS vectors
FROM t;

-- Untyped literals
SELECT lof_score('{1,2}', 1) FROM generate_series(1, 3);
SELECT lof('{1,2}', 1) OVER () FROM generate_series(1, 3);

-- numeric gives the bits of its cast: a row's distance from a pile of zeros is its value.
CREATE TABLE decimals AS
SELECT (sign * (digits % (10::numeric ^ length)::numeric(30)) || 'e' || power)::numeric AS n
FROM unnest('{-1,1}'::int[]) sign, generate_series(1, 21, 2) length, generate_series(-40, 30, 7) power,
     unnest('{314159265358979323846,9007199254740993,999999999999999999999}'::numeric[]) digits
UNION ALL VALUES (1e300), (1e-300), (9007199254740993), (0.1), (12345.678), (1 / 3.0);
SELECT count(*), bool_and(scores[1] = abs(n::float8))
FROM decimals,
LATERAL (SELECT lof_score(v, 1, '{"method": "knn", "metric": "manhattan"}') AS scores
         FROM (VALUES (n), (0), (0)) s (v)) s;

-- Stored arrays: short headers, compressed, and out of line with and without compression
CREATE TABLE stored (id int, short float8[], packed float8[], outside float8[], big float8[],
                     singles float4[]);
ALTER TABLE stored ALTER outside SET STORAGE EXTERNAL;
CREATE VIEW computed AS
SELECT id, ARRAY[id * id, 1]::float8[] AS short, array_fill(id * id, '{400}')::float8[] AS packed,
       ARRAY(SELECT sin(id * j) FROM generate_series(1, 768) j) AS outside,
       ARRAY(SELECT (id * j % 97)::float8 FROM generate_series(1, 30000) j) AS big,
       ARRAY(SELECT sin(id * j)::float4 FROM generate_series(1, 999) j) AS singles
FROM generate_series(1, 8) id;
INSERT INTO stored SELECT * FROM computed;
\set columns '(short, packed, outside, big, singles)'
SELECT (SELECT lof_score(:columns, :knn) FROM computed) = ALL (
    SELECT lof_score(:columns, :knn) FROM stored UNION ALL
    SELECT array_agg(score) FROM lof_table('stored', NULL, 2, 'id', method => 'knn', scale => 'none'));
SELECT (SELECT ARRAY[lof_score(short, 2), lof_score(packed, 2), lof_score(outside, 2),
                     lof_score(big, 2), lof_score(singles, 2)] FROM computed) = ALL (
    SELECT ARRAY[lof_score(short, 2), lof_score(packed, 2), lof_score(outside, 2),
                 lof_score(big, 2), lof_score(singles, 2)] FROM stored UNION ALL
    SELECT ARRAY[array_agg(a), array_agg(b), array_agg(c), array_agg(d), array_agg(e)]
    FROM (SELECT lof(short, 2) OVER () a, lof(packed, 2) OVER () b, lof(outside, 2) OVER () c,
                 lof(big, 2) OVER () d, lof(singles, 2) OVER () e FROM stored) s);

-- A type is a vector by its cast, whatever its name.
CREATE TYPE embedding AS (label text, a int, b int);
CREATE FUNCTION embedding_to_array(e embedding, typmod int, explicit boolean) RETURNS float4[]
LANGUAGE sql IMMUTABLE RETURN CASE WHEN (e).label <> 'unknown' THEN ARRAY[(e).a, (e).b] END;
CREATE CAST (embedding AS float4[]) WITH FUNCTION embedding_to_array(embedding, int, boolean);
CREATE DOMAIN checked_embedding AS embedding;
CREATE TABLE items AS SELECT x, y, ('e', x, y)::embedding AS e FROM t;
SELECT lof_score(e, 2) = lof_score(ARRAY[x, y], 2) AS alone,
       lof_score(e::checked_embedding, 2) = lof_score(ARRAY[x, y], 2) AS in_a_domain,
       lof_score((y, e), 2) = lof_score((y, x, y), 2) AS in_a_row
FROM items;
SELECT array_agg(score) = (SELECT lof_score(e, 2) FROM items) FROM lof_table('items', NULL, 2, 'x, y');
SELECT (lof_score(e, 2))[7] FROM (SELECT e FROM items UNION ALL SELECT ('unknown', 1, 1)::embedding) s;

-- An array's length may be learnt late.
SELECT lof_score((x, CASE WHEN x > 1 THEN ARRAY[y, x * y, 1] END, y), 2)
       = lof_score((x, CASE WHEN x > 1 THEN y END, CASE WHEN x > 1 THEN x * y END, 1, y), 2) AS in_a_row
FROM t;
SET client_min_messages = error;
SELECT lof_score(CASE WHEN x > 1 THEN ARRAY[x, y] END, 2)
       = '{NULL,NULL}' || lof_score(ARRAY[x, y], 2) FILTER (WHERE x > 1) AS vector,
       lof_score(CASE WHEN x > 1 THEN (x, y) END, 2)
       = '{NULL,NULL}' || lof_score((x, y), 2) FILTER (WHERE x > 1) AS row,
       lof_score(NULL::int[], 2, '{"metric": "haversine"}') AS never
FROM t;

-- Dropped and added columns
ALTER TABLE items DROP COLUMN e, ADD COLUMN z int DEFAULT 3;
SELECT lof_score(items, 2) = lof_score((x, y), 2) FROM items;

DROP SCHEMA types CASCADE;

-- Values of type record may be of several named types, so long as their columns are alike.
CREATE TYPE pg_temp.one_pair AS (a int, b int);
CREATE TYPE pg_temp.other_pair AS (c int, d int);
CREATE FUNCTION pg_temp.any_pair(i int) RETURNS record LANGUAGE plpgsql AS $$
BEGIN
    CASE i % 3
        WHEN 0 THEN RETURN (i, i % 5)::pg_temp.one_pair;
        WHEN 1 THEN RETURN (i, i % 5)::pg_temp.other_pair;
        ELSE RETURN (i, i % 5);
    END CASE;
END $$;
SELECT lof_score(pg_temp.any_pair(i), 3) = lof_score((i, i % 5), 3) AS same
FROM generate_series(1, 20) i;
