-- The fields of lof_detail and lof_neighbors, on sets small enough to check on paper.
CREATE TEMP TABLE corners (id text PRIMARY KEY, v int[]);
INSERT INTO corners VALUES ('a', '{0,0}'), ('b', '{1,0}'), ('c', '{1,1}'), ('d', '{0,3}');

-- k-distances 2, 1, 2, 3; densities 2/3, 1/2, 2/3, 1/3; scores 7/8, 4/3, 7/8, 2
SELECT id, score::real, k_distance, lrd::real, neighbors, copies, rank, is_outlier, status
FROM (SELECT id, (lof_detail(v, 2, metric => 'manhattan') OVER ()).* FROM corners) s ORDER BY id;

SELECT * FROM lof_neighbors('corners', 'v', 2, metric => 'manhattan');

-- A table gives the same fields as the window.
SELECT bool_and((score, k_distance, lrd, neighbors, copies, rank, probability, is_outlier, status)
                ::lof_detail_result = d AND partition IS NULL)
FROM lof_table('corners', 'v', 2)
FULL JOIN (SELECT id, lof_detail(v, 2) OVER () AS d FROM corners) w ON id = key;

-- The kNN methods have no density.
SELECT id, score, lrd, rank, is_outlier
FROM (SELECT id, (lof_detail(v, 2, 'manhattan', method => 'knn') OVER ()).* FROM corners) s;

-- A pile has its copies for neighbours, and ties share a rank.
SELECT x, score::real, k_distance::real, neighbors, copies, rank
FROM (SELECT x, (lof_detail(x, 2) OVER ()).* FROM unnest('{5,5,5,6,20,21,23,60}'::int[]) x) s;

-- The cut
CREATE FUNCTION pg_temp.flagged(xs int[], threshold float8 = NULL, contamination float8 = NULL)
RETURNS int[] LANGUAGE sql
RETURN (SELECT array_agg(x ORDER BY x) FILTER (WHERE (d).is_outlier)
        FROM (SELECT x, lof_detail(x, 2, threshold => threshold, contamination => contamination)
                        OVER () AS d
              FROM unnest(xs) x) s);
-- The scores are 0.92, 1.2, 0.92, 1.83 and 4.5.
SELECT pg_temp.flagged('{0,1,3,7,20}') AS by_default,
       pg_temp.flagged('{0,1,3,7,20}', threshold => 1.1) AS lower,
       pg_temp.flagged('{0,1,3,7,20}', threshold => 4.5) AS equal_is_not_above,
       pg_temp.flagged('{0,1,3,7,20}', contamination => 0.02) AS top_one;
SELECT pg_temp.flagged('{-50,0,1,2,3,4,5,6,7,57}', contamination => 0.1) AS both_ends,
       pg_temp.flagged('{1,1,1,1,1}', contamination => 0.5) AS no_sure_inlier;

-- The odds are the square of the way from 1 to the threshold that a score has come.
SELECT bool_and(abs(probability - way ^ 2 / (1 + way ^ 2)) < 1e-9)
FROM (SELECT (d).probability, greatest(0, (d).score - 1) / (1.5 - 1) AS way
      FROM (SELECT lof_detail(x, 2) OVER () d FROM unnest('{0,1,3,7,20,22}'::int[]) x) a) b;

-- Every status. A row is filled by default, and a vector skipped.
CREATE TEMP TABLE gaps (g int, x int, y int);
INSERT INTO gaps VALUES (1, 0, 0), (1, 1, 5), (1, 3, 1), (1, 7, 9), (1, 9, NULL), (1, NULL, NULL),
                        (2, 1, 1), (2, NULL, NULL);
SELECT g, x, y, (lof_detail((x, y), 2) OVER w).status AS as_row,
       (lof_detail(ARRAY[x, y], 2) OVER w).status AS as_vector, lof((x, y), 2) OVER w IS NULL AS is_null
FROM gaps WINDOW w AS (PARTITION BY g) ORDER BY g, x;

-- The gap takes its column's median, 3.
SELECT lof_score((x, y), 2) = lof_score((x, coalesce(y, 3)), 2) FROM gaps WHERE g = 1 AND x >= 0;

-- A row without a score has only a status.
SELECT (lof_detail(NULL::float8[]) OVER ()).*;
