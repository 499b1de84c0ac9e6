"""`method => 'approximate'` on `real[]` embeddings of 384 dimensions, beside pynndescent.

Each is run once, under the default `lof.max_memory`. `topics` has 200 clusters, and `cloud` none.
pynndescent finds 30 neighbours, and is compiled beforehand. "Found" is the share of exact LOF's top
1% in each one's top 1%, at k = 20. The exact scores are kept in the user's cache folder.
APPROXIMATE_ROWS sets the size (200,000); a million takes an hour the first time.
"""

import os
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

import peers
import tables
import workloads
from workloads import Workload

DIMS = 384
K = 20
BLOCK = 10_000
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "lof", "exact-scores")


def unit_rows(make: Callable[[int], np.ndarray], count: int, dims: int) -> np.ndarray:
    """Made in blocks, so that a smaller table is the start of a larger one."""
    rows = np.empty((count, dims), np.float32)
    for start in range(0, count, BLOCK):
        block = make(min(BLOCK, count - start))
        rows[start : start + BLOCK] = block / np.linalg.norm(block, axis=1, keepdims=True)
    return rows


def topics(rng: np.random.Generator, count: int, dims: int) -> np.ndarray:
    """Clusters of uneven sizes and widths. Each has 24 axes of its own, and noise along all."""
    centres = rng.standard_normal((200, dims))
    shares = rng.lognormal(0, 1, 200)
    widths = rng.uniform(0.5, 1, (200, 1))
    axes = rng.standard_normal((200, 24, dims)) / np.sqrt(24)

    def make(size: int) -> np.ndarray:
        topic = rng.choice(200, size, p=shares / shares.sum())
        noise = 0.5 * rng.standard_normal((size, dims), np.float32)
        for t in np.unique(topic):
            noise[topic == t] += rng.standard_normal((np.sum(topic == t), 24)) @ axes[t]
        return centres[topic] + widths[topic] * noise

    return unit_rows(make, count, dims)


def cloud(rng: np.random.Generator, count: int, dims: int) -> np.ndarray:
    """One Gaussian with variance 1/i along axis i, randomly rotated."""
    rotation, _ = np.linalg.qr(rng.standard_normal((dims, dims)))
    axes = (rotation / np.sqrt(np.arange(1, dims + 1))[:, None]).astype(np.float32)
    return unit_rows(lambda size: rng.standard_normal((size, dims), np.float32) @ axes, count, dims)


def scores_and_seconds(bench, workload: Workload, method: str) -> tuple[np.ndarray, float]:
    table = bench.database.table(workload)
    options = f"""'{{"method": "{method}"}}'"""
    start = time.perf_counter()
    scores = bench.database.value(f"SELECT lof_score(features, {K}, {options}) FROM {table}")
    return np.array(scores), time.perf_counter() - start


def exact_scores(bench, workload: Workload) -> np.ndarray:
    path = (
        CACHE
        / f"{workload.name}-{zlib.crc32(workload.rows[:: BLOCK // 10].round(3).tobytes())}.npy"
    )
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with bench.database.using({"lof.max_memory": "16GB"}):
            np.save(path, scores_and_seconds(bench, workload, "lof")[0])
    return np.load(path)


def nn_descent(rows: np.ndarray) -> tuple[np.ndarray, float]:
    peers.compile_nn_descent()
    start = time.perf_counter()
    distances, neighbors = (found[:, 1 : K + 1] for found in peers.nn_descent_search(rows, 30))
    sizes = np.maximum(distances, distances[:, -1][neighbors]).mean(1, dtype=np.float64)
    return sizes * (1 / sizes)[neighbors].mean(1), time.perf_counter() - start


def percent_found(scores: np.ndarray, exact: np.ndarray) -> float:
    top = len(exact) // 100
    return 100 * len(np.intersect1d(np.argsort(scores)[-top:], np.argsort(exact)[-top:])) / top


def run(bench) -> None:
    count = int(os.environ.get("APPROXIMATE_ROWS", 200_000))
    tables.header(
        "Workload", "Time", "Found", "Target", "pynndescent", "Found", "Speed-up", "Target",
        "Over a fifth of the rows", "Target",
    )  # fmt: skip
    for shape in topics, cloud:
        whole, fifth = (workloads.synthetic(shape, size, DIMS) for size in (count, count // 5))
        if not workloads.chosen([whole], bench.arguments.only):
            continue
        exact = exact_scores(bench, whole)
        scores, seconds = scores_and_seconds(bench, whole, "approximate")
        peer_scores, peer_seconds = nn_descent(whole.rows)
        tables.row(
            whole.name,
            seconds,
            *tables.at_least(percent_found(scores, exact), 95, "%"),
            peer_seconds,
            f"{percent_found(peer_scores, exact):.2f}%",
            *tables.at_least(peer_seconds / seconds, 4),
            *tables.at_most(seconds / scores_and_seconds(bench, fifth, "approximate")[1], 7),
        )
