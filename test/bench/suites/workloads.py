"""
`lof(features, 20) OVER ()` from a plain table, scan included, with `lof.threads = 2` and otherwise
default settings. The peers have their data in memory, and all but scikit-learn finish LOF in NumPy.
`>` marks a peer that was stopped once it was clearly slower than the best.

Fifty of our scores on each workload are held to a brute force. The last column is the share of rows
on which the fastest peer agrees to 1e-4; it is lower where there are ties or copies, which the
peers do not handle.
"""

from statistics import geometric_mean

import chart
import tables


def run(bench):
    workloads = bench.standard
    if not workloads:
        return
    speedups = tables.against_peers(bench, workloads, 2.5, unlimited=["scikit-learn"])
    mean, target = tables.at_least(geometric_mean(speedups), 5)
    print(f"\nGeometric mean of {len(speedups)} workloads: {mean} (target {target}).")
    series = {
        "lof, from a table": [bench.ours(w) for w in workloads],
        "fastest peer, from memory": [bench.best_peer(w).seconds for w in workloads],
        "scikit-learn": [bench.race(w)["scikit-learn"].seconds for w in workloads],
    }
    names = [f"{w.name.split('-')[0]}\n{tables.size(w)}" for w in workloads]
    chart.draw(bench.arguments.chart, names, series)
