"""Ten times the rows, under the default `lof.max_memory`."""

import tables
from workloads import MILLION, mixture, synthetic


def run(bench):
    sizes = MILLION, synthetic(mixture, 10_000_000, 2)
    small, large = bench.database.in_turns(map(bench.query, sizes))
    tables.header("1,000,000 × 2", "10,000,000 × 2", "Ratio", "Target")
    tables.row(small, large, *tables.at_most(large / small, 13))
