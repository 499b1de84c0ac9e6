-- What real tables hold, under the default options: constants, popular values and sentinels.
SET client_min_messages = warning;

-- A change in a column that was constant is flagged and named, and a larger one scores higher.
CREATE TEMP TABLE history AS
SELECT i AS id, (100 + i * 37 % 200)::float8 AS amount, 0::float8 AS refund
FROM generate_series(1, 500) i;
CREATE TEMP TABLE today (id, amount, refund) AS
VALUES (1, 200::float8, 0::float8), (2, 200, 50), (3, 200, 5000);

SELECT options, string_agg((d).is_outlier::text, ' ' ORDER BY id) AS flagged,
       bool_and((d).reason LIKE 'refund is %') FILTER (WHERE id > 1) AS named,
       max((d).score) > 50 * max((d).score) FILTER (WHERE id = 2) AS rises
FROM (VALUES ('{}'::jsonb), ('{"scale": "none"}'), ('{"scale": "standard"}'), ('{"scale": "minmax"}'),
             ('{"metric": "mahalanobis"}'), ('{"metric": "mahalanobis", "scale": "none"}')) o (options),
     LATERAL (SELECT lof_fit(h, 20, options) AS model
              FROM (SELECT amount, refund FROM history) h) m,
     LATERAL (SELECT id, lof_predict_detail(model, (amount, refund)) AS d FROM today) p
GROUP BY options ORDER BY options::text COLLATE "C";

SELECT key, is_outlier FROM lof_table('today', key_columns => 'id', reference => 'history') ORDER BY key;

-- Against rows that are all the same, a thousandth of the value counts as their k-distance.
SELECT x, lof_predict(model, x)::real AS score, greatest(1, abs(x - 204.48) / 0.20448)::real AS expected
FROM (SELECT lof_fit(204.48::float8) AS model FROM generate_series(1, 30)) m,
     unnest('{204.48, 204.49, 300, 1e7}'::float8[]) x
ORDER BY x;

-- Every ratio fits a `real`.
SELECT method, max(score) AS highest
FROM unnest('{lof, simplified}'::text[]) method,
     LATERAL (SELECT lof(x, 2, method => method) OVER () AS score
              FROM unnest('{0, 1e-200, 2e-200, 4e-200, 1e300}'::float8[]) x) s
GROUP BY method ORDER BY method;

-- Round prices do not bury the one large amount, and are not flagged themselves.
CREATE TEMP TABLE prices AS
SELECT i AS id, CASE WHEN i % 3 = 0 THEN ceil(x / 5) * 5 ELSE round(x::numeric, 2) END AS amount
FROM generate_series(1, 5000) i,
     LATERAL (SELECT exp(3.5 + sqrt(-2 * ln((i * 7919 % 5003 + 0.5) / 5003)) * cos(i) * 0.8)) l (x)
UNION ALL SELECT 0, 5000;

SELECT count(*) FILTER (WHERE is_outlier) < 100 AS few_flagged, min(rank) FILTER (WHERE key = '0') AS rank,
       bool_and(score = 1) FILTER (WHERE copies >= 20) AS piles_are_inliers
FROM lof_table('prices', key_columns => 'id');

-- `auto` chooses for each k of a range, so the range still gives the highest of the single scores.
SELECT bool_and(abs(ranged - greatest(a, b, c, d)) < 1e-9) AS is_highest
FROM (SELECT lof(x, 2, k_max => 5) OVER () AS ranged, lof(x, 2) OVER () a, lof(x, 3) OVER () b,
             lof(x, 4) OVER () c, lof(x, 5) OVER () d
      FROM unnest('{5, 5, 5, 5, 6, 8, 11, 20, 21, 23, 27, 40, 60}'::float8[]) x) s;

-- Sentinels do not make the other rows copies of each other.
CREATE TEMP TABLE sentinels (id, kind, x) AS
SELECT i, kind, CASE WHEN i = 0 THEN odd WHEN i % 10 < share THEN sentinel ELSE start + i * step END
FROM generate_series(0, 1000) i,
     (VALUES ('1e30', 3, 1e30::float8, 100::float8, 0.01::float8, 1e9::float8),
             ('999999999', 3, 999999999, 0, 0.01, 5000),
             ('9999-12-31', 3, 253402214400, 1.7e9, 1, 1.8e9),
             ('mostly 1e30', 6, 1e30, 100, 0.01, 1e9),
             ('-9999 among tiny values', 3, -9999, 0, 1e-14, 1e-6))
         v (kind, share, sentinel, start, step, odd);

SELECT partition, bool_or(is_outlier AND copies = 0) FILTER (WHERE key = '0') AS odd_row_found,
       count(*) FILTER (WHERE copies = 0) AS rows_without_copies
FROM lof_table('sentinels', 'x', key_columns => 'id', partition_by => 'kind')
GROUP BY partition ORDER BY partition COLLATE "C";

-- Rounding is still merged beside them, but values a microsecond apart do not chain into one.
SELECT count(*) FILTER (WHERE (d).copies = 2) AS merged
FROM (SELECT lof_detail(x, 1) OVER () AS d
      FROM unnest(ARRAY[0, 0, 0.1::float8 + 0.2 - 0.3, 1, 2, 3, 4, 1e30, 1e30]) x) s;
SELECT max((d).copies) AS most_copies
FROM (SELECT lof_detail(1.7e9::float8 + i * 1e-6, 1) OVER () AS d FROM generate_series(1, 100) i) s;

-- `probability` rises with the score, passes 0.5 at the cut, and ignores a huge score elsewhere.
CREATE TEMP TABLE square (id, x, y) AS
SELECT i, ('x' || left(md5('x' || i), 6))::bit(24)::int / 2 ^ 24, ('x' || left(md5('y' || i), 6))::bit(24)::int / 2 ^ 24
FROM generate_series(1, 2000) i
UNION ALL VALUES (-1, 5, 5), (-2, -4, -4), (-3, 10000, 10000);

SELECT bool_and((probability > 0.5) = is_outlier) AS agrees, bool_and(probability >= before) AS rises,
       min(probability) FILTER (WHERE key LIKE '-%') > 0.99 AS far_rows_are_sure
FROM (SELECT *, lag(probability) OVER (ORDER BY score) AS before
      FROM lof_table('square', key_columns => 'id')) s;

-- A sentinel in two columns costs mahalanobis no dimension. The whitening here is in `numeric`.
CREATE TEMP TABLE pairs (id, x, y) AS
SELECT i, 20 + 5 * sin(i), 50 + 10 * cos(i * 1.7) FROM generate_series(1, 998) i
UNION ALL VALUES (999, 80, -10), (1000, 999999999, 999999999);

WITH exact AS (SELECT id, x::numeric(80, 40) AS x, y::numeric(80, 40) AS y FROM pairs),
     slope AS (SELECT (avg(x * y) - avg(x) * avg(y)) / var_pop(x) AS b FROM exact),
     white AS (SELECT id, ARRAY[x / stddev(x) OVER (), (y - b * x) / stddev(y - b * x) OVER ()] AS v
               FROM exact, slope)
SELECT round(score) AS score, abs(score / expected - 1) < 1e-6 AS is_exact
FROM (SELECT id, lof((x, y), metric => 'mahalanobis') OVER () AS score, lof(v) OVER () AS expected
      FROM pairs JOIN white USING (id)) s
WHERE id = 999;

-- Columns that sum to 1, to a few decimals, score alike in either order of the rows.
CREATE TEMP TABLE classes AS
SELECT i AS id, ARRAY[a / (a + b + c), b / (a + b + c), c / (a + b + c)] AS p
FROM generate_series(1, 4000) i,
     LATERAL (SELECT exp(2 * sin(i)), exp(2 * sin(i * 1.618)), exp(2 * sin(i * i))) e (a, b, c);

SELECT digits, max(abs(forward / backward - 1)) < 1e-7 AS agree
FROM generate_series(4, 9) digits,
     LATERAL (SELECT lof(v, metric => 'mahalanobis') OVER (ORDER BY id) AS forward,
                     lof(v, metric => 'mahalanobis') OVER (ORDER BY id DESC) AS backward
              FROM (SELECT id, ARRAY(SELECT round(x::numeric, digits) FROM unnest(p) x) AS v FROM classes) c) s
GROUP BY digits ORDER BY digits;

-- Decimals tie as on paper while their step is at least a hundred-thousandth of their size.
SELECT start, step, count(*) FILTER (WHERE (d).neighbors = 2) AS with_both_neighbors
FROM (VALUES (51.5, 0.001), (100000, 1), (1000, 0.01)) v (start, step),
     LATERAL (SELECT lof_detail(start + i * step, 1) OVER () AS d FROM generate_series(1, 100) i) s
GROUP BY start, step ORDER BY start;
