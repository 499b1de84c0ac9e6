"""The same comparison on other kinds of data. SEED draws fresh sizes and values."""

import tables


def run(bench):
    print(f"\nSEED={bench.arguments.seed}")
    tables.against_peers(bench, bench.shapes, 2)
