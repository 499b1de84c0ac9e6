"""`lof_context`, `lof_graph` and `lof_custom` with k = 20, on a mixture in two dimensions.

Each is set beside a plain query that does the least that it must: `lof` on the context alone, a
count of the distinct sources among the edges, or a sum of the distances between all pairs.
"""

import tables
from database import summed
from workloads import mixture, synthetic

POINT_DISTANCE = "point_distance(point, point)"
EDIT_DISTANCE = "levenshtein(text, text)"


def scratch_table(bench, name, query):
    bench.database.execute(f"CREATE TABLE {name} AS {query}")
    bench.database.settle(name)
    return name


def context_case(bench, count):
    table = bench.database.table(synthetic(mixture, count, 2))
    call = "lof_context(features, sin(id)) OVER ()"
    return (
        f"`lof_context`, {count:,} rows",
        summed(call, table),
        summed("lof(features) OVER ()", table),
    )


def graph_case(bench, count):
    table = bench.database.table(synthetic(mixture, count, 2))
    nearest = f"lof_neighbors('{table}', 'features', key_columns => 'id')"
    query = f"SELECT key::int source, neighbor::int target, distance FROM {nearest}"
    edges = scratch_table(bench, f"edges_{count}", query)
    return (
        f"`lof_graph`, {count:,} nodes of 20 edges",
        f"SELECT sum(score) FROM lof_graph('{edges}')",
        f"SELECT count(*) FROM (SELECT DISTINCT source FROM {edges}) s",
    )


def custom_case(bench, count, value, function):
    name = function.split("(")[0]
    points = bench.database.table(synthetic(mixture, count, 2))
    table = scratch_table(bench, f"{name}_{count}", f"SELECT id, {value} v FROM {points}")
    return (
        f"`lof_custom`, {count:,} values under `{name}`",
        summed(f"lof_custom(v, '{function}') OVER ()", table),
        f"SELECT sum({name}(a.v, b.v)) FROM {table} a JOIN {table} b ON a.id < b.id",
    )


def cases(bench):
    for count in (100, 1_000_000):
        yield context_case(bench, count)
    for count in (100, 100_000):
        yield graph_case(bench, count)
    for count in (100, 5000):
        yield custom_case(bench, count, "point(features[1], features[2])", POINT_DISTANCE)
    yield custom_case(bench, 2000, "left(md5(id::text), 5 + id % 6)", EDIT_DISTANCE)


def run(bench):
    bench.database.execute("CREATE EXTENSION IF NOT EXISTS fuzzystrmatch")
    tables.header("Case", "Time", "Plain query", "Ratio")
    for name, query, plain in cases(bench):
        time, least = bench.seconds(query), bench.seconds(plain)
        tables.row(name, time, least, f"{time / least:.2f}×")
