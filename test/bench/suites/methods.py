"""Each method relative to `lof`, and a range of k relative to its highest k alone."""

import tables
import workloads
from database import summed

METHODS = ["simplified", "loop", "knn", "knn_weight"]


def run(bench):
    def query(workload, arguments):
        return summed(f"lof(features, {arguments}) OVER ()", bench.database.table(workload))

    chosen = [workloads.synthetic(workloads.mixture, 200_000, dims) for dims in (2, 8)]
    chosen.append(workloads.synthetic(workloads.embeddings, 10_000, 128))
    cases = [(f"20, method => '{method}'", "20", 1.2) for method in METHODS]
    cases += [(f"20, method => '{method}'", "20", 2) for method in ("inflo", "ldof", "cof")]
    cases.append(("10, k_max => 50", "50", 2))

    tables.header("Workload", "Arguments", "Time", "Relative to k =", "Ratio", "Target")
    for workload in workloads.chosen(chosen, bench.arguments.only):
        for arguments, k, target in cases:
            base, time = bench.database.in_turns([query(workload, k), query(workload, arguments)])
            tables.row(
                workload.name, f"`{arguments}`", time, k, *tables.at_most(time / base, target)
            )
