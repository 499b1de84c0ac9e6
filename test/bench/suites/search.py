"""The automatic choice of search beside each one forced through `lof.search`."""

import tables


def run(bench):
    tables.header("Workload", "auto", "tree", "dense", "Cost of the choice", "Target")
    for workload in bench.standard + bench.shapes:
        auto = bench.ours(workload)
        limit = 2 * auto + 0.1
        times = [
            bench.ours(workload, {"lof.search": search, "statement_timeout": round(1000 * limit)})
            for search in ("tree", "dense")
        ]
        cost = auto / min(time or limit for time in times)
        cells = (time or f"> {limit:.3g}" for time in times)
        tables.row(workload.name, auto, *cells, *tables.at_most(cost, 1.25))
