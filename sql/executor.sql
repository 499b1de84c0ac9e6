-- Scores do not depend on how a query is planned or fetched, or on any setting.
CREATE SCHEMA executor;
SET search_path = executor, public;
CREATE TABLE t AS
SELECT i AS id, i % 7 AS g, ARRAY[sin(i) * i, cos(i * 3) * 100, sqrt(i)] AS v
FROM generate_series(1, 7000) i;
ANALYZE t;
CREATE TABLE want AS
SELECT id, g, lof(v, 5) OVER () AS whole, lof(v, 5) OVER (PARTITION BY g) AS part FROM t;

CREATE FUNCTION agree(a float8, b float8) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(abs(a - b) <= 1e-9 * b, false);

CREATE VIEW checks AS
SELECT (SELECT bool_and(agree(a, whole) AND agree((b).score, part))
        FROM (SELECT id, lof(v, 5) OVER () AS a, lof_detail(v, 5) OVER (PARTITION BY g) AS b FROM t) s
        JOIN want USING (id)) AS windows,
       (SELECT bool_and(agree(score, part))
        FROM (SELECT array_agg(id) AS ids, lof_score(v, 5) AS scores FROM t GROUP BY g) s,
             unnest(ids, scores) u (id, score) JOIN want USING (id)) AS groups;

SELECT * FROM checks;

-- Spilled to disk; sorted groups; parallel workers
SET work_mem = '64kB';
SELECT * FROM checks;
SELECT bool_and(agree(score, part)) FROM lof_table('t', 'v', 5, 'id', 'g') JOIN want ON id = key::int;
SET enable_hashagg = off;
SELECT * FROM checks;
RESET enable_hashagg;
RESET work_mem;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT * FROM checks;
BEGIN;
SELECT count(set_config(name, 'on', true)) FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
SELECT cardinality(lof_score(v, 5)) FROM t;
SELECT max(s) = 1 FROM (SELECT lof(1, 5) OVER () AS s FROM t) s;
ROLLBACK;
SET max_parallel_workers_per_gather = 0;

-- No setting changes a bit.
CREATE FUNCTION scores_under(name text, value text) RETURNS float8[] LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config(name, value, true);
    RETURN lof_score(v, 5) FROM t;
END $$;
SELECT count(*), count(DISTINCT scores_under(name, value))
FROM (VALUES ('lof.threads', '{1,2}'::text[]), ('lof.kernel', '{baseline,avx2,avx512,auto}'),
             ('lof.search', '{tree,dense,dense16,dense8,auto}'), ('lof.progress', '{off}')) s (name, vs),
     unnest(vs) value;

-- An outer filter does not change which rows are compared.
SELECT agree(s, (SELECT whole FROM want WHERE id = 5))
FROM (SELECT id, lof(v, 5) OVER () AS s FROM t) s WHERE id = 5;

-- The aggregate's order, filter, DISTINCT and grouping sets
SELECT lof_score(x, 2 ORDER BY x DESC)::real[] AS descending,
       lof_score(x, 2 ORDER BY x) FILTER (WHERE x < 20)::real[] AS filtered
FROM unnest('{0,1,3,7,20}'::int[]) x;
SELECT lof_score(DISTINCT x, 2)::real[] FROM unnest('{0,0,0,1,3,7,7,20}'::int[]) x;
SELECT g, cardinality(lof_score(v, 5)) FROM t WHERE g < 2 GROUP BY ROLLUP (g) ORDER BY g;

-- Rescans, with k as a parameter of the subplan
SELECT k, a = b AS window, a = c AS table
FROM generate_series(2, 4) k,
LATERAL (SELECT (lof_score(v, k))[1] AS a FROM t) a,
LATERAL (SELECT lof(v, k) OVER () AS b FROM t LIMIT 1) b,
LATERAL (SELECT score AS c FROM lof_table('t', 'v', k, 'id') LIMIT 1) c;

-- Abandoned partitions give their memory back.
SET lof.max_memory = '16MB';
SELECT count(s) FROM generate_series(1, 100) n,
LATERAL (SELECT lof_detail(v, 5 + n % 2) OVER () AS s FROM t LIMIT 1) s;
RESET lof.max_memory;

-- Prepared statements, past the switch to a generic plan
PREPARE first_score(int, text) AS SELECT lof(v, $1, $2) OVER () FROM t LIMIT 1;
SET plan_cache_mode = force_generic_plan;
EXECUTE first_score(3, 'manhattan') \gset three_
EXECUTE first_score(5, 'euclidean') \gset five_
SELECT agree(:five_lof, whole) AS same, NOT agree(:three_lof, whole) AS other FROM want WHERE id = 1;

-- Cursors that interleave, scroll and outlive their transaction
CREATE VIEW small AS SELECT x FROM unnest('{0,1,3,7,20}'::int[]) x;
BEGIN;
DECLARE a SCROLL CURSOR WITH HOLD FOR SELECT x, (lof(x, 2) OVER ())::real FROM small;
DECLARE b SCROLL CURSOR FOR SELECT key, score::real FROM lof_table('small', 'x', 2, 'x');
FETCH 2 FROM a;
FETCH LAST FROM b;
SAVEPOINT s;
SELECT lof(x, 0) OVER () FROM small;
ROLLBACK TO s;
FETCH BACKWARD 1 FROM b;
COMMIT;
FETCH ALL FROM a;
CLOSE a;

-- A set-returning call in the select list
SELECT (lof_neighbors('small', 'x', 1, 'x')).neighbor;

SET client_min_messages = warning;
DROP SCHEMA executor CASCADE;
