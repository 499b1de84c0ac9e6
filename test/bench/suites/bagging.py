"""
`lof_bagging` with ten rounds and k = 20, from a table, beside PyOD with its data in memory.

PyOD's `FeatureBagging` needs the package `combo`, which conda-forge lacks, so this times the loop
that it runs: PyOD's `LOF` on each subspace, then the mean. Both sides get the same subspaces. PyOD
runs once.
"""

import json

import numpy as np
from pyod.models.lof import LOF

import tables
import verify
import workloads
from database import summed
from timing import THREADS, seconds

ROUNDS = 10


def draw(dims):
    rng = np.random.default_rng(0)
    return [rng.choice(dims, rng.integers(dims // 2, dims), replace=False) for _ in range(ROUNDS)]


def pyod_bagging(rows, subspaces):
    """Seconds, and scores."""
    fits = []
    time = seconds(lambda: fits.extend(LOF(n_jobs=THREADS).fit(rows[:, s]) for s in subspaces))
    return time, np.mean([fit.decision_scores_ for fit in fits], axis=0)


def run(bench):
    chosen = [
        workloads.synthetic(workloads.mixture, 50_000, 8),
        workloads.synthetic(workloads.mixture, 20_000, 32),
        workloads.synthetic(workloads.embeddings, 10_000, 128),
    ]
    tables.header("Workload", "lof_bagging", "PyOD", "Speed-up", "Target", "PyOD agrees")
    for workload in workloads.chosen(chosen, bench.arguments.only):
        subspaces = draw(workload.rows.shape[1])
        numbers = json.dumps([(columns + 1).tolist() for columns in subspaces])
        call = f"lof_bagging(features, combine => 'mean', subspaces => '{numbers}') OVER ()"
        table = bench.database.table(workload)
        ours = bench.seconds(summed(call, table))
        theirs, scores = pyod_bagging(workload.rows, subspaces)
        share = verify.agreement(bench.database.columns(call, table)[0], scores)
        tables.row(workload.name, ours, theirs, *tables.at_least(theirs / ours, 5), f"{share:.1%}")
