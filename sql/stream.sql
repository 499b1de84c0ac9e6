-- lof_stream equals lof() on each row's own window.
\set SHOW_CONTEXT never
CREATE SCHEMA stream;
SET search_path = stream, public;

-- Ties, a stuck stretch, rounding noise, gaps and a level shift.
CREATE TABLE feed AS
SELECT t, t % 2 AS sensor,
       CASE WHEN t BETWEEN 60 AND 100 THEN 0.3 WHEN t BETWEEN 101 AND 110 THEN 0.1::float8 + 0.2
            WHEN t % 17 = 0 THEN NULL ELSE sin(t * t) + t / 140 * 5 END AS x,
       CASE WHEN t BETWEEN 60 AND 110 THEN 2 WHEN t % 34 = 0 THEN NULL ELSE t * t % 7 END AS y
FROM generate_series(1, 180) t;

CREATE FUNCTION agrees(features text, options text, OUT scored bigint, OUT equal boolean)
LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
    EXECUTE format($query$
        SELECT count(got), bool_and(coalesce(got = want OR abs(got - want) <= 1e-9 * (1 + want),
                                             got IS NULL AND want IS NULL))
        FROM (SELECT t, lof_stream(%1$s, 3, 30 %2$s) OVER (ORDER BY t) AS got FROM feed) s
        JOIN (SELECT newest, t, lof(%1$s, 3 %2$s) OVER (PARTITION BY newest) AS want
              FROM generate_series(1, 180) newest JOIN feed ON t BETWEEN newest - 30 AND newest) b
             USING (t)
        WHERE t = newest $query$, features, options) INTO scored, equal;
END $$;

SELECT features, options, result.*
FROM unnest(ARRAY['ARRAY[x, y]', '(x, y)']) features,
     unnest(ARRAY['', ', k_max => 6', ', duplicates => ''distinct''', ', duplicates => ''infinite''',
                  ', method => ''loop''', ', method => ''knn_weight''', ', scale => ''standard''',
                  ', metric => ''cosine''', ', metric => ''mahalanobis''',
                  ', metric => ''haversine''']) options,
     agrees(features, options) result;

-- An array whose length is known only after some rows.
SELECT * FROM agrees('(x, CASE WHEN t > 20 THEN ARRAY[y, t % 3] END)', '');
SELECT * FROM agrees('CASE WHEN t > 20 THEN ARRAY[x, y] END', '');

-- Each partition is a stream of its own. Its first k + 1 rows have no score, and need no warning.
SELECT sensor, count(*) - count(score) AS unscored
FROM (SELECT sensor, lof_stream(t * t, 4) OVER (PARTITION BY sensor ORDER BY t) AS score FROM feed) s
GROUP BY sensor ORDER BY sensor;

-- Later rows are never read: this one would be an error.
SELECT t, lof_stream(CASE t WHEN 5 THEN 'Infinity'::float8 ELSE t * t END, 1, method => 'knn')
          OVER (ORDER BY t) FROM feed LIMIT 4;

-- Memory follows the window: these rows alone would take 3 MB.
SET lof.max_memory = '1MB';
SET work_mem = '64MB';
SET temp_file_limit = 0;
SELECT count(score) FROM (SELECT lof_stream(array_fill(t * t % 101, '{20}'), 2, 10) OVER () AS score
                          FROM generate_series(1, 20000) t) s;
RESET lof.max_memory;
RESET work_mem;
RESET temp_file_limit;

-- A NULL in place of a whole row says nothing of its columns, even if it comes first.
SELECT count(b) AS scored, bool_and(a IS NOT DISTINCT FROM b) AS same
FROM (SELECT lof_stream(CASE WHEN t > 2 THEN (t, t % 7) END, 3, 10, metric => 'haversine') OVER w AS a,
             lof_stream(CASE WHEN t > 2 THEN ARRAY[t, t % 7] END, 3, 10, metric => 'haversine') OVER w AS b
      FROM generate_series(1, 30) t WINDOW w AS (ORDER BY t)) s;

-- Warnings.
SELECT count(score) FROM (SELECT lof_stream(x, 3) OVER (ORDER BY t) AS score FROM feed) s;
SELECT count(score) FROM (SELECT lof_stream(t, 100) OVER (PARTITION BY sensor) AS score FROM feed) s;
SELECT count(score) FROM (SELECT lof_stream(y, 3, 4) OVER (ORDER BY t) AS score FROM feed) s;

-- A null history means the default, as for any option but k.
SELECT count(given), bool_and(given = omitted) AS same
FROM (SELECT lof_stream(sin(i), 2, NULL) OVER w AS given, lof_stream(sin(i), 2) OVER w AS omitted
      FROM generate_series(1, 1200) i WINDOW w AS (ORDER BY i)) s;

-- Errors.
SELECT lof_stream(t, 20, 20) OVER () FROM feed;
SELECT lof_stream(t, 2, 20, k_max => 30) OVER () FROM feed;
SELECT lof_stream(t, 2, 10 + t) OVER (ORDER BY t) FROM feed;
SELECT lof_stream(y, 2, 5, missing => 'error') OVER (ORDER BY t) FROM feed;
SELECT lof_stream(t, 2) OVER (ORDER BY t ROWS 50 PRECEDING) FROM feed;
SELECT count(score)
FROM (SELECT lof_stream(t, 2, 2147483647) OVER (ORDER BY t ROWS UNBOUNDED PRECEDING) AS score FROM feed) s;

SET client_min_messages = warning;
DROP SCHEMA stream CASCADE;
