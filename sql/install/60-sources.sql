-- Other notions of neighbour: time, position, a distance function, and edges

CREATE FUNCTION lof_stream_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_stream_support(internal)
    IS 'planner support that refuses a frame clause in place of history';

CREATE FUNCTION lof_stream(
    features "any", k integer DEFAULT 20, history integer DEFAULT 1000,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_stream_support;
COMMENT ON FUNCTION lof_stream(
    "any", integer, integer, text, float8, text, text, text, text, integer
) IS 'local outlier factor of each row among the rows just before it';

CREATE FUNCTION lof_context(
    context "any", features "any", k integer DEFAULT 20,
    context_metric text DEFAULT 'euclidean', context_p float8 DEFAULT NULL,
    context_scale text DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'simplified', k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_context(
    "any", "any", integer, text, float8, text, text, float8, text, text, text, text, integer
) IS 'outlier score of each row''s features among the rows nearest to it in a context';

-- Volatile and parallel unsafe, since the distance function may be either.
CREATE FUNCTION lof_custom(
    value "any", distance regprocedure, k integer DEFAULT 20,
    duplicates text DEFAULT 'spread', method text DEFAULT 'lof', k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW VOLATILE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_custom("any", regprocedure, integer, text, text, integer)
    IS 'local outlier factor of each value under any distance function';

CREATE FUNCTION lof_graph(
    edges regclass, k integer DEFAULT 20, columns text DEFAULT NULL, directed boolean DEFAULT false,
    duplicates text DEFAULT 'spread', method text DEFAULT 'lof', k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS TABLE (
    key text, score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_graph(regclass, integer, text, boolean, text, text, integer, float8, float8)
    IS 'score, density, rank and verdict of every node of a table of edges';
