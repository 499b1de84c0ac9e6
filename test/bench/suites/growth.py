"""
Every function's sample call on 20,000 and on 200,000 rows, of shapes that SEED draws. Each cell has
the two times and their ratio. Ten times the rows should take little over ten times as long. A call
is stopped at the limit for its size, or at twice the target. ONLY picks functions and shapes.
"""

import numpy as np
import psycopg

import calls
import tables
from timing import seconds
from workloads import Workload, heavy_tails, mixture, mostly_copies

SIZES = 20_000, 200_000
SHAPES = {"mixture": mixture, "heavy-tails": heavy_tails, "copies": mostly_copies}
K = 10
TARGET = 20  # sorting and the caches take the ratio past 10
LONGEST = 2  # seconds, for the smaller table
WORTH_REPEATING = 0.15  # seconds

# They must compare all pairs, so they take a twentieth of the rows and may grow a hundredfold.
ALL_PAIRS = {"lof_custom"}
ALL_PAIRS_SHARE = 20


def draw(shape: str, seed: int, count: int) -> Workload:
    """Both sizes have the same columns and, as far as the generator allows, the same clusters."""

    def make() -> np.ndarray:
        rng = np.random.default_rng([seed, *shape.encode()])
        return SHAPES[shape](rng, SIZES[-1], rng.integers(2, 5))[:count]

    return Workload(f"growth-{shape}-{count}", make, seed=seed)


def timed(database, function: str, workload: Workload, limit: float) -> float | None:
    """The best of two runs, or a slow call's one. None if it ran out of time."""
    database.use_as_points(workload)
    query = calls.counted(function, k=K)
    settings = {"statement_timeout": round(1000 * limit), "jit": "off", "lof.progress": "off"}
    with database.using(settings):
        try:
            first = seconds(lambda: database.execute(query))
            if first > WORTH_REPEATING:
                return first
            return min(first, seconds(lambda: database.execute(query)))
        except psycopg.errors.QueryCanceled:
            return None


def growth(bench, function: str, shape: str, target: float) -> tuple[str, float]:
    """A cell of the table, and the ratio."""
    share = ALL_PAIRS_SHARE if function in ALL_PAIRS else 1
    few, many = (draw(shape, bench.arguments.seed, size // share) for size in SIZES)
    small = timed(bench.database, function, few, LONGEST)
    if small is None:
        return f"> {LONGEST}", np.inf
    large = timed(bench.database, function, many, 2 * target * small + 0.1)
    if large is None:
        return f"{small:.3g}, stopped", np.inf
    return f"{small:.3g}, {large:.3g} ({large / small:.1f}×)", large / small


def run(bench) -> None:
    only = bench.arguments.only or []
    shapes = [name for name in SHAPES if name in only] or list(SHAPES)
    print(f"\nSEED={bench.arguments.seed}. On a twentieth of the rows: {', '.join(ALL_PAIRS)}.")
    tables.header("Function", *shapes, "Worst", "Target")
    for function in [name for name in calls.FUNCTIONS if name in only] or calls.FUNCTIONS:
        target = TARGET * 10 if function in ALL_PAIRS else TARGET
        cells, ratios = zip(*(growth(bench, function, s, target) for s in shapes), strict=True)
        tables.row(f"`{function}`", *cells, *tables.at_most(max(ratios), target))
