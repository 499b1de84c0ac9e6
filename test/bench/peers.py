"""The peers' side. Each has its data in memory, and runs in a process that can be cut off."""

import functools
import multiprocessing
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import LocalOutlierFactor
from sklearnex.neighbors import LocalOutlierFactor as IntelLocalOutlierFactor
from threadpoolctl import ThreadpoolController

from timing import THREADS, best_seconds, peak_growth, seconds

CUTOFF = 1.2  # a peer is stopped once it has taken this many times the best peer's time
SLACK = 0.1  # seconds added to that, for the noise in short runs
SAMPLE_STEP = 8  # a peer first scores one row in so many, within the same share of its limit
THREAD_POOLS = ThreadpoolController()


def densities(distances, neighbors, k_distance):
    reach = np.maximum(distances, k_distance.take(neighbors, mode="clip"))
    return 1 / (reach.mean(axis=1) + 1e-10)


def finish_lof(distances, neighbors, metric):
    """LOF from each row's k + 1 nearest rows, itself first, as scikit-learn computes it."""
    distances, neighbors = distances[:, 1:], neighbors[:, 1:]
    if metric == "cosine":
        distances = distances**2 / 2
    k_distance = np.ascontiguousarray(distances[:, -1])
    lrd = densities(distances, neighbors, k_distance)
    return lrd.take(neighbors, mode="clip").mean(axis=1) / lrd


def from_search(search):
    def score(rows, k, metric):
        if metric == "cosine":
            rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return finish_lof(*search(rows, k + 1), metric)

    return score


def faiss_search(rows, count):
    """Splits the queries between threads: left to itself, faiss's pool fights with OpenBLAS's."""
    rows = rows.astype(np.float32, copy=False)

    def search(queries):
        faiss.omp_set_num_threads(1)
        return faiss.knn(queries, rows, count)

    with THREAD_POOLS.limit(limits=1, user_api="blas"), ThreadPoolExecutor(THREADS) as pool:
        parts = pool.map(search, np.array_split(rows, THREADS))
    squares, neighbors = map(np.concatenate, zip(*parts, strict=True))
    return np.sqrt(np.maximum(squares, 0)), neighbors


def nn_descent_search(rows, count):
    """The one approximate peer."""
    import pynndescent  # takes seconds, which other suites need not wait

    neighbors, distances = pynndescent.NNDescent(
        rows, n_neighbors=count, n_jobs=THREADS, random_state=0, low_memory=False
    ).neighbor_graph
    return distances, neighbors


@functools.cache
def compile_nn_descent() -> None:
    """Numba compiles on first use. Done here, that serves every fork."""
    nn_descent_search(np.random.default_rng(0).random((2000, 4)), 21)


def scikit_learn(rows, k, metric, estimator=LocalOutlierFactor):
    model = estimator(n_neighbors=k, metric=metric, n_jobs=THREADS)
    return -model.fit(rows).negative_outlier_factor_


def novelty_model(rows, k, n_jobs=THREADS, **settings):
    return LocalOutlierFactor(n_neighbors=k, novelty=True, n_jobs=n_jobs, **settings).fit(rows)


PEERS = {
    "scikit-learn": scikit_learn,
    "intelex": functools.partial(scikit_learn, estimator=IntelLocalOutlierFactor),
    "pykdtree": from_search(lambda rows, count: KDTree(rows).query(rows, count)),
    "cKDTree": from_search(lambda rows, count: cKDTree(rows).query(rows, count, workers=THREADS)),
    "faiss": from_search(faiss_search),
    "pynndescent": from_search(nn_descent_search),
}
PYKDTREE_MAX_DIMS = 127


@dataclass
class Result:
    seconds: float
    scores: np.ndarray | None = None  # None if the peer was cut off then, or failed

    def __str__(self):
        if self.seconds == np.inf:
            return "failed"
        return f"{'> ' if self.scores is None else ''}{self.seconds:.3g}"


def in_child(steps, limits):
    """Runs a generator in a new process, and returns its last item.

    Each step has a limit in seconds, or None. The result is None if one takes longer.
    """

    def work():
        warnings.simplefilter("ignore")
        for item in steps():
            sender.send(item)

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=work, daemon=True)
    child.start()
    sender.close()
    try:
        for limit in limits:
            if not receiver.poll(limit):
                return None
            item = receiver.recv()
        return item
    finally:
        child.kill()
        child.join()


def peer_call(name, workload, chosen=slice(None)):
    rows = np.ascontiguousarray(workload.rows[chosen])
    rows = rows if rows.dtype.kind == "f" else rows.astype(np.float64)
    return lambda: PEERS[name](rows, workload.k, workload.metric)


def run(name, workload, limit=None, repeat_below=0):
    """Times one peer. Only a run that may be the fastest is worth repeating.

    No peer takes less for each row as the rows grow, so one that is slow on a sample stops there.
    """
    warm_up = peer_call(name, workload, slice(300))
    sample = peer_call(name, workload, slice(None, None, SAMPLE_STEP))
    call = peer_call(name, workload)
    if name == "pynndescent":
        compile_nn_descent()

    def steps():
        yield warm_up()
        yield sample() if limit else None
        scores = []
        first = seconds(lambda: scores.append(call()))
        yield
        yield Result(best_seconds(call, first) if first < repeat_below else first, scores[0])

    sample_limit = limit and limit / SAMPLE_STEP + SLACK
    try:
        return in_child(steps, [None, sample_limit, limit, None]) or Result(limit)
    except EOFError:  # the child has printed why
        return Result(np.inf)


def likeliest_first(dims: int) -> list[str]:
    """The sooner the fastest peer runs, the sooner the others are stopped."""
    trees = ["pykdtree", "cKDTree"] if dims <= PYKDTREE_MAX_DIMS else ["cKDTree"]
    all_pairs = ["faiss", "intelex"]
    first = all_pairs + trees if dims >= 30 else trees + all_pairs
    return [*first, "pynndescent", "scikit-learn"]


def race(workload, budget):
    """Every peer's Result. The budget, in seconds, grows until some peer finishes within it."""
    results, best = {}, np.inf
    while best == np.inf:
        for name in likeliest_first(workload.rows.shape[1]):
            limit = budget if best == np.inf else CUTOFF * best + SLACK
            results[name] = run(name, workload, limit, 1.1 * best + SLACK)
            if results[name].scores is not None:
                best = min(best, results[name].seconds)
        if all(result.seconds == np.inf for result in results.values()):
            raise RuntimeError(f"every peer failed on {workload.name}")
        budget *= 4

    # A peer that was stopped on the budget alone may still be the fastest.
    for name, result in results.items():
        if result.scores is None and result.seconds < best:
            results[name] = run(name, workload, CUTOFF * best + SLACK, np.inf)
    return results


def fastest(results):
    finished = (name for name, result in results.items() if result.scores is not None)
    return min(finished, key=lambda name: results[name].seconds)


def peak_memory(name, workload):
    call = peer_call(name, workload)
    return in_child(lambda: [peak_growth(os.getpid(), call)], [None])
