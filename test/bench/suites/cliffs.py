"""
Awkward inputs, each beside an ordinary one of the same size. New rows are scored against as many
rows of three uniform columns from 100 to 110. ONLY picks cases by a part of their names.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import tables
from database import Database, score_query
from workloads import Workload, mixture, synthetic, uniform

ROWS = 200_000
MODEL_ROWS = 500_000  # of 8 columns, which make 38 MB
EDGES = 2_000_000

Queries = tuple[str, str]  # the awkward one, then the ordinary one


def with_value(rows: np.ndarray, value: float, columns: slice) -> np.ndarray:
    """Puts the value in 5% of the cells of those columns."""
    part = rows[:, columns]
    part[np.random.default_rng(2).random(part.shape) < 0.05] = value
    return rows


def readings(seed: int) -> np.ndarray:
    return 100 + 10 * uniform(np.random.default_rng(seed), ROWS, 3)


NEW_ROWS = {
    "5% with 999999": lambda: with_value(readings(1), 999999, slice(1)),
    "5% with 999999999": lambda: with_value(readings(1), 999999999, slice(1)),
    "5% with 1e30": lambda: with_value(readings(1), 1e30, slice(1)),
    "one column times 1,000": lambda: readings(1) * [1000, 1, 1],
    "every column times 1,000": lambda: readings(1) * 1000,
}


def far_new_rows(name: str, database: Database) -> Queries:
    reference = database.table(Workload("reference", partial(readings, 0)))
    batches = Workload(name.replace("%", ""), NEW_ROWS[name]), Workload("new", partial(readings, 1))
    return tuple(
        f"""SELECT sum(score) FROM lof_table('{database.table(batch)}', 'features',
                key_columns => 'id', reference => '{reference}')"""
        for batch in batches
    )


def huge_sentinels(count: int, database: Database) -> Queries:
    def query(value: float) -> str:
        rows = uniform(np.random.default_rng(0), count, 16)
        workload = Workload(f"{value}-in-{count}", lambda: with_value(rows, value, slice(None)))
        return score_query(workload, database.table(workload))

    return query(1e30), query(-9999)


def models_in_turn(database: Database) -> Queries:
    rows = database.table(synthetic(mixture, MODEL_ROWS, 8))
    database.execute(f"""
        CREATE TABLE six_models AS
        SELECT n, (SELECT lof_fit(features) FROM {rows} WHERE id > n) AS model
        FROM generate_series(0, 5) n
    """)
    return tuple(
        f"""SELECT sum(lof_predict((SELECT model FROM six_models WHERE n = id % {count}), features))
            FROM (SELECT * FROM {rows} LIMIT 4000) rows"""
        for count in (6, 5)
    )


def wide_mahalanobis(database: Database) -> Queries:
    """With so few rows, 32 times the columns should take about 32 times as long."""

    def query(dims: int) -> str:
        workload = synthetic(uniform, 30, dims, metric="mahalanobis")
        return score_query(workload, database.table(workload))

    return query(4096), query(128)


def packed_keys(database: Database) -> Queries:
    def query(name: str, key: str) -> str:
        nodes = EDGES // 20
        database.execute(f"""
            CREATE TABLE {name} AS
            SELECT {key.format("i")} AS source, {key.format(f"((i + step) % {nodes})")} AS target,
                   step + abs(sin(i)) AS distance
            FROM generate_series(0::bigint, {nodes - 1}) i, generate_series(1, 20) step
        """)
        database.settle(name)
        return f"SELECT sum(score) FROM lof_graph('{name}')"

    return query("packed_keys", "({0} / 316 << 32) + {0} % 316"), query("plain_keys", "{0}")


def cases() -> Iterator[tuple[str, Callable[[Database], Queries], float]]:
    """Each case's name, queries and target."""
    for name in NEW_ROWS:
        yield f"{ROWS:,} new rows, {name}", partial(far_new_rows, name), 3
    for count in 10_000, 100_000:
        yield f"1e30 for -9999 in 5% of {count:,} × 16", partial(huge_sentinels, count), 3
    yield "six models of 38 MB in turn, for five", models_in_turn, 1.5
    yield "mahalanobis on 30 × 4,096, for 30 × 128", wide_mahalanobis, 64
    yield f"`lof_graph` on {EDGES:,} edges, keys packed in pairs", packed_keys, 1.5


def run(bench) -> None:
    only = bench.arguments.only
    tables.header("Case", "Time", "Ordinary", "Ratio", "Target")
    for name, queries, target in cases():
        if not only or any(part in name for part in only):
            awkward, ordinary = map(bench.database.seconds, queries(bench.database))
            tables.row(name, awkward, ordinary, *tables.at_most(awkward / ordinary, target))
