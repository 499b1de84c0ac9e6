"""Holds the extension's scores to the definition, ties and copies included."""

import numpy as np
from scipy.spatial.distance import cdist

from database import lof_call

TIE = 1 + 1e-10
TOLERANCE = 1e-7


class WrongScore(Exception):
    pass


def distances_from(rows, row, metric):
    distances = cdist(rows[row : row + 1], rows, "euclidean")[0]
    distances[row] = np.inf
    return distances**2 / 2 if metric == "cosine" else distances


def row_is_right(distances, row, k, score, k_distance, lrd):
    """Checks one row's three figures, each against brute force and its neighbours' figures."""
    radius = np.partition(distances, k - 1)[k - 1]
    if radius == 0:
        return score[row] == 1
    neighbors = np.flatnonzero(distances <= radius * TIE)
    density = 1 / np.maximum(distances[neighbors], k_distance[neighbors]).mean()
    expected = radius, density, lrd[neighbors].mean() / density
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
    sample = np.random.default_rng(0).integers(len(rows), size=40)
    for row in [*np.argsort(scores)[-10:], *sample]:
        if not row_is_right(distances_from(rows, row, workload.metric), row, workload.k, *detail):
            raise WrongScore(f"{workload.name}: row {row} differs from brute force")
    return scores


def agreement(scores, peer_scores):
    """The share of rows on which a peer agrees, to what its float32 arithmetic allows."""
    return np.isclose(scores, peer_scores, 1e-4, 0).mean()
