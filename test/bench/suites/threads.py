"""
One thread against two. PostgreSQL reads the table on one, so the target applies where the search
dominates: where a window function that only reads the features takes under a tenth of the time.
"""

import tables


def run(bench):
    tables.header("Workload", "Reading", "One thread", "Two threads", "Speed-up", "Target")
    for workload in bench.standard:
        scan = bench.scan(workload)
        one, two = bench.compare(workload, {"lof.threads": 1}, {"lof.threads": 2})
        speedup, target = tables.at_least(one / two, 1.7)
        tables.row(workload.name, scan, one, two, speedup, target if scan < one / 10 else "none")
