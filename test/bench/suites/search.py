"""The automatic choice of search beside each one forced through `lof.search`.

A forced search is stopped at twice the automatic one's time and 0.1 s, or at `lof.max_memory`.
"""

import psycopg

import tables


def forced(bench, workload, search, limit):
    """None if it runs out of time or memory, as the dense search does on a million rows."""
    try:
        return bench.ours(
            workload, {"lof.search": search, "statement_timeout": round(1000 * limit)}
        )
    except psycopg.errors.ConfigurationLimitExceeded:
        return None


def run(bench):
    tables.header("Workload", "auto", "tree", "dense", "Cost of the choice", "Target")
    for workload in bench.standard + bench.shapes:
        auto = bench.ours(workload)
        limit = 2 * auto + 0.1
        times = [forced(bench, workload, search, limit) for search in ("tree", "dense")]
        cost = auto / min(time or limit for time in times)
        cells = (time or "stopped" for time in times)
        tables.row(workload.name, auto, *cells, *tables.at_most(cost, 1.25))
