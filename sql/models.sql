-- lof_fit, lof_predict, lof_predict_detail and lof_model_info.
CREATE TEMP TABLE line (x int);
INSERT INTO line VALUES (0), (1), (3), (7);
CREATE TEMP TABLE line_model AS SELECT lof_fit(x, 2) AS model FROM line;

-- On paper: k-distances 3, 2, 3, 6 and densities 2/5, 1/3, 2/5, 1/5.
-- 12 has neighbours 7 and 3 at reaches 6 and 9: density 2/15, score 9/4.
-- 1 has neighbours 1 and 0 at reaches 2 and 3: density 2/5, score 11/12.
SELECT x, lof_predict(model, x)::real, score::real, k_distance, lrd::real, is_outlier, status,
       reason, influence
FROM line_model, unnest('{12,1}'::int[]) x, lof_predict_detail(model, x);

SELECT i.* FROM line_model, lof_model_info(model) i;

-- Any type that holds the same numbers gives the same score.
SELECT lof_predict(model, 12) = ALL (ARRAY[
    lof_predict(model, 12.0), lof_predict(model, '{12}'), lof_predict(model, ARRAY[12::real]),
    lof_predict(model, ROW(12::money))]) AS same
FROM line_model;

-- Drivers quote numbers and leave NULL untyped. Each is one value, named like any other.
SELECT lof_predict_detail(model, ('12', NULL)) = lof_predict_detail(model, (12::float8, NULL::float8))
       AS same
FROM (SELECT lof_fit((x, -x), 2) AS model FROM line) m;
SELECT lof_predict(model, '12')::real FROM line_model;
SELECT lof_predict(model, '2024-01-01') FROM line_model;

-- Columns that repeat a name keep their own shares. These two are alike, so each has half.
SELECT influence
FROM (SELECT lof_fit(r, 2) AS model FROM (SELECT abs(x), abs(-x) FROM line) r) m,
     (SELECT abs(12), abs(-12)) r, lof_predict_detail(model, r);

-- `reference` equals fit plus predict, bit for bit, under every option.
CREATE TEMP TABLE past (id int PRIMARY KEY, a float8, b int);
INSERT INTO past
SELECT i, CASE WHEN i % 17 > 0 THEN round(30 * sin(i)) END, i * i % 23 FROM generate_series(1, 300) i
UNION ALL SELECT i, 5, 5 FROM generate_series(301, 320) i;
CREATE TEMP TABLE fresh (LIKE past INCLUDING ALL);
INSERT INTO fresh SELECT id, a * (1 + id % 3), b + id % 2 FROM past WHERE id % 6 = 0 OR id % 31 = 0;

-- Under cosine a few of these rows are zero, and so are skipped.
SET client_min_messages = error;
CREATE TEMP TABLE choices AS
SELECT row_number() OVER () AS n, metric, method, k_max,
       CASE metric WHEN 'minkowski' THEN 3 END AS p
FROM unnest('{euclidean,manhattan,chebyshev,minkowski,cosine,mahalanobis,haversine}'::text[]) metric,
     unnest('{lof,simplified,loop,knn,knn_weight}'::text[]) method,
     unnest('{4,9}'::int[]) k_max;
CREATE TEMP TABLE fits AS
SELECT c.*, (SELECT lof_fit((a, b), 4, to_jsonb(c) - 'n' ORDER BY id) FROM past) AS model
FROM (SELECT *, ('{spread,distinct,infinite}'::text[])[1 + n % 3] AS duplicates,
             CASE WHEN metric <> 'haversine'
                  THEN ('{none,standard,minmax,robust}'::text[])[1 + n / 2 % 4] END AS scale
      FROM choices) c;

SELECT count(DISTINCT n) AS models, count(d.score) > 0.99 * count(*) AS scored,
       bool_and((t.score, t.score, t.k_distance, t.lrd, t.probability, t.is_outlier, t.status)
                IS NOT DISTINCT FROM (lof_predict(model, (a, b)), d.score, d.k_distance, d.lrd,
                                      d.probability, d.is_outlier, d.status)) AS same
FROM fits,
     lof_table('fresh', 'a, b', 4, reference => 'past', metric => metric, p => p, scale => scale,
               duplicates => duplicates, method => method, k_max => k_max) t
     JOIN fresh ON id = key::int,
     lof_predict_detail(model, (a, b)) d;

-- So do the explanations. A row without names of its own takes the model's.
CREATE TEMP TABLE named AS SELECT lof_fit(r, 4 ORDER BY r) AS model FROM (SELECT a, b FROM past) r;
SELECT count(*), bool_and((o.reason, o.influence) = (d.reason, d.influence)) AS same
FROM lof_outliers('fresh', 'a, b', 4, reference => 'past', top => 10, method => 'lof') o
     JOIN fresh ON id = key::int, named, lof_predict_detail(model, (a, b)) d;
SELECT rows, distinct_rows < rows AS has_copies, dimensions, columns
FROM named, lof_model_info(model);

-- A model's k and options fit the same model again.
SELECT bool_and(model::text = (SELECT lof_fit((a, b), k, options ORDER BY id)::text FROM past))
FROM fits, lof_model_info(model);
RESET client_min_messages;
SELECT lof_fit(x, 2, '{"metric": "minkowski", "p": 1e999}')::text =
       lof_fit(x, 2, (SELECT (lof_model_info(
           lof_fit(x, 2, '{"metric": "minkowski", "p": 1e999}'))).options FROM line))::text
FROM line;

-- The cut is frozen: the 2-distances are 3, 2, 3, 6, and the top quarter starts at 6.
SELECT x, threshold::real, is_outlier
FROM (SELECT lof_fit(x, 2, '{"method": "knn", "contamination": 0.25}') AS model FROM line) m,
     unnest('{8,9}'::int[]) x, lof_model_info(model), lof_predict_detail(model, x);

-- A model for each group, and a different one for each row.
SELECT x, lof_predict(model, 12 * x)::real
FROM (SELECT times AS x, lof_fit(x * times, 2) AS model
      FROM line, generate_series(1, 3) times GROUP BY times) m ORDER BY x;

-- Nothing to fit, nothing to score, and too few rows
SELECT lof_fit(x) IS NULL AS no_model FROM line WHERE false;
SELECT lof_predict(NULL, 1) IS NULL AND lof_predict_detail(NULL, 1) IS NULL AS no_score;
SELECT lof_predict(model, x) FROM line_model, unnest('{NULL,NaN}'::float8[]) x;
SELECT d.* FROM named, lof_predict_detail(model, NULL::record) d;
SELECT lof_predict(model, (NULL::int, 3)) =
       lof_predict(model, ((SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY a) FROM past), 3))
       AS filled_with_median
FROM named;
SELECT rows, threshold, score, status
FROM (SELECT lof_fit(x, 3) AS model FROM line) m, lof_model_info(model), lof_predict_detail(model, 1);
SELECT rows, status
FROM (SELECT lof_fit(NULL::int[]) AS model FROM line) m, lof_model_info(model),
     lof_predict_detail(model, '{1,2}');

-- A trigger's call site outlives a change to its table's columns.
CREATE TEMP TABLE altered (x int);
CREATE FUNCTION pg_temp.show_score() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    fitted lof_model := (SELECT model FROM line_model);
BEGIN
    RAISE NOTICE 'scores 9/4: %', lof_predict(fitted, NEW)::real = 2.25;
    RETURN NULL;
END $$;
CREATE TRIGGER show_score BEFORE INSERT ON altered
    FOR EACH ROW EXECUTE FUNCTION pg_temp.show_score();
BEGIN;
INSERT INTO altered VALUES (12);
ALTER TABLE altered ALTER x TYPE numeric;
INSERT INTO altered VALUES (12);
ALTER TABLE altered DROP x, ADD y float8;
INSERT INTO altered VALUES (12);
COMMIT;

-- Errors
SELECT lof_predict(model, '{1,2}') FROM line_model;
SELECT lof_predict(model, (1, 2, 3)) FROM named;
SELECT lof_predict(model, r) FROM named, (SELECT b, a FROM fresh) r;
SELECT lof_predict(lof_fit((x, NULL::int[]), 2), (1, ARRAY[1, 2])) FROM line;
SELECT lof_predict(model, 'Infinity'::float8) FROM line_model;
SELECT lof_predict(lof_fit(x, 2, '{"missing": "error"}'), NULL::int) FROM line;
SELECT lof_predict(model, (91, 0)) FROM fits WHERE metric = 'haversine';
SELECT lof_fit(x, 2) OVER () FROM line;

-- The size limit is met before any search, and copies do not count toward it.
SELECT lof_fit(i, 1, '{"k_max": 2000}') FROM generate_series(1, 10000) i;
SELECT (lof_model_info(lof_fit(i % 5, 1, '{"k_max": 2000}'))).rows FROM generate_series(1, 10000) i;

-- Text input
SELECT lof_predict(model::text::lof_model, 12)::real, lof_model_send(model) = model::text::bytea
FROM line_model;
SELECT 'model'::text::lof_model;
SELECT '\x4c4f4'::text::lof_model;
SELECT '\x4c4f46'::text::lof_model;
SELECT left(model::text, -2)::lof_model FROM line_model;
SELECT overlay(model::text PLACING '03' FROM 9)::lof_model FROM line_model;
