"""Markdown tables, printed a row at a time. A float is shown to three figures."""

import peers


def header(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def at_least(value, target, unit="×"):
    """Two cells: the value, and its target."""
    return f"{value:.2f}{unit}", f"≥ {target}{unit}" + (" **missed**" if value < target else "")


def at_most(value, target, unit="×"):
    return f"{value:.2f}{unit}", f"≤ {target}{unit}" + (" **missed**" if value > target else "")


def size(workload):
    return "{:,} × {}".format(*workload.rows.shape)


def against_peers(bench, workloads, target):
    """Prints our times beside each peer's, and returns lof_score's speed-ups over the fastest."""
    last = "`lof` speed-up", "`lof_score` speed-up", "Target", "Peer agrees"
    header("Workload", "Size", "`lof_score`", "`lof`", *peers.PEERS, *last)
    speedups = []
    for workload in workloads:
        ours = bench.headline(workload), bench.ours(workload)
        results = bench.race(workload)
        best = bench.best_peer(workload).seconds
        speedups.append(best / ours[0])
        row(
            workload.name,
            size(workload),
            *ours,
            *(results.get(name, "too wide") for name in peers.PEERS),
            f"{best / ours[1]:.2f}×",
            *at_least(speedups[-1], target),
            f"{bench.agreement(workload):.1%}",
        )
    return speedups
