\echo Use "CREATE EXTENSION lof" to load this file. \quit

-- Scores of the rows that a query supplies

CREATE FUNCTION lof_score_final(state internal) RETURNS float8[]
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_score_final(internal) IS 'final function of lof_score';

CREATE FUNCTION lof_score_step(state internal, features "any")
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_score_step(internal, "any")
    IS 'transition function of lof_score';
CREATE AGGREGATE lof_score(features "any") (
    SFUNC = lof_score_step, STYPE = internal, FINALFUNC = lof_score_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_score("any")
    IS 'local outlier factor of every row, as an array, with k = 20';

CREATE FUNCTION lof_score_step(state internal, features "any", k integer)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_score_step(internal, "any", integer)
    IS 'transition function of lof_score';
CREATE AGGREGATE lof_score(features "any", k integer) (
    SFUNC = lof_score_step, STYPE = internal, FINALFUNC = lof_score_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_score("any", integer)
    IS 'local outlier factor of every row, as an array';

CREATE FUNCTION lof_score_step(state internal, features "any", k integer, options jsonb)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_score_step(internal, "any", integer, jsonb)
    IS 'transition function of lof_score';
CREATE AGGREGATE lof_score(features "any", k integer, options jsonb) (
    SFUNC = lof_score_step, STYPE = internal, FINALFUNC = lof_score_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_score("any", integer, jsonb)
    IS 'outlier score of every row, as an array, with options';

CREATE FUNCTION lof_window_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_window_support(internal)
    IS 'planner support that refuses a frame narrower than the partition';

CREATE FUNCTION lof(
    features "any", k integer DEFAULT 20,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof("any", integer, text, float8, text, text, text, text, integer)
    IS 'local outlier factor of each row within its partition';

CREATE TYPE lof_detail_result AS (
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
);
COMMENT ON TYPE lof_detail_result IS 'result of lof_detail';

CREATE FUNCTION lof_detail(
    features "any", k integer DEFAULT 20,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL,
    threshold float8 DEFAULT NULL, contamination float8 DEFAULT NULL
) RETURNS lof_detail_result
    AS 'MODULE_PATHNAME', 'lof_detail_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_detail(
    "any", integer, text, float8, text, text, text, text, integer, float8, float8
) IS 'score, density, rank and verdict of each row within its partition';

-- Scores of a table's rows

CREATE TYPE lof_table_row AS (
    key text, partition text,
    score float8, k_distance float8, lrd float8, neighbors integer, copies integer,
    rank integer, probability float8, is_outlier boolean, status text
);

CREATE FUNCTION lof_table_rows(
    source regclass, columns text, k integer, key_columns text, partition_by text,
    reference regclass, metric text, p float8, scale text, missing text, duplicates text,
    method text, k_max integer, threshold float8, contamination float8
) RETURNS SETOF lof_table_row AS 'MODULE_PATHNAME' LANGUAGE c STABLE;
COMMENT ON FUNCTION lof_table_rows(
    regclass, text, integer, text, text, regclass, text, float8, text, text, text, text, integer,
    float8, float8
) IS 'implementation of lof_table';

-- The planner inlines most calls, which spares the rows a tuplestore. The body is bound now, so
-- search_path cannot affect it.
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
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT (r).*
    FROM (SELECT lof_table_rows($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)) s (r);
END;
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

-- Stored models

CREATE TYPE lof_model;

CREATE FUNCTION lof_model_in(cstring) RETURNS lof_model
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_model_in(cstring) IS 'text input of lof_model';

CREATE FUNCTION lof_model_out(lof_model) RETURNS cstring
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_model_out(lof_model) IS 'text output of lof_model';

CREATE FUNCTION lof_model_recv(internal) RETURNS lof_model
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_model_recv(internal) IS 'binary input of lof_model';

CREATE FUNCTION lof_model_send(lof_model) RETURNS bytea
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_model_send(lof_model) IS 'binary output of lof_model';

-- Not compressed: the numbers barely shrink, and a call reads only the header of a cached model.
CREATE TYPE lof_model (
    INPUT = lof_model_in, OUTPUT = lof_model_out, RECEIVE = lof_model_recv, SEND = lof_model_send,
    STORAGE = external
);
COMMENT ON TYPE lof_model IS 'fitted outlier model, which holds its training rows';

CREATE FUNCTION lof_fit_final(state internal) RETURNS lof_model
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_fit_final(internal) IS 'final function of lof_fit';

CREATE FUNCTION lof_fit_step(state internal, features "any")
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_fit_step(internal, "any")
    IS 'transition function of lof_fit';
CREATE AGGREGATE lof_fit(features "any") (
    SFUNC = lof_fit_step, STYPE = internal, FINALFUNC = lof_fit_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_fit("any")
    IS 'model of the rows, to score new ones against, with k = 20';

CREATE FUNCTION lof_fit_step(state internal, features "any", k integer)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_fit_step(internal, "any", integer)
    IS 'transition function of lof_fit';
CREATE AGGREGATE lof_fit(features "any", k integer) (
    SFUNC = lof_fit_step, STYPE = internal, FINALFUNC = lof_fit_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_fit("any", integer)
    IS 'model of the rows, to score new ones against';

CREATE FUNCTION lof_fit_step(state internal, features "any", k integer, options jsonb)
    RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_fit_step(internal, "any", integer, jsonb)
    IS 'transition function of lof_fit';
CREATE AGGREGATE lof_fit(features "any", k integer, options jsonb) (
    SFUNC = lof_fit_step, STYPE = internal, FINALFUNC = lof_fit_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_fit("any", integer, jsonb)
    IS 'model of the rows, to score new ones against, with options';

CREATE FUNCTION lof_predict(model lof_model, features "any") RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION lof_predict(lof_model, "any") IS 'score of a new row against a model';

CREATE TYPE lof_prediction AS (
    score float8, k_distance float8, lrd float8, probability float8, is_outlier boolean,
    status text, reason text, influence jsonb
);
COMMENT ON TYPE lof_prediction IS 'result of lof_predict_detail';

-- Not immutable: `reason` shows times and money as the session's settings do.
CREATE FUNCTION lof_predict_detail(model lof_model, features "any") RETURNS lof_prediction
    AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL SAFE COST 200;
COMMENT ON FUNCTION lof_predict_detail(lof_model, "any")
    IS 'score, verdict and explanation of a new row against a model';

CREATE FUNCTION lof_model_info(
    model lof_model,
    OUT rows integer, OUT distinct_rows integer, OUT dimensions integer, OUT columns text[],
    OUT k integer, OUT options jsonb, OUT threshold float8, OUT format_version integer
) AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION lof_model_info(lof_model)
    IS 'what a model was fitted on, and with which options';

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

-- Combining and comparing scores

CREATE FUNCTION lof_bagging(
    features "any", k integer DEFAULT 20,
    rounds integer DEFAULT 10, combine text DEFAULT 'sum', seed bigint DEFAULT 0,
    subspaces jsonb DEFAULT NULL,
    metric text DEFAULT 'euclidean', p float8 DEFAULT NULL,
    scale text DEFAULT NULL, missing text DEFAULT NULL, duplicates text DEFAULT 'spread',
    method text DEFAULT 'lof', k_max integer DEFAULT NULL
) RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_bagging_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_bagging(
    "any", integer, integer, text, bigint, jsonb, text, float8, text, text, text, text, integer
) IS 'outlier score of each row over many subsets of its features';

CREATE FUNCTION lof_unify(score float8, scaling text DEFAULT 'gaussian', baseline float8 DEFAULT 0)
    RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_unify_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_unify(float8, text, float8)
    IS 'any outlier score, mapped to [0, 1] within its partition';

CREATE FUNCTION lof_ensemble(scores float8[], combine text DEFAULT 'greedy') RETURNS float8
    AS 'MODULE_PATHNAME', 'lof_ensemble_window'
    LANGUAGE c WINDOW IMMUTABLE PARALLEL SAFE SUPPORT lof_window_support;
COMMENT ON FUNCTION lof_ensemble(float8[], text)
    IS 'scores of several detectors, combined into one in [0, 1]';

CREATE FUNCTION lof_auc_final(state internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_auc_final(internal) IS 'final function of lof_auc';

CREATE FUNCTION lof_auc_step(state internal, score float8, label boolean) RETURNS internal
    AS 'MODULE_PATHNAME', 'lof_auc_step_boolean' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_auc_step(internal, float8, boolean) IS 'transition function of lof_auc';
CREATE AGGREGATE lof_auc(score float8, label boolean) (
    SFUNC = lof_auc_step, STYPE = internal, FINALFUNC = lof_auc_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_auc(float8, boolean)
    IS 'area under the ROC curve, with true for an outlier';

CREATE FUNCTION lof_auc_step(state internal, score float8, label float8) RETURNS internal
    AS 'MODULE_PATHNAME', 'lof_auc_step_number' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_auc_step(internal, float8, float8) IS 'transition function of lof_auc';
CREATE AGGREGATE lof_auc(score float8, label float8) (
    SFUNC = lof_auc_step, STYPE = internal, FINALFUNC = lof_auc_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_auc(float8, float8)
    IS 'area under the ROC curve, with 1 for an outlier and 0 for an inlier';

CREATE FUNCTION lof_similarity_final(state internal) RETURNS float8
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION lof_similarity_final(internal) IS 'final function of lof_similarity';

CREATE FUNCTION lof_similarity_step(state internal, a float8, b float8) RETURNS internal
    AS 'MODULE_PATHNAME' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION lof_similarity_step(internal, float8, float8)
    IS 'transition function of lof_similarity';
CREATE AGGREGATE lof_similarity(a float8, b float8) (
    SFUNC = lof_similarity_step, STYPE = internal, FINALFUNC = lof_similarity_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE lof_similarity(float8, float8)
    IS 'correlation of two scorings, weighted toward their outliers';
