"""
`lof.kernel = avx2` beside the fastest peer, which keeps every instruction set. They are timed in
turns, and the peer keeps its earlier time if that was better.
"""

import peers
import tables

ROUNDS = 2  # each of which is itself the best of two runs or more


def run(bench):
    tables.header("Workload", "lof", "Fastest peer", "Speed-up", "Target")
    for workload in bench.standard:
        name = peers.fastest(bench.race(workload))
        ours, peer = float("inf"), bench.best_peer(workload).seconds
        for _ in range(ROUNDS):
            ours = min(ours, bench.ours(workload, {"lof.kernel": "avx2"}))
            peer = min(peer, peers.run(name, workload, repeat_below=float("inf")).seconds)
        tables.row(workload.name, ours, peer, *tables.at_least(peer / ours, 1.5))
