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

