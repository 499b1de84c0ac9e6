"""Holds lof_dbscan and lof_optics to scikit-learn."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import DBSCAN, OPTICS

import workloads
from database import Database

TOLERANCE = 1e-7
CASES = [
    (workloads.mixture, 2, "euclidean", 5),
    (workloads.mixture, 2, "chebyshev", 1),
    (workloads.mixture, 10, "manhattan", 20),
    (workloads.mostly_copies, 3, "euclidean", 10),
    (workloads.heavy_tails, 4, "euclidean", 4),
    (workloads.embeddings, 128, "cosine", 5),
]


def eps_for(
    database: Database, workload: workloads.Workload, min_points: int, share: float
) -> float:
    """An eps just above that share of the k-distances, as the manual advises."""
    call = f"lof(features, {max(min_points - 1, 1)}, '{workload.metric}', method => 'knn') OVER ()"
    (k_distances,) = database.columns(call, database.table(workload))
    return float(np.quantile(k_distances, share) * 1.0001)


def same_clusters(ours: np.ndarray, theirs: np.ndarray, cores: np.ndarray) -> bool:
    """Noise is NaN in ours and -1 in theirs. A border row may join any cluster that reaches it."""
    pairs = set(zip(ours[cores], theirs[cores], strict=True))
    return np.array_equal(np.isnan(ours), theirs < 0) and (
        len(pairs) == len(set(ours[cores])) == len(set(theirs[cores]))
    )


def core_distances(
    database: Database, table: str, min_points: int, eps: float, metric: str = "euclidean"
) -> np.ndarray:
    call = f"lof_optics(features, {min_points}, '{eps!r}', '{metric}') OVER ()"
    return database.columns(call, table, ["(r).core_distance"])[0]


def check_dbscan(
    database: Database, workload: workloads.Workload, min_points: int, eps: float
) -> tuple[bool, str]:
    table, metric = database.table(workload), workload.metric
    theirs = DBSCAN(eps, min_samples=min_points, metric=metric).fit(workload.rows)
    call = f"lof_dbscan(features, {eps!r}, {min_points}, '{metric}') OVER ()"
    (ours,) = database.columns(call, table)
    cores = np.flatnonzero(np.isfinite(core_distances(database, table, min_points, eps, metric)))
    return (
        np.array_equal(cores, theirs.core_sample_indices_)
        and same_clusters(ours, theirs.labels_, cores),
        f"{workload.name}, {metric}: scikit-learn's {len(cores)} cores,"
        f" {theirs.labels_.max() + 1} clusters and {np.sum(theirs.labels_ < 0)} noise rows",
    )


def check_optics(
    database: Database, workload: workloads.Workload, min_points: int, eps: float
) -> tuple[bool, str]:
    model = OPTICS(
        min_samples=min_points, max_eps=eps, metric=workload.metric, cluster_method="dbscan"
    )
    theirs = model.fit(workload.rows)
    ours = core_distances(database, database.table(workload), min_points, eps, workload.metric)
    return (
        np.allclose(np.nan_to_num(ours, nan=np.inf), theirs.core_distances_, TOLERANCE, 0),
        f"{workload.name}, {workload.metric}: scikit-learn's core distances within eps {eps:.3g}",
    )


def checks(database: Database) -> Iterator[tuple[bool, str]]:
    for generator, dims, metric, min_points in CASES:
        large = workloads.synthetic(generator, 5000, dims, metric=metric)
        for share in (0.1, 0.5, 0.95):
            eps = eps_for(database, large, min_points, share)
            yield check_dbscan(database, large, min_points, eps)
        small = workloads.synthetic(generator, 2000, dims, metric=metric)
        for eps in (eps_for(database, small, min_points, 0.8), np.inf):
            yield check_optics(database, small, max(min_points, 2), eps)
