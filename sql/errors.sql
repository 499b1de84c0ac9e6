-- Each error and warning of the scoring functions. Those about tables are in tables.sql.
\set SHOW_CONTEXT never
CREATE TEMP TABLE t AS SELECT i, i * i AS x FROM generate_series(1, 6) i;

-- Features
SELECT lof(CASE WHEN i = 3 THEN 'Infinity'::float8 ELSE x END, 2) OVER () FROM t;
\echo :SQLSTATE
SELECT lof_score(ARRAY[x, CASE WHEN i = 4 THEN '-Infinity'::real ELSE 1 END], 2) FROM t;
SELECT lof_score((x, 1e400), 2) FROM t;
SELECT lof_score((x, date 'infinity'), 2) FROM t;
SELECT lof_score(timestamp '-infinity', 2) FROM t;
SELECT lof_score(array_fill(x, ARRAY[1 + i / 5]), 2) FROM t;
\echo :SQLSTATE
SELECT lof_score((x, array_fill(x, ARRAY[1 + i / 5])), 2) FROM t;
SELECT lof_score('{}'::int[], 2) FROM t;
SELECT lof_score(''::int2vector, 2) FROM t;
SELECT lof_score(ARRAY[[x, x], [x, x]], 2) FROM t;
SELECT lof_score(array_fill(x, '{65537}'), 2) FROM t;
\echo :SQLSTATE
SELECT lof_score(x::text, 2) FROM t;
\echo :SQLSTATE
SELECT lof_score(point(x, i), 2) FROM t;
SELECT lof_score((x, x::oid), 2) FROM t;
SELECT lof_score((x, (x, i)), 2) FROM t;
SELECT lof_score(ROW(), 2) FROM t;
SELECT lof_score(CASE WHEN i < 3 THEN (x, i) ELSE (x, 0.5) END, 2) FROM t;
SELECT lof_score('one', 2) FROM t;
SELECT lof(x, 2, 'haversine') OVER () FROM t;
SELECT lof((x, i, i), 2, 'haversine') OVER () FROM t;
SELECT lof((x * 4, i), 2, 'haversine') OVER () FROM t;
SELECT lof((x, nullif(i, 2)), 2, missing => 'error') OVER () FROM t;
\echo :SQLSTATE
SELECT lof('NaN'::numeric, 2, missing => 'error') OVER () FROM t;
SELECT lof(NULL::t, 2, missing => 'error') OVER () FROM t;
SELECT lof(ARRAY[i - 5, 0], 2, 'cosine', missing => 'error') OVER () FROM t;

-- Options
SELECT lof(x, 0) OVER () FROM t;
\echo :SQLSTATE
SELECT lof(x, 2147483647) OVER () FROM t;
SELECT lof(x, NULL) OVER () FROM t;
SELECT lof_score(x, NULL) FROM t;
SELECT lof(x, 3, k_max => 2) OVER () FROM t;
SELECT lof(x, metric => 'euclid') OVER () FROM t;
SELECT lof(x, scale => '') OVER () FROM t;
SELECT lof(x, missing => 'mean') OVER () FROM t;
SELECT lof(x, duplicates => 'drop') OVER () FROM t;
SELECT lof(x, method => 'abod') OVER () FROM t;
SELECT lof(x, p => 3) OVER () FROM t;
SELECT lof(x, metric => 'minkowski') OVER () FROM t;
SELECT lof(x, metric => 'minkowski', p => 0.5) OVER () FROM t;
SELECT lof(x, metric => 'minkowski', p => 'NaN') OVER () FROM t;
SELECT lof((x, i), metric => 'haversine', scale => 'robust') OVER () FROM t;
SELECT lof_detail(x, threshold => 2, contamination => 0.1) OVER () FROM t;
SELECT lof_detail(x, threshold => 'NaN') OVER () FROM t;
SELECT lof_detail(x, contamination => 0) OVER () FROM t;
SELECT lof_detail(x, contamination => 0.51) OVER () FROM t;
SELECT lof_score(x, 2, '[]') FROM t;
SELECT lof_score(x, 2, '"cosine"') FROM t;
SELECT lof_score(x, 2, '{"threshold": 2}') FROM t;
SELECT lof_score(x, 2, '{"metric": ["cosine"]}') FROM t;
SELECT lof_score(x, 2, '{"k_max": "3"}') FROM t;
SELECT lof_score(x, 2, '{"k_max": 2.5}') FROM t;
SELECT lof_score(x, 2, '{"k_max": 1e400}') FROM t;
SELECT lof_score(x, 2, '{"scale": "none", "Scale": "robust"}') FROM t;

-- Letter case does not matter, and NULL is the default.
SELECT lof_score(x, 2, '{"Method": "KNN", "scale": null}') = lof_score(x, 2, '{"method": "knn"}'),
       lof_score(x, 2, NULL) = lof_score(x, 2)
FROM t;
SELECT count(s) FROM (SELECT lof(x, 2, CASE WHEN i > 3 THEN 'Manhattan' ELSE 'manhattan' END,
                                 scale => NULL) OVER () AS s FROM t) s;

-- An option must not change within a partition or group.
SELECT lof(x, 1 + i / 4) OVER () FROM t LIMIT 1;
\echo :SQLSTATE
SELECT lof(x, 2, scale => CASE WHEN i > 1 THEN 'none' END) OVER () FROM t;
SELECT lof(x, (SELECT 1 + i / 4)) OVER () FROM t;
SELECT lof_score(x, 1 + i / 4) FROM t;
SELECT lof_score(x, 2, jsonb_build_object('k_max', 2 + i / 6) ORDER BY i) FROM t;

-- Frames, and the aggregate under OVER
SELECT lof(x, 2) OVER (ORDER BY i ROWS 3 PRECEDING) FROM t;
\echo :SQLSTATE
SELECT * FROM (SELECT lof_detail(x, 2) OVER w FROM t
               WINDOW w AS (ORDER BY i RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)) s;
SELECT lof(x, 2) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
FROM t;
SELECT bool_and(a = b AND a = c AND a = d)
FROM (SELECT lof(x, 2) OVER () AS a, lof(x, 2) OVER (ORDER BY i) AS b,
             lof(x, 2) OVER (ORDER BY i ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS c,
             lof(x, 2) OVER (RANGE UNBOUNDED PRECEDING) AS d, sum(x) OVER (ORDER BY i ROWS 1 PRECEDING)
      FROM t) s;
SELECT lof_score(x, 2) OVER () FROM t;

-- One warning of each kind for each call, however many partitions deserve it
SELECT count(s) FROM (SELECT lof(nullif(x, 4), 2) OVER (PARTITION BY g) AS s
                      FROM t, generate_series(1, 3) g) s;
SELECT count(s) FROM (SELECT lof(x, 2) OVER (PARTITION BY g) AS s
                      FROM t, generate_series(3, 6) g WHERE i <= g - 1) s;
SELECT lof_score(nullif(x, 4), 2, '{"k_max": 4}') FROM t, generate_series(1, 2) g GROUP BY g;
SELECT lof_score(x, 1000000000) FROM t;
SELECT lof_score(x, 2) IS NULL AS no_rows FROM t WHERE false;

-- Without temporary files the memory limit holds for rows and searches, and a refusal leaks nothing.
CREATE FUNCTION pg_temp.try(rows int, k int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN cardinality(lof_score(i, k)) FROM generate_series(1, rows) i;
EXCEPTION WHEN configuration_limit_exceeded THEN
    RETURN 'refused';
END $$;
SET work_mem = '64MB';
SET temp_file_limit = 0;
SET lof.max_memory = '1MB';
SET lof.threads = 1;
SELECT rows, count(DISTINCT message), min(message)
FROM (SELECT rows, pg_temp.try(rows, k) AS message
      FROM (VALUES (200000, 2), (3000, 1000)) v (rows, k), generate_series(1, 5)) s
GROUP BY rows ORDER BY rows;
SELECT pg_temp.try(100, 2);
RESET work_mem;
RESET temp_file_limit;
RESET lof.max_memory;
RESET lof.threads;
SELECT pg_temp.try(200000, 2);

-- A timeout inside the core
SET statement_timeout = '50ms';
SELECT cardinality(lof_score(ARRAY[sin(i), cos(i * 3), sin(i * 7)], 2000,
                             '{"metric": "minkowski", "p": 2.5}'))
FROM generate_series(1, 20000) i;
