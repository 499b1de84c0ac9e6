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


def against_peers(bench, workloads, target, unlimited=()):
    """Prints our time beside each peer's, and returns the speed-ups over the fastest."""
    header("Workload", "Size", "lof", "Reading", *peers.PEERS, "Speed-up", "Target", "Peer agrees")
    speedups = []
    for workload in workloads:
        results = bench.race(workload, unlimited)
        speedups.append(bench.best_peer(workload).seconds / bench.ours(workload))
        row(
            workload.name,
            size(workload),
            bench.ours(workload),
            bench.scan(workload),
            *(results.get(name, "too wide") for name in peers.PEERS),
            *at_least(speedups[-1], target),
            f"{bench.agreement(workload):.1%}",
        )
    return speedups
