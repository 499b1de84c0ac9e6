"""`lof_stream` with k = 20 on a mixture, beside scikit-learn fitted to each row's window.

scikit-learn has its rows in memory, and is timed with the quicker of its tree and brute force on
five full windows. Our time is that of rows with a full window, read from a table.
"""

import functools

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

import tables
from database import summed
from timing import best_seconds
from verify import WrongScore
from workloads import mixture, synthetic

ROWS = 2000
REFITS = 5
COLUMNS = [f"features[{i}]" for i in range(1, 9)]
GAPS = [f"CASE WHEN id % 80 <> {10 * i} THEN {column} END" for i, column in enumerate(COLUMNS)]
FORMS = {
    "a row of columns": f"({', '.join(COLUMNS)})",
    "a row, 10% of them with a gap": f"({', '.join(GAPS)})",
    "`k_max => 30`": "features, k_max => 30",
    "`loop`": "features, method => 'loop'",
    "cosine": "features, metric => 'cosine'",
    "mahalanobis": "features, metric => 'mahalanobis'",
}


def stream_call(arguments, history):
    return f"lof_stream({arguments}, history => {history}) OVER (ORDER BY id)"


def our_seconds(bench, workload, history, arguments="features"):
    """For each row, once the window is full."""
    table = bench.database.table(workload)
    call = stream_call(arguments, history)
    filling = summed(call, f"{table} WHERE id < {history}")
    return (bench.seconds(summed(call, table)) - bench.seconds(filling)) / ROWS


def refit(rows, history, algorithm):
    model = LocalOutlierFactor(20, algorithm=algorithm)
    windows = (rows[first : first + history + 1] for first in range(REFITS))
    return [-model.fit(window).negative_outlier_factor_[-1] for window in windows]


def their_seconds(bench, workload, history):
    table = bench.database.table(workload)
    ours = bench.database.columns(stream_call("features", history), table)[0]
    if not np.allclose(ours[history:][:REFITS], refit(workload.rows, history, "kd_tree"), 1e-7):
        raise WrongScore(f"{workload.name}: lof_stream differs from scikit-learn")
    refits = (functools.partial(refit, workload.rows, history, a) for a in ("kd_tree", "brute"))
    return min(map(best_seconds, refits)) / REFITS


def run(bench):
    tables.header("History", "Dimensions", "lof, µs a row", "scikit-learn", "Speed-up", "Target")
    for history, dims in [(1000, 8), (100, 8), (5000, 8), (1000, 128)]:
        workload = synthetic(mixture, history + ROWS, dims)
        ours = our_seconds(bench, workload, history)
        theirs = their_seconds(bench, workload, history)
        speedup, target = tables.at_least(theirs / ours, 100)
        times = (f"{1e6 * seconds:,.0f}" for seconds in (ours, theirs))
        tables.row(history, dims, *times, speedup, target if (history, dims) == (1000, 8) else "")

    tables.header("At history 1000 and 8 dimensions", "µs a row")
    for name, arguments in FORMS.items():
        seconds = our_seconds(bench, synthetic(mixture, 1000 + ROWS, 8), 1000, arguments)
        tables.row(name, f"{1e6 * seconds:,.0f}")
