-- lof_custom: any type under any distance function.
\set SHOW_CONTEXT never
CREATE SCHEMA custom;
SET search_path = custom, public;

CREATE TABLE spots AS
SELECT id, sin(id * id) AS x, cos(id * 3) AS y, least(id * id % 23, 9) AS grade
FROM generate_series(1, 60) id;

-- A Euclidean function gives lof(), under each method and policy.
CREATE FUNCTION gap(a anyelement, b anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT abs(a - b)';
SELECT method, bool_and(abs(a - b) < 1e-9) AS points, bool_and(c = d OR abs(c - d) < 1e-9) AS piles
FROM (SELECT method,
             lof_custom(point(x, y), 'point_distance(point, point)', 4, duplicates, method, 7) OVER w a,
             lof(ARRAY[x, y], 4, duplicates => duplicates, method => method, k_max => 7) OVER w b,
             lof_custom(grade, 'gap(anyelement, anyelement)', 4, duplicates, method) OVER w c,
             lof(grade, 4, duplicates => duplicates, method => method) OVER w d
      FROM spots, unnest('{lof,simplified,loop,knn,knn_weight}'::text[]) method,
           unnest('{spread,distinct,infinite}'::text[]) duplicates
      WINDOW w AS (PARTITION BY method, duplicates)) s
GROUP BY method ORDER BY method;

-- Each pair is measured once.
CREATE TABLE calls (a spots, b spots);
CREATE FUNCTION logged(a spots, b spots) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO calls VALUES (a, b);
    RETURN abs(a.x - b.x);
END $$;
SELECT count(score) FROM (SELECT lof_custom(spots, 'logged(spots, spots)', 4) OVER () AS score FROM spots) s;
SELECT count(*) = 60 * 59 / 2 AS every_pair, count(DISTINCT (a, b)) = count(*) AS once,
       bool_and((a).id < (b).id) AS earlier_first FROM calls;

-- Values reach the function through implicit casts, with their collation, and whole.
CREATE DOMAIN label AS varchar;
CREATE FUNCTION length_gap(a text, b text) RETURNS int LANGUAGE sql
    RETURN abs(length(upper(a)) - length(upper(b)));
CREATE TABLE labels AS SELECT id, repeat('ab', id * id * 40)::label AS label FROM generate_series(1, 12) id;
SELECT bool_and(abs(a - b) < 1e-9) AS equal
FROM (SELECT lof_custom(label, 'length_gap(text, text)', 3) OVER () a, lof(length(label), 3) OVER () b
      FROM labels) s;

-- A distance may itself score rows.
CREATE FUNCTION nested(a float8, b float8) RETURNS float8 LANGUAGE sql
    AS $$ SELECT (lof_score(v, 1, '{"method": "knn"}'))[1] FROM (VALUES (a), (b), (1e9)) t (v) $$;
SELECT bool_and(abs(a - b) < 1e-9) AS equal
FROM (SELECT lof_custom(id * id, 'nested(float8, float8)', 3) OVER () a, lof(id * id, 3) OVER () b
      FROM labels) s;

-- NULL values and small partitions.
SELECT id, lof_custom(nullif(id * id, 4), 'gap(anyelement, anyelement)', 1, method => 'knn') OVER ()
FROM spots WHERE id <= 5 ORDER BY id;
SELECT count(score)
FROM (SELECT lof_custom(x, 'gap(anyelement, anyelement)', 59) OVER () AS score FROM spots) s;

-- Bad distances, and an error inside the function.
CREATE FUNCTION nothing(float8, float8) RETURNS float8 LANGUAGE sql RETURN NULL::float8;
CREATE FUNCTION endless(float8, float8) RETURNS float8 LANGUAGE sql RETURN 'Infinity'::float8;
SELECT lof_custom(id, 'int4mi(int, int)', 2) OVER () FROM spots;
SELECT lof_custom(x, 'nothing(float8, float8)', 2) OVER () FROM spots;
SELECT lof_custom(x, 'endless(float8, float8)', 2) OVER () FROM spots;
SELECT lof_custom(id % 5, 'int4div(int, int)', 2) OVER () FROM spots;

-- Functions that cannot be distances.
SELECT lof_custom(x, NULL) OVER () FROM spots;
SELECT lof_custom(x, 0::oid) OVER () FROM spots;
SELECT lof_custom(x, 'abs(float8)') OVER () FROM spots;
SELECT lof_custom(x, 'corr(float8, float8)') OVER () FROM spots;
SELECT lof_custom(id, 'generate_series(int, int)') OVER () FROM spots;
SELECT lof_custom(x, 'length_gap(text, text)') OVER () FROM spots;
SELECT lof_custom(x, 'float8eq(float8, float8)') OVER () FROM spots;
SELECT lof_custom(id, 'int8_avg_accum(internal, bigint)') OVER () FROM spots;
SELECT lof_custom('a', 'length_gap(text, text)') OVER () FROM spots;

-- The caller must be allowed to execute it, even if there are too few rows to call it.
CREATE ROLE regress_lof_custom;
GRANT USAGE ON SCHEMA custom TO regress_lof_custom;
REVOKE EXECUTE ON FUNCTION length_gap FROM PUBLIC;
SET ROLE regress_lof_custom;
SELECT lof_custom('a'::text, 'length_gap(text, text)') OVER ();
RESET ROLE;

-- And to use its schema, even if the function is given by its OID.
CREATE SCHEMA custom_closed;
CREATE FUNCTION custom_closed.gap(a int, b int) RETURNS int RETURN abs(a - b);
SELECT 'custom_closed.gap'::regproc::oid AS closed \gset
SET ROLE regress_lof_custom;
SELECT lof_custom(i, :closed, 1) OVER () FROM generate_series(1, 3) i;
RESET ROLE;
GRANT USAGE ON SCHEMA custom_closed TO regress_lof_custom;
SET ROLE regress_lof_custom;
SELECT lof_custom(i, :closed, 1) OVER () FROM generate_series(1, 3) i;
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA custom, custom_closed CASCADE;
DROP ROLE regress_lof_custom;
