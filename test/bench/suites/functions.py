"""Other functions, forms and metrics on 1,000,000 × 2, relative to `lof(features, 20) OVER ()`."""

import tables
from database import score_query, summed
from workloads import MILLION, mixture, synthetic

METRICS = ["manhattan", "chebyshev", "cosine", "mahalanobis", "haversine"]


def queries(table):
    """Each case's name, query and target."""
    yield "`lof_score`", score_query(MILLION, table), 1.1
    yield "`lof_detail`", summed("(lof_detail(features, 20) OVER ()).score", table), 2
    call = f"lof_table('{table}', 'features', 20, key_columns => 'id')"
    yield "`lof_table`", f"SELECT sum(score) FROM {call}", 2
    yield "a row of two columns", summed("lof((x, y), 20) OVER ()", "two_columns"), 2
    for metric in METRICS:
        yield metric, summed(f"lof(features, 20, metric => '{metric}') OVER ()", table), 2
    for p in (3, 2.5):
        call = f"lof(features, 20, metric => 'minkowski', p => {p}) OVER ()"
        yield f"minkowski, p = {p}", summed(call, table), 4
    call = "lof(features, 20) OVER (PARTITION BY id % 20000)"
    yield "20,000 partitions of 50 rows", summed(call, table), 2


def run(bench):
    table = bench.database.table(MILLION)
    bench.database.execute(
        f"CREATE TABLE two_columns AS SELECT id, features[1] x, features[2] y FROM {table}"
    )
    bench.database.settle("two_columns")

    names, calls, targets = zip(*queries(table), strict=True)
    base, *times = bench.database.in_turns([bench.query(MILLION), *calls])
    tables.header("Case", "Time", "Ratio", "Target")
    tables.row("`lof`", base, "", "")
    for name, time, target in zip(names, times, targets, strict=True):
        tables.row(name, time, *tables.at_most(time / base, target))

    small, target = tables.at_most(1000 * bench.ours(synthetic(mixture, 100, 2)), 1, " ms")
    print(f"\nA table of 100 rows, planning and round trip included: {small} (target {target}).")
