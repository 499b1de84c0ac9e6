-- lof_bagging, lof_unify, lof_ensemble, lof_similarity and lof_auc.
-- A cloud of rows, of which every fiftieth is far out in one feature, and a detector of pure noise.
CREATE TEMP TABLE cloud AS
SELECT id, id % 50 = 0 AS odd, abs(sin(id * id * 0.77)) AS noise,
       (SELECT array_agg(sin(id * id * j * 1.3 + j) + (id = 50 * j OR id = 200 + 50 * j)::int * id / 20.0
                         ORDER BY j) FROM generate_series(1, 4) j)::float8[] AS v
FROM generate_series(1, 400) id;

-- Bagging combines the scores of its subspaces, and a repeat counts again.
WITH rounds AS (
    SELECT lof(v[1:2], 5) OVER () AS a, lof(v[2:4], 5) OVER () AS b,
           lof_bagging(v, 5, subspaces => '[[1,2],[4,2,3],[2,1]]') OVER () AS sum,
           lof_bagging(v, 5, combine => 'Mean', subspaces => '[[1,2],[2,3,4]]') OVER () AS mean,
           lof_bagging(v, 5, combine => 'breadth_first', subspaces => '[[1,2],[2,3,4]]') OVER () AS bf
    FROM cloud)
SELECT bool_and(abs(sum - 2 * a - b) < 1e-9) AS sum, bool_and(abs(mean - (a + b) / 2) < 1e-9) AS mean,
       bool_and(bf = CASE WHEN a_first THEN a ELSE b END) AS breadth_first
FROM (SELECT *, rank() OVER (ORDER BY a DESC) <= rank() OVER (ORDER BY b DESC) AS a_first
      FROM rounds) s;

-- The seed decides the draw, NULL means the default, and one feature is its own subspace.
SELECT bool_and(a = b) AS defaults, bool_or(a <> c) AS seeds_differ, bool_and(abs(d - e) < 1e-9) AS one
FROM (SELECT lof_bagging(v) OVER () AS a, lof_bagging(v, 20, NULL, NULL, NULL) OVER () AS b,
             lof_bagging(v, seed => -1) OVER () AS c,
             lof_bagging(v[1], combine => 'mean') OVER () AS d, lof(v[1]) OVER () AS e FROM cloud) s;

-- A gap is skipped or filled by the whole row, whichever features a round takes.
SELECT x, y, lof_bagging(ARRAY[x, y], 1, subspaces => '[[1]]', method => 'knn') OVER () AS skipped,
       lof_bagging((x, y), 1, subspaces => '[[2]]', method => 'knn', scale => 'none') OVER () AS filled
FROM (VALUES (0, 0), (1, NULL), (3, 2), (7, 10), (15, 20)) t(x, y);
-- A row with no direction in one round is scored by the others.
SELECT v, lof_bagging(v, 1, subspaces => '[[1,2],[2,3]]', method => 'knn', metric => 'cosine')
          OVER ()::real
FROM (VALUES ('{0,0,1}'::int[]), ('{0,1,0}'), ('{-1,0,-1}'), ('{0,-1,0}')) t(v);
SELECT lof_bagging(v, subspaces => '[[2,3]]') OVER () FROM (VALUES (NULL::int[])) t(v);
SELECT lof_bagging(v) OVER () FROM cloud WHERE id = 1;

-- Scores 0, 2, 0, 2 have mean 1 and deviation 1: erf(1 / sqrt 2) = 0.6827, and 1 - 1/e = 0.6321.
SELECT x, round(lof_unify(x) OVER ()::numeric, 4) AS gaussian,
       round(lof_unify(x, 'Gamma') OVER ()::numeric, 4) AS gamma, lof_unify(x, 'linear') OVER () AS linear,
       lof_unify(x, 'gamma', 2) OVER () AS all_tie
FROM unnest('{0,2,-Infinity,2,Infinity,NaN,NULL}'::float8[]) x;
CREATE FUNCTION pg_temp.erf(x float8) RETURNS float8 LANGUAGE sql
RETURN (SELECT 2 / sqrt(pi()) * sum((-1) ^ n * x ^ (2 * n + 1) / factorial(n)::float8 / (2 * n + 1))
        FROM generate_series(0, 30) n);
SELECT bool_and(abs(unified - greatest(0, pg_temp.erf(z / sqrt(2)))) < 1e-9) AS is_gaussian
FROM (SELECT lof_unify(score, baseline => 1) OVER () AS unified,
             (s - avg(s) OVER ()) / stddev_pop(s) OVER () AS z
      FROM unnest('{0.9,1,1.2,1.8,2.5,4}'::float8[]) score, greatest(0, score - 1) s) c;

CREATE TEMP TABLE detectors AS
SELECT odd, noise, lof(v, 10) OVER () AS a, lof(v, 30, method => 'loop') OVER () AS b,
       lof(v, 10, method => 'knn') OVER () AS c
FROM cloud;

-- The greedy ensemble drops noise, and a constant. The default is the mean of all.
WITH s AS (
    SELECT odd, lof_unify(a) OVER () AS a, lof_unify(noise) OVER () AS noise,
           lof_ensemble(ARRAY[noise, a, b, c, 7], 'greedy') OVER () AS greedy,
           lof_ensemble(ARRAY[a, b, c], 'greedy') OVER () AS without_noise,
           lof_ensemble(ARRAY[noise, a, a]) OVER () AS mean,
           lof_ensemble(ARRAY[noise - 5, a], 'MAX') OVER () AS max
    FROM detectors)
SELECT bool_and(greedy = without_noise) AS drops_noise,
       lof_auc(greedy, odd) > 0.99 AS finds_them,
       bool_and(abs(mean - (noise + 2 * a) / 3) < 1e-9) AS mean,
       bool_and(abs(max - greatest(noise, a)) < 1e-9) AS max
FROM s;
SELECT v, lof_ensemble(v, 'greedy') OVER ()
FROM (VALUES (NULL::float8[]), ('{1,5}'), ('{1,5}'), ('{9,NULL}'), ('{Infinity,5}')) t(v);

SELECT round(lof_similarity(a, 3 * a - 8)::numeric, 9) AS same,
       round(lof_similarity(a, -a)::numeric, 9) AS reversed,
       lof_similarity(a, c) > 0.5 AND lof_similarity(a, noise) < 0.5 AS tells_noise,
       lof_similarity(a, 1) AS one_constant, lof_similarity(2, 1) AS both_constant,
       lof_similarity(a, NULL) AS no_pairs
FROM detectors;

-- Of four pairs, the outlier wins two and ties one.
SELECT lof_auc(x, y) AS numbers, lof_auc(x, y = 1) AS booleans, lof_auc(x, true) AS one_class
FROM (VALUES (1, 0), (3, 0), (1, 1), (4, 1), (NULL, 1), ('NaN'::float8, 0), (9, NULL)) t(x, y);
SELECT x, lof_auc(x, y) OVER (ORDER BY x ROWS 1 PRECEDING) FROM (VALUES (1, 0), (2, 1), (3, 0)) t(x, y);

-- Bad input
SELECT lof_auc(1, -1);
SELECT lof_unify(1, 'sigmoid') OVER ();
SELECT lof_unify(1, baseline => 'NaN') OVER ();
SELECT lof_ensemble('{1}', 'sum') OVER ();
SELECT lof_ensemble(v[1:id]) OVER () FROM cloud;
SELECT lof_ensemble(array_fill(1, '{1001}'), 'greedy') OVER ();
SELECT lof_bagging(v, rounds => 0) OVER () FROM cloud;
SELECT lof_bagging(v, seed => id) OVER () FROM cloud;
SELECT lof_bagging(v[1:2], metric => 'haversine') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '1') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[1, 2]') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[[1], []]') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[[1, [2]]]') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[[0, 1]]') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[[5]]') OVER () FROM cloud;
SELECT lof_bagging(v, subspaces => '[[2, 2]]') OVER () FROM cloud;
