-- lof_context: neighbours by position, density by features.
\set SHOW_CONTEXT never
CREATE SCHEMA context;
SET search_path = context, public;

CREATE TABLE plots AS
SELECT id, id % 8 AS x, id / 8 AS y, id + 3 * sin(id * id) AS height, least(id * id % 23, 5) AS grade
FROM generate_series(0, 63) id;

-- With the same context and features it is the simplified method, piles and all.
SELECT bool_and(abs(a - b) < 1e-9) AS vector, bool_and(abs(c - d) < 1e-9) AS row,
       bool_and(abs(e - f) < 1e-9) AS piles, bool_and(abs(g - h) < 1e-9) AS options
FROM (SELECT lof_context(ARRAY[x, height], ARRAY[x, height], 4) OVER () a,
             lof(ARRAY[x, height], 4, method => 'simplified') OVER () b,
             lof_context((x, height), (x, height), 4, method => NULL) OVER () c,
             lof((x, height), 4, method => 'simplified') OVER () d,
             lof_context(grade, grade, 4) OVER () e, lof(grade, 4, method => 'simplified') OVER () f,
             lof_context((x, y), (x, y), 3, 'haversine', metric => 'haversine', method => 'lof',
                         k_max => 9) OVER () g,
             lof((x, y), 3, 'haversine', k_max => 9) OVER () h
      FROM plots) s;

-- Against the definition, on a grid full of ties.
WITH pairs AS (SELECT a.id, b.id AS other, abs(a.height - b.height) AS unlike,
                      rank() OVER (PARTITION BY a.id ORDER BY abs(a.x - b.x) + abs(a.y - b.y))
               FROM plots a JOIN plots b ON a.id <> b.id),
     sizes AS (SELECT id, avg(unlike) AS size FROM pairs WHERE rank <= 5 GROUP BY id),
     wanted AS (SELECT p.id, avg(own.size / theirs.size) AS want
                FROM pairs p JOIN sizes own USING (id) JOIN sizes theirs ON theirs.id = p.other
                WHERE rank <= 5 GROUP BY p.id)
SELECT count(got), bool_and(abs(got - want) < 1e-9) AS equal
FROM wanted
JOIN (SELECT id, lof_context(ARRAY[x, y], height, 5, 'minkowski', context_p => 1) OVER () AS got
      FROM plots) s USING (id);

-- A row that lacks either is left out of both. A position is never filled in.
SELECT array_agg(id ORDER BY id) FILTER (WHERE score IS NULL) AS unscored
FROM (SELECT id, lof_context((nullif(id, 3), y), (nullif(id, 5), nullif(nullif(id, 5), 7)), 4)
                 OVER () AS score FROM plots) s;
SELECT count(score) FROM (SELECT lof_context(x, height, 7) OVER (PARTITION BY y) AS score FROM plots) s;

-- Errors.
SELECT lof_context(x, height, 4, 'nearest') OVER () FROM plots;
SELECT lof_context(x, height, 4, 'minkowski') OVER () FROM plots;
SELECT lof_context((x, y), height, 4, 'haversine', context_scale => 'robust') OVER () FROM plots;
SELECT lof_context((id * 2, y), height, 4, 'haversine') OVER () FROM plots;
SELECT lof_context(nullif(id, 3), height, 4, missing => 'error') OVER () FROM plots;
SELECT lof_context(x, height, 4) OVER (ORDER BY id ROWS 5 PRECEDING) FROM plots;

SET client_min_messages = warning;
DROP SCHEMA context CASCADE;
