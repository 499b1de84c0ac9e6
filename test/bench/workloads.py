"""The data that is scored: ten fixed workloads, and shapes drawn afresh from a seed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(eq=False)
class Workload:
    name: str
    make: Callable[[], np.ndarray]  # float64, float32 and int32 give float8[], real[] and int[]
    k: int = 20
    metric: str = "euclidean"
    ties: bool = False  # peers cut ties and mishandle copies, so their scores may differ
    seed: int = 0

    @functools.cached_property
    def rows(self):
        return np.ascontiguousarray(self.make())

    @property
    def arguments(self):
        metric = "" if self.metric == "euclidean" else f", metric => '{self.metric}'"
        return f"features, {self.k}{metric}"


def mixture(rng, count, dims):
    """Twenty Gaussian clusters and 1% uniform noise, shuffled."""
    centres = rng.uniform(-10, 10, (20, dims))
    widths = rng.uniform(0.3, 2, (20, 1))
    cluster = rng.integers(20, size=count)
    rows = centres[cluster] + widths[cluster] * rng.standard_normal((count, dims))
    noise = rng.choice(count, count // 100, replace=False)
    rows[noise] = rng.uniform(-15, 15, (len(noise), dims))
    return rows


def embeddings(rng, count, dims):
    """Gaussian with variance 1/i along axis i, randomly rotated, at unit length."""
    rotation, _ = np.linalg.qr(rng.standard_normal((dims, dims)))
    rows = rng.standard_normal((count, dims)) / np.sqrt(np.arange(1, dims + 1)) @ rotation
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def heavy_tails(rng, count, dims):
    return rng.standard_t(1.5, (count, dims)) * rng.lognormal(0, 1, dims)


def binary(rng, count, dims):
    return (rng.random((count, dims)) < rng.uniform(0.05, 0.5, dims)).astype(np.int32)


def integers(rng, count, dims):
    return rng.poisson(rng.uniform(1, 40, dims), (count, dims)).astype(np.int32)


def uniform(rng, count, dims):
    return rng.random((count, dims))


def sentinels(rng, count, dims):
    """One value in a thousand is -9999, and a single one is 1e30."""
    rows = mixture(rng, count, dims)
    rows[rng.random(rows.shape) < 0.001] = -9999
    rows[rng.integers(count), rng.integers(dims)] = 1e30
    return rows


def unclustered_sentinels(rng, count, dims):
    """No cluster holds a row with a sentinel, so all the others are nearly as far from it."""
    rows = embeddings(rng, count, dims)
    rows[rng.random(rows.shape) < 0.001] = -9999
    return rows


def huge_sentinels(rng, count, dims):
    """All the other rows tie as neighbours of a row with 1e30, unless k rows share its column."""
    rows = unclustered_sentinels(rng, count, dims)
    return np.where(rows == -9999, 1e30, rows)


def sorted_mixture(rng, count, dims):
    rows = mixture(rng, count, dims)
    return rows[np.argsort(rows[:, 0])]


def mostly_copies(rng, count, dims):
    """Nine rows in ten repeat one of 2,000, some far more often than others."""
    rows = mixture(rng, count, dims)
    copies = rng.random(count) < 0.9
    rows[copies] = rows[(2000 * rng.random(copies.sum()) ** 3).astype(int)]
    return rows


def real_embeddings(rng, count, dims):
    return (embeddings(rng, count, dims) * rng.uniform(0.5, 2, (count, 1))).astype(np.float32)


def synthetic(generator, count, dims, **options):
    """A fixed workload, named as in mixture-200000x8."""
    name = f"{generator.__name__}-{count}x{dims}"
    return Workload(name, lambda: generator(np.random.default_rng(0), count, dims), **options)


def adbench(path):
    return Workload(path.stem, lambda: np.load(path)["X"].astype(np.float64), ties=True)


MILLION = synthetic(mixture, 1_000_000, 2)
EMBEDDINGS = [synthetic(embeddings, 50_000, 128), synthetic(embeddings, 20_000, 768)]


def standard(folder):
    """The ten workloads, or the five synthetic ones without a folder of ADBench files."""
    real = ["http", "shuttle", "cover", "ALOI", "campaign"] if folder else []
    return [
        MILLION,
        synthetic(mixture, 200_000, 8),
        synthetic(mixture, 100_000, 16),
        *EMBEDDINGS,
        *(adbench(Path(folder, f"{name}.npz")) for name in real),
    ]


def shapes(seed):
    """Other kinds of data. The seed picks their sizes as well as their values."""

    def shape(name, generator, counts, dims, **options):
        def make():
            rng = np.random.default_rng([seed, *name.encode()])
            return generator(rng, *(rng.integers(low, high + 1) for low, high in (counts, dims)))

        return Workload(name, make, seed=seed, **options)

    large, medium = (100_000, 200_000), (15_000, 25_000)
    return [
        shape("heavy-tails", heavy_tails, (40_000, 60_000), (3, 8)),
        shape("binary", binary, medium, (20, 60), ties=True),
        shape("integers", integers, large, (3, 7), ties=True),
        shape("uniform-narrow", uniform, medium, (20, 30)),
        shape("uniform-wide", uniform, medium, (40, 60)),
        shape("sentinels", sentinels, medium, (80, 160), ties=True),
        shape("sentinels-unclustered", unclustered_sentinels, medium, (80, 160), ties=True),
        shape("sorted", sorted_mixture, large, (2, 5)),
        shape("copies", mostly_copies, large, (2, 8), ties=True),
        shape("cosine-real", real_embeddings, medium, (256, 512), metric="cosine"),
        shape("small-narrow", mixture, (3_000, 4_000), (2, 6)),
        shape("small-middling", mixture, (8_000, 10_000), (8, 20)),
        shape("small-wide", embeddings, (3_000, 10_000), (50, 200)),
        shape("k5", mixture, large, (2, 8), k=5),
        shape("k100", mixture, (50_000, 100_000), (2, 8), k=100),
    ]


def corners(folder):
    """The worst cases known: the peers are quick, and PostgreSQL's reading or ties take long."""
    return [
        synthetic(mixture, 100_000, 2, k=5),
        synthetic(embeddings, 3000, 200),
        synthetic(real_embeddings, 3000, 384, metric="cosine"),
        synthetic(real_embeddings, 3000, 1536, metric="cosine"),
        *([adbench(Path(folder, "CIFAR10_0.npz"))] if folder else []),
        synthetic(huge_sentinels, 15_000, 128, ties=True),
    ]


def add_arguments(parser):
    parser.add_argument("--data", help="a folder of ADBench's .npz files")
    parser.add_argument("--seed", type=int, default=1, help="draws the shapes")
    parser.add_argument("--only", nargs="*", help="workloads whose names hold one of these")


def chosen(candidates, only):
    return [w for w in candidates if not only or any(part in w.name for part in only)]


def labelled_paths(arguments):
    """The chosen sets in the folder of ADBench's files, if there is one."""
    paths = Path(arguments.data).glob("*.npz") if arguments.data else []
    paths = [path for path in paths if chosen([adbench(path)], arguments.only)]
    return sorted(paths, key=lambda path: path.stem.lower())
