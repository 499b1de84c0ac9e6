"""
New rows against a model of 100,000, at k = 20. The peers have their model fitted and in memory. Our
single calls run in a PL/pgSQL loop; `reference` also reads both tables and fits the model.
"""

import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree

import peers
import tables
from timing import THREADS, best_seconds, seconds
from verify import WrongScore, agreement
from workloads import Workload, mixture

K = 20
HISTORY = 100_000
BATCH = 1_000_000
OUR_CALLS = 20_000
PEER_CALLS = 200

LOOP = """
    DO $$ DECLARE m lof_model := (SELECT model FROM model); f float8[]; s float8; BEGIN
        FOR f IN SELECT features FROM {new} LIMIT {calls} LOOP {statement}; END LOOP;
    END $$"""
STATEMENTS = {
    "`lof_predict`, model in a variable": "s := lof_predict(m, f)",
    "`lof_predict`, model read from its table": "SELECT lof_predict(model, f) INTO s FROM model",
    "`lof_predict_detail`, model in a variable": "s := (lof_predict_detail(m, f)).score",
}


def history_and_new(dims):
    rows = mixture(np.random.default_rng(0), HISTORY + BATCH, dims)
    return (
        Workload(f"history-{dims}", lambda: rows[:HISTORY]),
        Workload(f"new-{dims}", lambda: rows[HISTORY:]),
    )


def batch_peers(history):
    """Each tree's way to score rows, once it has been fitted."""
    pykdtree, ckdtree = KDTree(history), cKDTree(history)
    distances, neighbors = pykdtree.query(history, K + 1)
    k_distance = np.ascontiguousarray(distances[:, -1])
    lrd = peers.densities(distances[:, 1:], neighbors[:, 1:], k_distance)

    def finish(distances, neighbors):
        own = peers.densities(distances, neighbors, k_distance)
        return lrd.take(neighbors, mode="clip").mean(axis=1) / own

    return {
        "pykdtree": lambda rows: finish(*pykdtree.query(rows, K)),
        "cKDTree": lambda rows: finish(*ckdtree.query(rows, K, workers=THREADS)),
    }


def single_rows(database, history, new):
    model = peers.novelty_model(history.rows, K, n_jobs=None)
    rows = new.rows[:PEER_CALLS, None]
    theirs = best_seconds(lambda: [model.score_samples(row) for row in rows]) / PEER_CALLS
    for name, statement in STATEMENTS.items():
        loop = LOOP.format(new=database.table(new), calls=OUR_CALLS, statement=statement)
        ours = database.seconds(loop) / OUR_CALLS
        cells = tables.at_least(theirs / ours, 10)
        yield name, tables.size(history), 1e6 * ours, 1e6 * theirs, *cells


def batch(database, history, new):
    ways = batch_peers(history.rows)
    model = peers.novelty_model(history.rows, K)
    ways["scikit-learn"] = lambda rows: -model.score_samples(rows)
    sample = new.rows[:50_000]
    name = min(ways, key=lambda name: seconds(lambda: ways[name](sample)))
    theirs = best_seconds(lambda: ways[name](new.rows))

    source, reference = database.table(new), database.table(history)
    call = f"lof_table('{source}', 'features', {K}, 'id', reference => '{reference}')"
    ours = database.seconds(f"SELECT sum(score) FROM {call}")
    scores = database.value(
        f"SELECT array_agg(score ORDER BY key::int) FROM {call} WHERE key::int < {len(sample)}"
    )
    if agreement(np.array(scores), ways[name](sample)) < 0.99:
        raise WrongScore(f"{new.name}: {name} disagrees")
    return tables.size(new), ours, name, theirs, *tables.at_least(theirs / ours, 3)


def lifetime(database, history):
    """Leaves the model in a table. Each connection's first call opens it."""
    fit = f"SELECT lof_fit(features, {K}) AS model FROM {database.table(history)}"
    database.execute(f"DROP TABLE IF EXISTS model; CREATE TABLE model AS {fit}")
    size = database.value("SELECT pg_column_size(model) FROM model")
    fitting = database.seconds(f"SELECT model IS NULL FROM ({fit}) f")
    row = history.rows[0].tolist()
    opening = seconds(lambda: database.value("SELECT lof_predict(model, %s) FROM model", row))
    return tables.size(history), size / 2**20, fitting, opening


def run(bench):
    lifetimes, singles, batches = [], [], []
    for dims in 2, 8:
        history, new = history_and_new(dims)
        lifetimes.append(lifetime(bench.database, history))
        singles.extend(single_rows(bench.database, history, new))
        batches.append(batch(bench.database, history, new))

    for titles, rows in [
        (("Model", "MB", "`lof_fit`", "First call"), lifetimes),
        (("One row", "Model", "lof, µs", "scikit-learn, µs", "Speed-up", "Target"), singles),
        (("`reference`", "lof", "Fastest peer", "Its time", "Speed-up", "Target"), batches),
    ]:
        tables.header(*titles)
        for row in rows:
            tables.row(*row)
