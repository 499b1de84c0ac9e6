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
COMMENT ON FUNCTION lof_outliers(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8, integer
) IS 'highest-scoring rows of a table, with the reason for each';

CREATE FUNCTION lof_report(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL,
    top integer DEFAULT 20, title text DEFAULT NULL
) RETURNS text AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_report(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8, integer, text
) IS 'outliers of a table, as one HTML page';

CREATE FUNCTION lof_plot_step(state internal, features "any", score float8)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_plot_step(internal, "any", float8) IS 'transition function of lof_plot';

CREATE FUNCTION lof_plot_final(state internal) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_plot_final(internal) IS 'final function of lof_plot';

CREATE AGGREGATE lof_plot(features "any", score float8) (
    SFUNC = lof_plot_step, STYPE = internal, FINALFUNC = lof_plot_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_plot("any", float8)
    IS 'SVG scatter plot of rows, with the highest scores ringed';

