"""Holds the extension's scores to the definition, ties and copies included."""

import numpy as np
from scipy.spatial.distance import cdist

from database import lof_call

TIE = 1 + 1e-10
TOLERANCE = 1e-7
HIGHEST_SCORE = 1e30


class WrongScore(Exception):
    pass


def distances_from(rows, row, metric):
    distances = cdist(rows[row : row + 1], rows, "euclidean")[0]
    distances[row] = np.inf
    return distances**2 / 2 if metric == "cosine" else distances


def counted_rows(rows: np.ndarray, k: int) -> np.ndarray | None:
    """One row from each location, if `duplicates => 'auto'` counts copies once in these rows."""
    _, firsts, counts = np.unique(rows, axis=0, return_index=True, return_counts=True)
    return firsts if counts.max() > k and len(firsts) > 2 * k else None


def row_is_right(distances, row, k, counted, score, k_distance, lrd):
    """Checks one row's three figures, each against brute force and its neighbours' figures."""
    is_in_pile = np.count_nonzero(distances == 0) >= k
    if counted is None and is_in_pile:
        return score[row] == 1
    candidates = distances if counted is None else distances[counted][distances[counted] > 0]
    radius = np.partition(candidates, k - 1)[k - 1]
    neighbors = np.flatnonzero(distances <= radius * TIE)
    density = 1 / np.maximum(distances[neighbors], k_distance[neighbors]).mean()
    expected = (
        radius,
        density,
        1 if is_in_pile else min(lrd[neighbors].mean() / density, HIGHEST_SCORE),
    )
    return np.allclose((k_distance[row], lrd[row], score[row]), expected, TOLERANCE, 0)


def checked_scores(database, workload):
    """Every score of lof(), after a check of the ten highest and of forty others."""
    table = database.table(workload)
    (scores,) = database.columns(lof_call(workload), table)
    fields = "(r).score", "(r).k_distance", "(r).lrd"
    detail = database.columns(f"lof_detail({workload.arguments}) OVER ()", table, fields)
    if len(scores) != len(workload.rows) or not np.isfinite(scores).all():
        raise WrongScore(f"{workload.name}: a score is missing or not finite")
    if not np.allclose(scores, detail[0], 1e-9, 0):
        raise WrongScore(f"{workload.name}: lof() and lof_detail() differ")

    rows = workload.rows.astype(np.float64)
    if workload.metric == "cosine":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    counted = counted_rows(rows, workload.k)
    sample = np.random.default_rng(0).integers(len(rows), size=40)
    for row in [*np.argsort(scores)[-10:], *sample]:
        distances = distances_from(rows, row, workload.metric)
        if not row_is_right(distances, row, workload.k, counted, *detail):
            raise WrongScore(f"{workload.name}: row {row} differs from brute force")
    return scores


def agreement(scores, peer_scores):
    """The share of rows on which a peer agrees, to what its float32 arithmetic allows."""
    return np.isclose(scores, peer_scores, 1e-4, 0).mean()
