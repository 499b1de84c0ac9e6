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

