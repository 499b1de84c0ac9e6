-- Tables are read as the caller.
\set SHOW_CONTEXT never
CREATE ROLE regress_lof_user;
CREATE SCHEMA privileges;
GRANT USAGE ON SCHEMA privileges TO regress_lof_user;
SET search_path = privileges, public;

CREATE TABLE pay (id int PRIMARY KEY, hours int, salary int);
INSERT INTO pay SELECT i, i * i, 1000 * i FROM generate_series(1, 10) i;
CREATE TABLE secret (LIKE pay INCLUDING ALL);
GRANT SELECT (id, hours) ON pay TO regress_lof_user;

CREATE TYPE wrapped AS (x int);
CREATE FUNCTION unwrap(w wrapped) RETURNS float8 LANGUAGE sql IMMUTABLE RETURN (w).x;
CREATE CAST (wrapped AS float8) WITH FUNCTION unwrap(wrapped);
REVOKE EXECUTE ON FUNCTION unwrap FROM PUBLIC;

SET ROLE regress_lof_user;
SELECT * FROM lof_table('secret');
SELECT * FROM lof_table('pay', 'hours', reference => 'secret');
SELECT * FROM lof_table('pay', 'hours, salary');
SELECT * FROM lof_table('pay', 'hours', key_columns => 'salary');
SELECT * FROM lof_table('pay', 'hours', partition_by => 'salary');
SELECT count(score) FROM lof_table('pay', k => 2);
SELECT lof_score(ROW(hours)::wrapped, 2) FROM pay;
SET lof.max_memory = '1TB';
SET lof.threads = 1;
RESET ROLE;

-- Hidden rows are neither returned nor anyone's neighbour.
ALTER TABLE pay ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON pay USING (id % 2 = 0);
SELECT lof_score(hours, 2 ORDER BY id) AS even_scores FROM pay WHERE id % 2 = 0 \gset
SET ROLE regress_lof_user;
SELECT array_agg(key), array_agg(score) = :'even_scores' FROM lof_table('pay', 'hours', 2);
SELECT array_agg(DISTINCT neighbor::int) FROM lof_neighbors('pay', 'hours', 2, reference => 'pay');
RESET ROLE;

-- The snapshot is the statement's.
WITH gone AS (DELETE FROM pay RETURNING id)
SELECT count(*) FROM lof_table('pay', 'hours', (SELECT count(*)::int / 5 FROM gone));
SELECT count(*) FROM lof_table('pay', 'hours', 2);

-- The extension is trusted and relocatable, and every function has a comment.
SELECT trusted, relocatable FROM pg_available_extension_versions WHERE name = 'lof' AND installed;
SELECT objid::regprocedure AS uncommented FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'lof')
  AND classid = 'pg_proc'::regclass AND obj_description(objid, 'pg_proc') IS NULL;
BEGIN;
ALTER EXTENSION lof SET SCHEMA privileges;
SET LOCAL search_path = '';
SELECT (privileges.lof_detail(i, 1) OVER ()).score FROM generate_series(1, 3) i;
ROLLBACK;

-- It installs beside a user's own functions of the same names.
BEGIN;
CREATE TEMP TABLE names AS
SELECT DISTINCT proname FROM pg_proc WHERE probin = (SELECT probin FROM pg_proc WHERE proname = 'lof');
SET LOCAL client_min_messages = warning;
DROP EXTENSION lof CASCADE;
DO $$
DECLARE
    taken name;
BEGIN
    FOR taken IN TABLE names LOOP
        EXECUTE format('CREATE FUNCTION privileges.%I(inet) RETURNS int RETURN 1', taken);
    END LOOP;
END $$;
CREATE EXTENSION lof SCHEMA privileges;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA privileges CASCADE;
DROP ROLE regress_lof_user;
