"""One sample call of every function, for the tests and benchmarks that cover them all.

Each reads `points (id, features)`, directly or through SETUP, and returns one column, `result`.
"""

from string import Template

SETUP = """
    CREATE VIEW edges AS
        SELECT id AS source, id + step * step AS target, abs(features[1]) + step AS distance
        FROM points, (VALUES (1), (2), (3), (4)) steps (step);
    CREATE FUNCTION gap(a float8, b float8) RETURNS float8 IMMUTABLE RETURN abs(a - b);
"""

OPTIONS = """$k, '{"metric": "$metric"}' ORDER BY id"""
TABLE = "'points', 'features', $k, 'id', metric => '$metric'"
MODEL = f"(SELECT lof_fit(features, {OPTIONS}) FROM points)"
NOW = "date_trunc('second', now())::text"

WINDOWS = {
    "lof": "lof(features, $k, '$metric')",
    "lof_detail": "lof_detail(features, $k, '$metric')",
    "lof_stream": "lof_stream(features, $k, 50 * $k, '$metric')",
    "lof_context": "lof_context(features, features[1], $k, '$metric')",
    "lof_custom": "lof_custom(features[1], 'gap(float8, float8)', $k)",
    "lof_bagging": "lof_bagging(features, $k, 2, 'breadth_first', metric => '$metric')",
    "lof_dbscan": "lof_dbscan(features, 30, $k, '$metric')",
    "lof_optics": "lof_optics(features, $k, NULL, '$metric')",
    "lof_unify": "lof_unify(abs(features[1]), 'gamma')",
    "lof_ensemble": "lof_ensemble(features, 'greedy')",
}
AGGREGATES = {
    "lof_score": f"lof_score(features, {OPTIONS})",
    "lof_fit": f"lof_fit(features, {OPTIONS})",
    "lof_plot": "lof_plot(features, abs(features[1]) ORDER BY id)",
    "lof_auc": "lof_auc(features[1], id % 3 = 0 ORDER BY id)",
    "lof_similarity": "lof_similarity(features[1], features[2] ORDER BY id)",
}
AUTO_MODEL = "(SELECT model FROM lof_fit_table('points', 'features', $k, 'id'))"
# Method auto shares none of the others' analysis, so each way to reach it has a call of its own.
AUTO_QUERIES = {
    "lof_detail": "SELECT lof_detail(features, $k, method => 'auto') OVER () AS result FROM points",
    "lof_outliers": "SELECT result FROM lof_outliers('points', 'features', $k, 'id') result",
    "lof_predict_detail": f"SELECT lof_predict_detail({AUTO_MODEL}, points) AS result FROM points",
}
QUERIES = {
    **{
        name: f"SELECT {call} OVER (ORDER BY id) AS result FROM points"
        for name, call in WINDOWS.items()
    },
    **{name: f"SELECT {call} AS result FROM points" for name, call in AGGREGATES.items()},
    "lof_table": f"SELECT result FROM lof_table({TABLE}) result",
    "lof_table_rows": """
        SELECT lof_table_rows('points', 'features', $k, 'id', NULL, NULL, '$metric', NULL, NULL,
                              NULL, 'spread', 'lof', NULL, NULL, NULL) AS result""",
    "lof_neighbors": f"SELECT result FROM lof_neighbors({TABLE}) result",
    "lof_neighbor_rows": """
        SELECT lof_neighbor_rows('points', 'features', $k, 'id', NULL, NULL, '$metric', NULL, NULL,
                                 NULL, 'spread', 'lof', NULL) AS result""",
    "lof_outliers": f"SELECT result FROM lof_outliers({TABLE}) result",
    "lof_findings": f"SELECT result FROM lof_findings({TABLE}, contamination => 0.05) result",
    "lof_report": f"SELECT replace(lof_report({TABLE}), {NOW}, '') AS result",
    "lof_page": f"""
        SELECT replace(lof_page(r ORDER BY id), {NOW}, '') AS result
        FROM (SELECT id, features[1] AS score, 'why' AS reason FROM points) r""",
    "lof_fit_table": f"SELECT result FROM lof_fit_table({TABLE}) result",
    "lof_graph": "SELECT result FROM lof_graph('edges', $k) result",
    "lof_predict": f"SELECT lof_predict({MODEL}, features) AS result FROM points",
    "lof_predict_detail": f"SELECT lof_predict_detail({MODEL}, features) AS result FROM points",
    "lof_model_info": f"SELECT lof_model_info({MODEL}::text::lof_model) AS result",
    **{f"{name}_auto": query for name, query in AUTO_QUERIES.items()},
}
FUNCTIONS = list(QUERIES)
# lof_page keeps one page of rows, however many it is given.
HOLD_EVERY_ROW = [function for function in FUNCTIONS if function != "lof_page"]


def fill(call, k=3, metric="euclidean"):
    return Template(call).substitute(k=k, metric=metric)


def as_text(function, **options):
    return f"SELECT result::text FROM ({fill(QUERIES[function], **options)}) call"


def counted(function, **options):
    """A query that runs the call to its end, and does as little else as it can."""
    return f"SELECT count(result) FROM ({fill(QUERIES[function], **options)}) call"


def forever(function):
    return f"DO $$ BEGIN LOOP PERFORM ({counted(function)}); END LOOP; END $$"


def digest(rows):
    """A query for a hash of some `result` texts, in any order. It is NULL if they all are."""
    return f"SELECT md5(string_agg(result, ' ' ORDER BY result)) FROM ({rows}) rows"
