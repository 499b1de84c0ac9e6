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

-- A rescan with the same arguments does not read the table again, even if the last one stopped early.
CREATE SEQUENCE reads;
CREATE VIEW counted AS SELECT id, v FROM t WHERE nextval('reads') > 0;
SELECT bool_and(agree(whole, (SELECT score FROM lof_table('counted', 'v', 5, 'id')
                              WHERE key = w.id::text LIMIT 1))) AS same
FROM want w WHERE id <= 50;
SELECT last_value = (SELECT count(*) FROM t) AS read_once FROM reads;

-- Aliases name the fields of the whole row.
SELECT to_jsonb(l) ? 'id' AS is_renamed FROM lof_table('t', 'v', 5, 'id') l (id) LIMIT 1;

-- Calls that the planner does not inline
SELECT count(*) = (SELECT count(*) FROM t) AS all_rows, bool_and(agree(score, whole)) AS same
FROM lof_table('t', 'v', (SELECT 5), 'id') WITH ORDINALITY JOIN want ON key = id::text;

-- A result too large to keep in memory goes to a file. Some keys are NULL, empty or very long.
CREATE TABLE named AS
SELECT CASE WHEN i % 9000 = 0 THEN repeat(md5(i::text), 20000) WHEN i % 1000 = 1 THEN NULL
            WHEN i % 1000 = 2 THEN '' ELSE i::text END AS name,
       nullif(least(i / 2000, 10), 3) AS g, sin(i) AS x
FROM generate_series(1, 40000) i
UNION ALL VALUES ('alone', 11, 0);
SET client_min_messages = error;
CREATE TABLE named_want AS
SELECT name, g::text, score::real, k_distance::real, rank, status
FROM (SELECT name, g, (lof_detail(x, 3) OVER (PARTITION BY g)).* FROM named) d;
CREATE VIEW named_got AS
SELECT key, partition, score::real, k_distance::real, rank, status
FROM lof_table('named', 'x', 3, 'name', 'g');
SET lof.max_memory = '24MB';
SET work_mem = '64kB';
SELECT (SELECT count(*) FROM named_got WHERE again > 0) AS rows,
       (SELECT count(*) FROM (SELECT *, again FROM named_got
                              EXCEPT ALL SELECT *, again FROM named_want) d) AS differ
FROM (VALUES (1), (2)) v (again);
RESET client_min_messages;
-- The file is closed, with no warning, after an early stop and after an error.
DELETE FROM named WHERE name = 'alone';
SELECT key IS NULL AS stops_early FROM named_got WHERE key IS NULL LIMIT 1;
SELECT 1 / (length(key) - 5) FROM named_got;
RESET work_mem;

-- Abandoned partitions give their memory back.
SET lof.max_memory = '16MB';
SET temp_file_limit = 0;
SELECT count(s) FROM generate_series(1, 100) n,
LATERAL (SELECT lof_detail(v, 5 + n % 2) OVER () AS s FROM t LIMIT 1) s;
RESET lof.max_memory;
RESET temp_file_limit;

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
