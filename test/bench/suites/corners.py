"""The same comparison on the worst cases known, whatever the seed."""

import tables
import workloads


def run(bench):
    corners = workloads.corners(bench.arguments.data)
    tables.against_peers(bench, workloads.chosen(corners, bench.arguments.only), 2)
