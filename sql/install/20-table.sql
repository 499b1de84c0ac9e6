-- Scores of a table's rows

CREATE FUNCTION lof_table(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS TABLE (
    key text, partition text,
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_table(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8
) IS 'score, density, rank and verdict of every row of a table';

CREATE FUNCTION lof_neighbors(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL
) RETURNS TABLE (key text, neighbor text, distance float8, reach_distance float8)
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_neighbors(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer
) IS 'nearest neighbours of every row of a table';

