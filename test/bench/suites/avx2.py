"""`lof.kernel = avx2` beside the fastest peer, which keeps every instruction set."""

import tables


def run(bench):
    tables.header("Workload", "lof", "Fastest peer", "Speed-up", "Target")
    for workload in bench.standard:
        ours = bench.ours(workload, {"lof.kernel": "avx2"})
        peer = bench.best_peer(workload).seconds
        tables.row(workload.name, ours, peer, *tables.at_least(peer / ours, 1.5))
