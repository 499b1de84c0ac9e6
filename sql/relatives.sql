-- The methods inflo, ldof and cof. The expected values are worked out by hand.
CREATE TEMP TABLE steps (id, x) AS VALUES (1, 0::float8), (2, 1), (3, 3), (4, 7);

-- With k = 2 the k-distances are 3, 2, 3 and 6, and the chaining distances 4/3, 4/3, 5/3 and 10/3.
SELECT x, round((lof(x, 2, method => 'inflo') OVER ())::numeric, 4) AS inflo,
       round((lof(x, 2, method => 'ldof') OVER ())::numeric, 4) AS ldof,
       round((lof(x, 2, method => 'cof') OVER ())::numeric, 4) AS cof
FROM steps;

-- Every function that offers them agrees.
SELECT method,
       (SELECT lof_score(x, 2, jsonb_build_object('method', method) ORDER BY id) FROM steps)
           = (SELECT array_agg(score ORDER BY key)
              FROM lof_table('steps', 'x', 2, 'id', scale => 'none', method => method)) AS same,
       (SELECT array_agg(key) FROM lof_outliers('steps', 'x', 2, 'id', method => method)) AS ranked,
       lof_report('steps', 'x', 2, 'id', method => method) ~ title AS is_named
FROM (VALUES ('inflo', 'Influenced'), ('ldof', 'distance-based'), ('cof', 'Connectivity')) m (method, title);

-- A row whose neighbours coincide is not hidden.
SELECT x, lof(x, 2, method => 'ldof') OVER () AS ldof,
       lof(x, 2, method => 'ldof', duplicates => 'infinite') OVER () AS infinite
FROM unnest('{0,0,100,101,-9}'::float8[]) x ORDER BY x LIMIT 1;

SELECT lof(x, 1, method => 'ldof') OVER () FROM steps;
SELECT lof_fit(x, 2, '{"method": "inflo"}') FROM steps;
\set VERBOSITY terse
SELECT * FROM lof_fit_table('steps', 'x', 2, 'id', method => 'cof');
SELECT * FROM lof_table('steps', 'x', 2, 'id', reference => 'steps', method => 'ldof');
SELECT * FROM lof_neighbors('steps', 'x', 2, 'id', reference => 'steps', method => 'cof');
SELECT lof_stream(x, 2, method => 'cof') OVER (ORDER BY id) FROM steps;
SELECT lof_context(id, x, 2, method => 'inflo') OVER () FROM steps;
SELECT lof_custom(x, 'float8mul(float8, float8)', 2, method => 'ldof') OVER () FROM steps;
CREATE TEMP VIEW links AS SELECT id AS source, id + 1 AS target, x AS distance FROM steps;
SELECT * FROM lof_graph('links', method => 'cof');
