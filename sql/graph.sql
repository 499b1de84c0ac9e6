-- lof_graph: nodes and edges.
\set SHOW_CONTEXT never
CREATE SCHEMA graph;
SET search_path = graph, public;

CREATE TABLE spots (id int PRIMARY KEY, x float8);
INSERT INTO spots SELECT id, CASE WHEN id <= 9 THEN 0 ELSE id * id % 61 END FROM generate_series(1, 50) id;
CREATE VIEW both_ways AS
SELECT abs(a.x - b.x) AS distance, b.id AS target, a.id AS source FROM spots a, spots b;
CREATE VIEW one_way AS SELECT source AS a, target::bigint AS b, distance::numeric AS gap
FROM both_ways WHERE source < target;

-- All pairs, however they are listed, give lof_table(): ties, a pile and every field.
SELECT method, count(*),
       bool_and((g.score = t.score OR abs(g.score - t.score) < 1e-9)
                AND abs(g.k_distance - t.k_distance) < 1e-9 AND abs(g.probability - t.probability) < 1e-9
                AND (g.neighbors, g.copies, g.rank, g.is_outlier, g.status)
                  = (t.neighbors, t.copies, t.rank, t.is_outlier, t.status)) AS equal
FROM unnest('{lof,simplified,loop,knn,knn_weight}'::text[]) method,
     unnest('{spread,distinct,infinite}'::text[]) duplicates,
     (VALUES ('both_ways'::regclass, true), ('both_ways', false), ('one_way', false)) v (edges, directed),
     lof_graph(edges, 3, NULL, directed, duplicates, method, k_max => 5) g,
     lof_table('spots', 'x', 3, duplicates => duplicates, method => method, k_max => 5) t
WHERE g.key = t.key GROUP BY method ORDER BY method;

-- So do lists of nearest neighbours made elsewhere.
DELETE FROM spots WHERE x = 0;
CREATE TABLE nearest AS SELECT * FROM lof_neighbors('spots', 'x', 3);
SELECT count(*), bool_and(abs(a.score - t.score) < 1e-9) AS with_k,
       bool_and(abs(b.score - t.score) < 1e-9) AS every_edge
FROM lof_table('spots', 'x', 3) t
JOIN lof_graph('nearest', 3, 'key, neighbor, distance') a USING (key)
JOIN lof_graph('nearest', NULL, 'key, neighbor, distance', directed => true) b USING (key);

-- A triangle with a tail, a repeated edge, self-pairs and gaps.
CREATE TABLE links ("From" text, "To" varchar, "How far" real);
INSERT INTO links VALUES ('a', 'b', 1), ('b', 'c', 2), ('c', 'a', 2), ('c', 'd', 8), ('b', 'a', 5),
    ('a', 'a', -1), ('e', 'e', 0), ('f', NULL, 1), ('a', 'd', 'NaN');
-- The longest edges are 2, 2, 8 and 8, so the mean reach distances are 5, 5, 4 and 8.
SELECT key, round(score::numeric, 4) AS score, k_distance, 1 / lrd AS reach, neighbors, rank, status
FROM lof_graph('links', NULL);
-- With k = 2, d has too few edges, and is not ranked.
SET client_min_messages = error;
SELECT key, k_distance, rank, status FROM lof_graph('links', 2, method => 'knn');
SELECT key, k_distance, status FROM lof_graph('links', 1, directed => true, method => 'knn');
RESET client_min_messages;

-- Keys are equal as in a join, and do not depend on display settings.
CREATE TABLE amounts AS SELECT * FROM (VALUES (1.0, 2, 1), (2.00, 3, 1), (3, 1, 1)) v;
SELECT key, score FROM lof_graph('amounts', 1);
CREATE TABLE days AS SELECT date '2020-01-01' + column1::int AS a, date '2020-01-01' + column2 AS b,
                            interval '1 minute' AS wait FROM amounts;
SET DateStyle = 'German';
SELECT key, k_distance FROM lof_graph('days', 1);
RESET DateStyle;
TRUNCATE amounts;
SELECT count(*) FROM lof_graph('amounts');

-- Errors.
INSERT INTO amounts VALUES (1, 2, -1);
SELECT * FROM lof_graph('amounts');
SELECT * FROM lof_graph(NULL);
SELECT * FROM lof_graph('spots');
SELECT * FROM lof_graph('nearest', columns => 'distance, reach_distance, key');
SELECT * FROM lof_graph('nearest', columns => 'key, distance, reach_distance');
SELECT * FROM lof_graph('links', NULL, k_max => 5);
CREATE TABLE places (a point, b point, distance int);
SELECT * FROM lof_graph('places');

CREATE ROLE regress_lof_graph;
GRANT USAGE ON SCHEMA graph TO regress_lof_graph;
SET ROLE regress_lof_graph;
SELECT * FROM lof_graph('links');
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA graph CASCADE;
DROP ROLE regress_lof_graph;

-- Keys of 64 bits are hashed by their bits, so packed ones name the same nodes as plain ones do.
CREATE VIEW ring AS
SELECT i AS a, (i + step) % 100 AS b, 1 + (i * i + step) % 7 AS distance
FROM generate_series(0::bigint, 99) i, generate_series(1, 3) step;
CREATE VIEW plain_ring AS SELECT a::int AS source, b::int AS target, distance FROM ring;
CREATE VIEW packed_ring AS SELECT (a << 32) + a AS source, (b << 32) + b AS target, distance FROM ring;
SELECT count(*) FROM lof_graph('plain_ring', 2) plain, lof_graph('packed_ring', 2) packed
WHERE plain.key::bigint = packed.key::bigint >> 32 AND plain.score = packed.score;
