"""The automatic choice of search beside each one forced through `lof.search`.

A forced search is stopped at twice the automatic one's time and 0.1 s, or at `lof.max_memory`.
"""

import tables


def run(bench):
    tables.header("Workload", "auto", "tree", "dense", "Cost of the choice", "Target")
    for workload in bench.standard + bench.shapes:
        limit = 2 * bench.ours(workload) + 0.1
        timeout = {"statement_timeout": round(1000 * limit)}
        forced = ({"lof.search": search, **timeout} for search in ("tree", "dense"))
        auto, *times = bench.compare(workload, {}, *forced)
        cost = auto / min(time or limit for time in times)
        cells = (time or "stopped" for time in times)
        tables.row(workload.name, auto, *cells, *tables.at_most(cost, 1.25))
