-- lof_dbscan and lof_optics. The expected values are worked out by hand, or by SQL below.
\pset null '-'
CREATE TEMP TABLE line (id, x) AS VALUES
    (1, 20::float8), (2, 0), (3, 1), (4, 2), (5, 3), (6, 21), (7, 22), (8, 22), (9, 50), (10, NULL);

-- Clusters are numbered by first row. A row counts itself, and its copies. eps is inclusive.
SELECT id, x, lof_dbscan(x, 1, 3) OVER w AS cluster, lof_dbscan(x, 1, 4) OVER w AS stricter,
       lof_dbscan(x, 0, 1) OVER w AS copies, lof_dbscan(x, 'Infinity') OVER w AS unbounded
FROM line WHERE x IS NOT NULL WINDOW w AS (ORDER BY id);

SELECT id, x, (lof_optics(x, 3) OVER (ORDER BY id)).*, lof_optics(x, 3, 1.5) OVER (ORDER BY id) AS near
FROM line ORDER BY "position", id;

-- A border row joins its nearest core row, and the first of two that tie.
SELECT middle, array_agg(cluster ORDER BY id) AS clusters
FROM (SELECT middle, id, lof_dbscan(x, 10, 4) OVER (PARTITION BY middle ORDER BY id) AS cluster
      FROM unnest('{-0.5,0,0.5}'::float8[]) middle,
           unnest(ARRAY[9, 15, 16, 17, -9, -15, -16, -17, middle]) WITH ORDINALITY rows (x, id)) s
GROUP BY middle ORDER BY middle;

-- Steps of a tenth are within an eps of a tenth, however they round.
SELECT count(cluster), count(DISTINCT cluster) AS clusters
FROM (SELECT lof_dbscan(i / 10::float8, 0.1, 3) OVER () AS cluster FROM generate_series(1, 100) i) s;

-- Partitions of one row, and of none that is usable.
SELECT lof_dbscan(x, 1, 1) OVER w AS alone, lof_dbscan(x, 1) OVER w AS noise, lof_optics(x, 1) OVER w
FROM line WHERE id >= 9 WINDOW w AS (PARTITION BY id) ORDER BY id;

-- Metres across the date line. A row is scaled by default, so units do not matter.
SELECT name, lof_dbscan(ARRAY[latitude, longitude], 1000, 2, 'haversine') OVER (ORDER BY name)
FROM (VALUES ('east', 0, 179.999), ('far', 0, 0), ('west', 0, -179.999)) places (name, latitude, longitude);
SELECT count(*) FILTER (WHERE plain IS DISTINCT FROM stretched) AS differ, count(DISTINCT plain) AS clusters
FROM (SELECT lof_dbscan(ROW(x, x), 0.2, 3) OVER w AS plain, lof_dbscan(ROW(x, 1000 * x), 0.2, 3) OVER w AS stretched
      FROM line WHERE x IS NOT NULL WINDOW w AS (ORDER BY id)) s;

-- A core distance is the k-distance at k = min_points - 1, and cutting the order at eps gives
-- DBSCAN's clusters of cores.
CREATE TEMP TABLE cloud AS
SELECT id, ARRAY[sin(id) + id % 3 * 3, cos(id * id)] AS features FROM generate_series(1, 900) id;
WITH found AS (
    SELECT (lof_optics(features) OVER ()).*, lof_dbscan(features, 0.12) OVER () AS cluster,
           lof(features, 4, method => 'knn') OVER () AS k_distance
    FROM cloud),
cut AS (
    SELECT *, count(*) FILTER (WHERE coalesce(reachability > 0.12, true)) OVER (ORDER BY "position") AS piece
    FROM found)
SELECT bool_and(core_distance = k_distance) AS same_distances, count(DISTINCT cluster) > 3 AS several,
       count(DISTINCT (piece, cluster)) = count(DISTINCT piece) AND count(DISTINCT piece) = count(DISTINCT cluster) AS same_clusters
FROM cut WHERE core_distance <= 0.12;

SELECT lof_dbscan(x, -1) OVER () FROM line;
SELECT lof_dbscan(x, 'NaN') OVER () FROM line;
SELECT lof_dbscan(x, NULL) OVER () FROM line;
SELECT lof_dbscan(x, 1, 0) OVER () FROM line;
SELECT lof_optics(x, NULL) OVER () FROM line;
SELECT lof_dbscan(x, id) OVER () FROM line;
SELECT lof_optics(x, missing => 'error') OVER () FROM line;
SELECT lof_dbscan(x, 1) OVER (ORDER BY id ROWS 2 PRECEDING) FROM line;
