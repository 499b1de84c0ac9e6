"""
`lof_score(features, 20)` and `lof(features, 20) OVER ()` from a plain table, scan included, with
`lof.threads = 2` and otherwise default settings. The peers have their data in memory, and all but
scikit-learn and intelex finish LOF in NumPy. pynndescent is approximate. `>` marks a peer that was
stopped once it was slower than the best, on all the rows or, in proportion, on an eighth of them.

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
    speedups = tables.against_peers(bench, workloads, 6)
    mean, target = tables.at_least(geometric_mean(speedups), 12)
    window = geometric_mean(bench.best_peer(w).seconds / bench.ours(w) for w in workloads)
    print(f"\nGeometric mean of {len(speedups)} workloads: `lof_score` {mean} (target {target}),")
    print(f"`lof` {window:.2f}×.")
    series = {
        "lof_score, from a table": [bench.headline(w) for w in workloads],
        "lof, from a table": [bench.ours(w) for w in workloads],
        "fastest peer, from memory": [bench.best_peer(w).seconds for w in workloads],
    }
    names = [f"{w.name.split('-')[0]}\n{tables.size(w)}" for w in workloads]
    chart.draw(bench.arguments.chart, names, series)
