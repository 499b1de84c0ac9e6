"""Holds lof_unify to SciPy's erf and incomplete gamma function."""

import numpy as np
from scipy.special import erf, gammaincc

TOLERANCE = 1e-9
QUERY = """
    SELECT array_agg(unified ORDER BY i) FROM (
        SELECT i, lof_unify(x, %s, %s::float8) OVER () AS unified
        FROM unnest(%s::float8[]) WITH ORDINALITY t(x, i)) s"""


def gamma(excess):
    shape = excess.mean() ** 2 / excess.var()
    return 1 - gammaincc(shape, shape * excess / excess.mean()) / gammaincc(shape, shape)


SCALINGS = {
    "gaussian": lambda excess: erf((excess - excess.mean()) / excess.std() / np.sqrt(2)),
    "gamma": gamma,
    "linear": lambda excess: (excess - excess.min()) / np.ptp(excess),
}


def samples():
    """Scores, each with a baseline."""
    rng = np.random.default_rng(0)
    for shape in [*np.logspace(-3, 10, 40), 450, 550]:
        yield rng.gamma(shape, 3, 3000), 0
    yield rng.lognormal(0, 0.3, 1000), 1
    yield np.append(rng.random(50_000), [1e6, 1e9]), 0


def checks(database):
    for scaling, formula in SCALINGS.items():
        errors = []
        for scores, baseline in samples():
            ours = np.array(database.value(QUERY, scaling, baseline, scores.tolist()), float)
            theirs = np.maximum(formula(np.maximum(scores - baseline, 0)), 0)
            errors.append(np.abs(ours - theirs).max())
        error = np.max(errors)
        yield error <= TOLERANCE, f"{scaling} unification: SciPy within {error:.1e}"
