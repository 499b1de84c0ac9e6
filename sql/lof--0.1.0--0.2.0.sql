\echo Use "ALTER EXTENSION lof UPDATE TO '0.2.0'" to load this file. \quit

-- An option's default is NULL, which stands for the default that the library states. The library
-- can then tell which options a call named. k and top keep theirs, since NULL means something else.

CREATE OR REPLACE FUNCTION lof(
    features "any", k integer DEFAULT 20,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_detail(
    features "any", k integer DEFAULT 20,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS lof_detail_result
    AS 'MODULE_PATHNAME', 'lof_detail_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_table(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS TABLE (
    key text, partition text,
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (r).*
    FROM (SELECT lof_table_rows($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)) s (r);
END;

CREATE TYPE lof_neighbor_row AS (key text, neighbor text, distance float8, reach_distance float8);

CREATE FUNCTION lof_neighbor_rows(
    source regclass, columns text, k integer, key_columns text, partition_by text,
    reference regclass, metric text, p float8, scale text, missing text, duplicates text,
    method text, k_max integer
) RETURNS SETOF lof_neighbor_row AS 'MODULE_PATHNAME', 'lof_neighbors' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_neighbor_rows(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer
) IS 'implementation of lof_neighbors';

-- Inlined as lof_table is, so that a query takes only the rows that it needs.
CREATE OR REPLACE FUNCTION lof_neighbors(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS TABLE (key text, neighbor text, distance float8, reach_distance float8)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (r).*
    FROM (SELECT lof_neighbor_rows($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)) s (r);
END;

CREATE OR REPLACE FUNCTION lof_outliers(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL,
    top integer DEFAULT 20
) RETURNS TABLE (
    key text, partition text,
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text,
    reason text, influence jsonb, data jsonb
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;

CREATE OR REPLACE FUNCTION lof_report(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL,
    top integer DEFAULT 20, title text DEFAULT NULL
) RETURNS text AS 'MODULE_PATHNAME' LANGUAGE c STABLE;

CREATE OR REPLACE FUNCTION lof_stream(
    features "any", k integer DEFAULT 20, history integer DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_stream_support;

CREATE OR REPLACE FUNCTION lof_context(
    context "any", features "any", k integer DEFAULT 20,
    context_metric text DEFAULT NULL, context_p float8 DEFAULT NULL,
    context_scale text DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_custom(
    value "any", distance regprocedure, k integer DEFAULT 20,
    duplicates text DEFAULT NULL, method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c WINDOW VOLATILE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_graph(
    edges regclass, k integer DEFAULT 20, columns text DEFAULT NULL, directed boolean DEFAULT NULL,
    duplicates text DEFAULT NULL, method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS TABLE (
    key text, score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;

CREATE OR REPLACE FUNCTION lof_bagging(
    features "any", k integer DEFAULT 20,
    rounds integer DEFAULT NULL, combine text DEFAULT NULL, seed bigint DEFAULT NULL,
    subspaces jsonb DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_bagging_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_unify(
    score float8, scaling text DEFAULT NULL, baseline float8 DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_unify_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE OR REPLACE FUNCTION lof_ensemble(scores float8[], combine text DEFAULT NULL) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_ensemble_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;

CREATE FUNCTION lof_fit_table(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS TABLE (partition text, model lof_model) AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_fit_table(
    regclass, text, integer, text, text, text, float8, text, text, text, text, integer, float8, float8
) IS 'model of each partition of a table, to score new rows against';

CREATE FUNCTION lof_findings(
    source regclass, columns text DEFAULT NULL, k integer DEFAULT 20,
    key_columns text DEFAULT NULL, partition_by text DEFAULT NULL, reference regclass DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT NULL,
    method text DEFAULT NULL, k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL,
    top integer DEFAULT 20
) RETURNS TABLE (summary text, columns text[], rows bigint, score float8, keys text[])
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_findings(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8, integer
) IS 'flagged rows of a table, grouped by cause';

-- Clusters

CREATE FUNCTION lof_dbscan(
    features "any", eps float8, min_points integer DEFAULT 5,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL
) RETURNS integer
    AS 'MODULE_PATHNAME', 'lof_dbscan_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_dbscan("any", float8, integer, text, float8, text, text)
    IS 'DBSCAN cluster of each row within its partition, or NULL for noise';

CREATE TYPE lof_optics_result AS ("position" integer, core_distance float8, reachability float8);
COMMENT ON TYPE lof_optics_result IS 'result of lof_optics';

CREATE FUNCTION lof_optics(
    features "any", min_points integer DEFAULT 5, eps float8 DEFAULT NULL,
    metric text DEFAULT NULL, p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL
) RETURNS lof_optics_result
    AS 'MODULE_PATHNAME', 'lof_optics_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_optics("any", integer, float8, text, float8, text, text)
    IS 'place of each row in the OPTICS order of its partition, and its reachability';

CREATE FUNCTION lof_page_step(state internal, "row" record)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_page_step(internal, record) IS 'transition function of lof_page';

CREATE FUNCTION lof_page_step(state internal, "row" record, title text)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_page_step(internal, record, text) IS 'transition function of lof_page';

CREATE FUNCTION lof_page_final(state internal) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_page_final(internal) IS 'final function of lof_page';

CREATE AGGREGATE lof_page("row" record) (
    SFUNC = lof_page_step, STYPE = internal, FINALFUNC = lof_page_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_page(record) IS 'HTML page of rows that have a score and a reason';

CREATE AGGREGATE lof_page("row" record, title text) (
    SFUNC = lof_page_step, STYPE = internal, FINALFUNC = lof_page_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_page(record, text) IS 'HTML page of rows that have a score and a reason';

-- Planner support. CREATE OR REPLACE would drop it, so this comes last.

CREATE FUNCTION lof_table_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_table_support(internal)
    IS 'planner support that estimates the rows of lof_table';
ALTER FUNCTION lof_table(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8
) SUPPORT lof_table_support;
ALTER FUNCTION lof_table_rows(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8
) SUPPORT lof_table_support;

CREATE FUNCTION lof_outliers_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_outliers_support(internal)
    IS 'planner support that estimates the rows of lof_outliers';
ALTER FUNCTION lof_outliers(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8, integer
) SUPPORT lof_outliers_support;

CREATE FUNCTION lof_findings_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_findings_support(internal)
    IS 'planner support that estimates the rows of lof_findings';
ALTER FUNCTION lof_findings(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8, integer
) SUPPORT lof_findings_support;

CREATE FUNCTION lof_neighbors_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_neighbors_support(internal)
    IS 'planner support that estimates the rows of lof_neighbors';
ALTER FUNCTION lof_neighbors(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer
) SUPPORT lof_neighbors_support;
ALTER FUNCTION lof_neighbor_rows(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer
) SUPPORT lof_neighbors_support;

CREATE FUNCTION lof_graph_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_graph_support(internal)
    IS 'planner support that estimates the rows of lof_graph';
ALTER FUNCTION lof_graph(regclass, integer, text, boolean, text, text, integer, float8, float8)
    SUPPORT lof_graph_support;

CREATE FUNCTION lof_fit_table_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_fit_table_support(internal)
    IS 'planner support that estimates the rows of lof_fit_table';
ALTER FUNCTION lof_fit_table(
    regclass, text, integer, text, text, text, float8, text, text, text, text, integer, float8, float8
) SUPPORT lof_fit_table_support;

CREATE FUNCTION lof_predict_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE STRICT;
COMMENT ON FUNCTION lof_predict_support(internal)
    IS 'planner support that keeps a computed model out of a sort';
ALTER FUNCTION lof_predict(lof_model, "any") SUPPORT lof_predict_support;
ALTER FUNCTION lof_predict_detail(lof_model, "any") SUPPORT lof_predict_support;
