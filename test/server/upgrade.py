"""What users built on an earlier release works under this build, before and after the update.

usage: upgrade.py FOLDER, which holds that release's sources, and its installation under root/.
"""

import math
import runpy
import sys
import unittest
from pathlib import Path

from harness import CRASH, ROOT, Cluster
from run import TapResult

RELEASE = Path(sys.argv[1]).resolve()
RELEASED_CALLS = runpy.run_path(RELEASE / "test/server/calls.py")

# Pages and what a new model records are only checked to be there. So are the revised fields.
OPAQUE = {"lof_report", "lof_plot", "lof_fit", "lof_model_info"}
REVISED = {"probability", "reason", "influence"}

# The rows have copies and gaps, but no pile and no sentinel.
TABLES = """
    CREATE TABLE points (id int PRIMARY KEY, features float8[]);
    INSERT INTO points
    SELECT id, ARRAY[sin(id) * id, cos(id * 3) * 100, sqrt(id)] FROM generate_series(1, 200) id;

    CREATE TABLE history AS
    SELECT id, 80 * sin(i * i) AS a, nullif(i * i % 173, 4) AS b, exp(3 * cos(i * 1.7)) AS c
    FROM generate_series(1, 300) id, LATERAL (SELECT id % 280) copies (i);
    CREATE VIEW news AS
    SELECT id, a / 2 + 1 AS a, b + 0.5 AS b, c * 2 AS c FROM history WHERE id < 40;

    CREATE TABLE choices AS
    SELECT metric, CASE metric WHEN 'minkowski' THEN 3 END AS p, scale, method,
           CASE metric WHEN 'haversine' THEN 2 ELSE 3 END AS dims
    FROM unnest('{euclidean,manhattan,chebyshev,minkowski,cosine,mahalanobis,haversine}'::text[])
             metric,
         unnest('{none,standard,minmax,robust}'::text[]) scale,
         unnest('{lof,simplified,loop,knn,knn_weight}'::text[]) method
    WHERE metric <> 'haversine' OR scale = 'none';

    CREATE TABLE models AS
    SELECT metric, scale, method, dims,
           lof_fit((ARRAY[a, b, c])[:dims], 7, to_jsonb(choices) - 'dims' ORDER BY id) AS model
    FROM choices, history GROUP BY choices, metric, scale, method, dims;

    CREATE TABLE arrivals (a float8, b float8, c float8, result float8);
    CREATE FUNCTION score_arrival() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        SELECT lof_predict(model, ARRAY[NEW.a, NEW.b, NEW.c]) INTO STRICT NEW.result FROM models
        WHERE (metric, scale, method) = ('euclidean', 'robust', 'lof');
        RETURN NEW;
    END $$;
    CREATE TRIGGER score BEFORE INSERT ON arrivals FOR EACH ROW EXECUTE FUNCTION score_arrival();
"""
TABLE_OPTIONS = """
    CASE dims WHEN 2 THEN 'a, b' ELSE 'a, b, c' END, 7, 'id',
    metric => metric, p => p, scale => scale, method => method
"""
VIEWS = {
    **{name: RELEASED_CALLS["fill"](query) for name, query in RELEASED_CALLS["QUERIES"].items()},
    "every_option": f"""
        SELECT t AS result FROM choices, lof_table('history', {TABLE_OPTIONS}) t
        ORDER BY metric, scale, method, key""",
    "every_option_for_new_rows": f"""
        SELECT t AS result
        FROM choices, lof_table('news', {TABLE_OPTIONS}, reference => 'history') t
        ORDER BY metric, scale, method, key""",
    "stored_models": """
        SELECT d AS result FROM models, news, lof_predict_detail(model, (ARRAY[a, b, c])[:dims]) d
        ORDER BY metric, scale, method, id""",
    "stored_model_info": """
        SELECT lof_model_info(model)::text AS result FROM models ORDER BY metric, scale, method""",
    "mean_ensemble": """
        SELECT lof_ensemble(features, 'mean') OVER (ORDER BY id) AS result FROM points""",
    "defaults": """
        SELECT ARRAY[lof(features) OVER w, (lof_detail(features) OVER w).score,
                     lof_stream(features) OVER w, lof_context(id, features) OVER w,
                     lof_custom(features[1], 'gap(float8, float8)') OVER w,
                     lof_bagging(features) OVER w, lof_unify(features[1]) OVER w] AS result
        FROM points WINDOW w AS (ORDER BY id)""",
}
MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
           CASE WHEN p.prokind <> 'a' THEN pg_get_functiondef(p.oid) END, p.proacl::text,
           (SELECT (aggtransfn, aggfinalfn)::text FROM pg_aggregate WHERE aggfnoid = p.oid),
           ARRAY(SELECT (attname, atttypid::regtype)::text FROM pg_attribute
                 WHERE attrelid = t.typrelid ORDER BY attnum)
    FROM pg_depend JOIN pg_extension e ON e.oid = refobjid AND deptype = 'e' AND extname = 'lof'
    LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND objid = p.oid
    LEFT JOIN pg_type t ON classid = 'pg_type'::regclass AND objid = t.oid
    ORDER BY 1
"""
IS_CURRENT = """
    SELECT installed_version = default_version FROM pg_available_extensions WHERE name = 'lof'
"""
SCHEMA = '"Moved here"'


def create_objects(db):
    """As a user who is no superuser. The extension is then moved from where it was created."""
    db.execute("CREATE EXTENSION lof")
    db.execute(TABLES + RELEASED_CALLS["SETUP"])
    for name, query in VIEWS.items():
        db.execute(f"CREATE VIEW view_{name} AS SELECT to_jsonb(result) FROM ({query}) call")
    db.execute("CREATE MATERIALIZED VIEW stored AS SELECT score FROM lof_table('points')")


def results(db):
    db.execute("REFRESH MATERIALIZED VIEW stored")
    queries = {name: f"TABLE view_{name}" for name in VIEWS} | {
        "materialized view": "TABLE stored",
        "trigger": "INSERT INTO arrivals SELECT a, b, c FROM news RETURNING result",
    }
    return {name: [row for (row,) in db.execute(query)] for name, query in queries.items()}


def leaves(value, path=""):
    """Each number, string and null of a JSON value, with the way to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item is not None if key in REVISED else item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def agree(got, want):
    if isinstance(got, int | float) and isinstance(want, int | float):
        return math.isclose(got, want, rel_tol=1e-9, abs_tol=1e-9)
    return got == want


class Upgrade(unittest.TestCase):
    """Each test has its own copy of a database that the release filled."""

    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster({"search_path": f"public, {SCHEMA}"}, installation=RELEASE / "root")
        with cls.cluster.connect() as admin:
            admin.execute("CREATE ROLE analyst LOGIN")
            admin.execute("CREATE DATABASE released OWNER analyst")
        with cls.cluster.connect("released", "analyst") as db:
            create_objects(db)
            cls.expected = results(db)
        with cls.cluster.connect("released") as admin:
            admin.execute(f"CREATE SCHEMA {SCHEMA} AUTHORIZATION analyst")
            admin.execute(f"ALTER EXTENSION lof SET SCHEMA {SCHEMA}")
        cls.released_dump = cls.cluster.run("pg_dump", dbname="released").stdout
        cls.expected_after = cls.expected | {"lof_ensemble": cls.expected["mean_ensemble"]}
        cls.cluster.restage()

    def tearDown(self):
        self.assertNotRegex(self.cluster.log(), CRASH)

    def database(self, template):
        name = f"{template}_{self.id().rpartition('.test_')[2]}"[:63]
        with self.cluster.connect() as admin:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} OWNER analyst")
        return self.enterContext(self.cluster.connect(name, "analyst"))

    def updated(self):
        db = self.database("released")
        db.execute("ALTER EXTENSION lof UPDATE")
        self.assertEqual(db.execute(IS_CURRENT).fetchone(), (True,))
        return db

    def restored(self, dump):
        db = self.database("template0")
        self.cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", dbname=db.info.dbname, input=dump)
        return db

    def assert_results(self, db, expected):
        for name, rows in results(db).items():
            with self.subTest(name):
                got, want = dict(leaves(rows)), dict(leaves(expected[name]))
                self.assertTrue(any(got.values()), "no result")
                if name in OPAQUE:
                    continue
                self.assertEqual(got.keys(), want.keys())
                wrong = [(at, got[at], want[at]) for at in got if not agree(got[at], want[at])]
                self.assertFalse(wrong[:5], f"{len(wrong)} values differ")

    def test_released_scripts_are_unchanged(self):
        scripts = list(RELEASE.glob("sql/lof--*.sql"))
        self.assertTrue(scripts)
        for script in scripts:
            self.assertEqual((ROOT / "sql" / script.name).read_text(), script.read_text())

    def test_before_the_update(self):
        db = self.database("released")
        self.assertEqual(db.execute(IS_CURRENT).fetchone(), (False,))
        self.assert_results(db, self.expected)

    def test_after_the_update(self):
        self.assert_results(self.updated(), self.expected_after)

    def test_a_dump_of_the_release(self):
        self.assert_results(self.restored(self.released_dump), self.expected_after)

    def test_a_dump_after_the_update(self):
        dump = self.cluster.run("pg_dump", dbname=self.updated().info.dbname).stdout
        self.assert_results(self.restored(dump), self.expected_after)

    def test_an_updated_catalog_equals_a_fresh_one(self):
        fresh = self.database("template0")
        fresh.execute(f"CREATE SCHEMA {SCHEMA}; CREATE EXTENSION lof SCHEMA {SCHEMA}")
        members = fresh.execute(MEMBERS).fetchall()
        self.assertGreater(len(members), len(RELEASED_CALLS["FUNCTIONS"]))
        self.assertEqual(self.updated().execute(MEMBERS).fetchall(), members)


if __name__ == "__main__":
    tests = unittest.defaultTestLoader.loadTestsFromTestCase(Upgrade)
    sys.exit(not tests.run(TapResult()).wasSuccessful())
