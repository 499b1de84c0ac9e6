-- The oddest rows of a table, and why

CREATE FUNCTION lof_outliers(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL,
    top integer DEFAULT 20
) RETURNS TABLE (
    key text, partition text,
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text,
    reason text, influence jsonb, data jsonb
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_outliers IS 'highest-scoring rows of a table, with the reason for each';

