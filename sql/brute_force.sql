-- Each metric, scale and method beside its definition, written out in SQL.
CREATE TEMP TABLE points (id int PRIMARY KEY, is_new boolean, x float8, y float8);
INSERT INTO points
SELECT i, i > 40, 30 * sin(i * i) ^ 3 + 11, 90 * cos(7 * i) * sin(i * i + 1) + i / 3.0
FROM generate_series(1, 50) i;
CREATE TEMP VIEW old AS SELECT * FROM points WHERE NOT is_new;
CREATE TEMP VIEW new AS SELECT * FROM points WHERE is_new;

CREATE FUNCTION pg_temp.rescale(scale text, v float8, sample float8[]) RETURNS float8 LANGUAGE sql
RETURN (SELECT CASE scale
            WHEN 'none' THEN v
            WHEN 'standard' THEN (v - avg(s)) / stddev_pop(s)
            WHEN 'minmax' THEN (v - min(s)) / (max(s) - min(s))
            WHEN 'robust' THEN (v - percentile_cont(0.5) WITHIN GROUP (ORDER BY s))
                               / (percentile_cont(0.75) WITHIN GROUP (ORDER BY s)
                                  - percentile_cont(0.25) WITHIN GROUP (ORDER BY s))
        END FROM unnest(sample) s);

CREATE TEMP TABLE scaled AS
SELECT scale, id, is_new, pg_temp.rescale(scale, x, ARRAY(SELECT x FROM old)) AS x,
       pg_temp.rescale(scale, y, ARRAY(SELECT y FROM old)) AS y
FROM points, unnest('{none,standard,minmax,robust}'::text[]) scale;

CREATE TEMP TABLE setups AS
SELECT metric, scale, CASE metric WHEN 'minkowski' THEN 3 END AS p
FROM unnest('{euclidean,manhattan,chebyshev,minkowski,cosine,mahalanobis,haversine}'::text[]) metric,
     unnest('{none,standard,minmax,robust}'::text[]) scale
WHERE metric <> 'haversine' OR scale = 'none';

CREATE TEMP TABLE pairs AS
SELECT metric, scale, a.id, b.id AS other, CASE metric
    WHEN 'euclidean' THEN sqrt(dx ^ 2 + dy ^ 2)
    WHEN 'manhattan' THEN abs(dx) + abs(dy)
    WHEN 'chebyshev' THEN greatest(abs(dx), abs(dy))
    WHEN 'minkowski' THEN cbrt(abs(dx) ^ 3 + abs(dy) ^ 3)
    WHEN 'cosine' THEN 2 * sin((atan2(a.y, a.x) - atan2(b.y, b.x)) / 2) ^ 2
    WHEN 'mahalanobis' THEN sqrt((yy * dx ^ 2 - 2 * xy * dx * dy + xx * dy ^ 2) / (xx * yy - xy ^ 2))
    WHEN 'haversine' THEN
        2 * 6371008.8 * asin(sqrt(sind(dx / 2) ^ 2 + cosd(a.x) * cosd(b.x) * sind(dy / 2) ^ 2))
    END AS d
FROM setups JOIN scaled a USING (scale) JOIN scaled b USING (scale)
JOIN (SELECT scale, var_samp(x) AS xx, var_samp(y) AS yy, covar_samp(x, y) AS xy
      FROM scaled WHERE NOT is_new GROUP BY scale) covariance USING (scale),
LATERAL (SELECT a.x - b.x AS dx, a.y - b.y AS dy) difference
WHERE a.id <> b.id AND NOT b.is_new;

-- k is 4.
CREATE TEMP TABLE near AS
SELECT * FROM (SELECT *, nth_value(d, 4) OVER (PARTITION BY metric, scale, id ORDER BY d
                         ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS kd
               FROM pairs) s
WHERE d <= kd * (1 + 1e-10);
ANALYZE near;

CREATE TEMP TABLE reach AS
SELECT n.*, greatest(n.d, o.kd) AS reach
FROM near n JOIN (SELECT DISTINCT metric, scale, id AS other, kd FROM near) o
USING (metric, scale, other);

CREATE TEMP TABLE density AS
SELECT metric, scale, id, kd, count(*) AS size, 1 / avg(reach) AS lrd, 1 / avg(d) AS plain,
       sum(d) AS weight
FROM reach GROUP BY metric, scale, id, kd;
ANALYZE density;

CREATE TEMP TABLE expected AS
SELECT p.metric, p.scale, p.id, p.kd, p.size, p.lrd, p.weight, avg(o.lrd) / p.lrd AS lof,
       avg(o.plain) / p.plain AS simplified
FROM density p JOIN near n USING (metric, scale, id)
JOIN density o ON (o.metric, o.scale, o.id) = (n.metric, n.scale, n.other)
GROUP BY p.metric, p.scale, p.id, p.kd, p.size, p.lrd, p.weight, p.plain;

CREATE FUNCTION pg_temp.agree(a float8, b float8) RETURNS boolean LANGUAGE sql
RETURN coalesce(abs(a - b) <= 1e-9 * b, false);

-- The options vary between the partitions of one call.
SELECT metric, scale, count(*),
       bool_and(pg_temp.agree(vector, lof)) AS vector,
       bool_and(pg_temp.agree((d).score, lof) AND pg_temp.agree((d).k_distance, kd)
                AND pg_temp.agree((d).lrd, lrd) AND (d).neighbors = size) AS detail,
       bool_and(pg_temp.agree(s, simplified) AND pg_temp.agree(knn, kd)
                AND pg_temp.agree(w, weight)) AS methods
FROM (SELECT metric, scale, id,
             lof(ARRAY[x, y], 4, metric, p, scale) OVER setup AS vector,
             lof_detail((x, y), 4, metric, p, scale) OVER setup AS d,
             lof((x, y), 4, metric, p, scale, method => 'simplified') OVER setup AS s,
             lof((x, y), 4, metric, p, scale, method => 'knn') OVER setup AS knn,
             lof((x, y), 4, metric, p, scale, method => 'knn_weight') OVER setup AS w
      FROM setups, old WINDOW setup AS (PARTITION BY metric, scale)) ours
JOIN expected USING (metric, scale, id) GROUP BY metric, scale ORDER BY metric, scale;

SELECT count(*), bool_and(pg_temp.agree(scores[id], lof)) AS aggregate
FROM (SELECT metric, scale,
             lof_score(ARRAY[x, y], 4, jsonb_build_object('metric', metric, 'p', p, 'scale', scale)
                       ORDER BY id) AS scores
      FROM setups, old GROUP BY metric, scale) ours
JOIN expected USING (metric, scale) WHERE id <= 40;

-- The table functions, with and without a reference
CREATE TEMP TABLE runs AS
SELECT * FROM setups, (VALUES ('old'::regclass, NULL::regclass), ('new', 'old')) r (source, reference);

SELECT count(*), bool_and(pg_temp.agree(score, lof) AND pg_temp.agree(k_distance, kd)) AS tables
FROM (SELECT metric, scale, key::int AS id, score, k_distance
      FROM runs, lof_table(source, 'x, y', 4, 'id', NULL, reference, metric, p, scale)) ours
FULL JOIN expected USING (metric, scale, id);

SELECT bool_and(pg_temp.agree(distance, d) AND pg_temp.agree(reach_distance, reach)) AS neighbors
FROM (SELECT metric, scale, key::int AS id, neighbor::int AS other, distance, reach_distance
      FROM runs, lof_neighbors(source, 'x, y', 4, 'id', NULL, reference, metric, p, scale)) ours
FULL JOIN reach USING (metric, scale, id, other);

-- Default scales, and a range of k
SELECT lof_score(ARRAY[x, y], 4) = lof_score((x, y), 4, '{"scale": "none"}') AS vector,
       lof_score((x, y), 4) = lof_score(ARRAY[x, y], 4, '{"scale": "robust"}') AS row,
       lof_score((x, y), 4, '{"metric": "cosine"}')
           = lof_score(ARRAY[x, y], 4, '{"metric": "cosine"}') AS cosine,
       lof_score(x) = lof_score(x, 20) AS default_k
FROM old;
SELECT bool_and(pg_temp.agree(over_range, highest))
FROM (SELECT lof(x, 3, k_max => 5) OVER () AS over_range,
             greatest(lof(x, 3) OVER (), lof(x, 4) OVER (), lof(x, 5) OVER ()) AS highest FROM old) s;
