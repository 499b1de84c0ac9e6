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

