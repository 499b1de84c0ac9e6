"""
`lof_dbscan` and `lof_optics` from a table, beside peers that have the rows in memory; PostGIS reads
a table of points. `min_points` is 5, and `eps` makes 90% of the rows cores, unless it is unbounded.
R and PostGIS use one thread. A peer is cut off at ten times our time, and two seconds more.
"""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psycopg
import sklearn.cluster
import sklearnex.cluster

import clustering
import peers
import tables
import verify
import workloads
from database import summed
from timing import THREADS, best_seconds, seconds

MIN_POINTS = 5
ESTIMATORS = sklearn.cluster.DBSCAN, sklearnex.cluster.DBSCAN
TOOLS = Path(__file__).parents[2] / "tools"
DBSCAN = [
    workloads.synthetic(workloads.mixture, 500_000, 2),
    workloads.synthetic(workloads.mixture, 100_000, 10),
    workloads.synthetic(workloads.mixture, 30_000, 128),
    workloads.synthetic(workloads.embeddings, 30_000, 128),
]
OPTICS = workloads.synthetic(workloads.mixture, 100_000, 2)
R_PROGRAM = """
    suppressMessages(library(dbscan))
    x <- matrix(readBin("{path}", "double", {size}), ncol = {dims}, byrow = TRUE)
    cat("ready\\n")
    cat(system.time({call})[["elapsed"]])"""


def cut_off(limit: float) -> peers.Result:
    return peers.Result(limit)


def finished(time: float) -> peers.Result:
    return peers.Result(time, np.empty(0))


def time_python(estimator: type, rows: np.ndarray, eps: float, limit: float) -> peers.Result:
    def steps() -> Iterator[peers.Result | None]:
        model = estimator(eps, min_samples=MIN_POINTS, n_jobs=THREADS)
        model.fit(rows[:300])
        yield None
        first = seconds(lambda: model.fit(rows))
        yield None
        time = best_seconds(lambda: model.fit(rows), first) if first < 2 else first
        yield peers.Result(time, (model.labels_, model.core_sample_indices_))

    return peers.in_child(steps, [None, limit, None]) or cut_off(limit)


def time_r(prefix: Path, rows: np.ndarray, call: str, limit: float) -> peers.Result:
    with tempfile.NamedTemporaryFile() as file:
        rows.tofile(file.name)
        program = R_PROGRAM.format(path=file.name, size=rows.size, dims=rows.shape[1], call=call)
        command = [prefix / "bin/Rscript", "-e", program]
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as r:
            r.stdout.readline()
            try:
                return finished(float(r.communicate(timeout=limit)[0]))
            except subprocess.TimeoutExpired:
                r.kill()
                return cut_off(limit)


@contextlib.contextmanager
def postgis_server(prefix: Path) -> Iterator[psycopg.Connection]:
    """conda-forge's PostGIS needs the PostgreSQL that comes with it."""
    cluster = TOOLS / "cluster"
    settings = {"PG_CONFIG": str(prefix / "bin/pg_config")}
    folder = subprocess.check_output([cluster, "start", "-n"], env=os.environ | settings, text=True)
    try:
        with psycopg.connect(host=folder.strip(), autocommit=True) as connection:
            yield connection
    finally:
        subprocess.run([cluster, "stop", folder.strip()], env=os.environ | settings, check=True)


def time_postgis(prefix: Path, rows: np.ndarray, eps: float, limit: float) -> peers.Result:
    with postgis_server(prefix) as connection:
        connection.execute("CREATE EXTENSION postgis; CREATE TABLE points (place geometry)")
        load = "INSERT INTO points SELECT ST_Point(x, y) FROM unnest(%b, %b) rows (x, y)"
        connection.execute(load, rows.T.tolist())
        connection.execute("VACUUM ANALYZE points")
        connection.execute(f"SET statement_timeout = {int(1000 * limit)}")
        query = summed(f"ST_ClusterDBSCAN(place, {eps!r}, {MIN_POINTS}) OVER ()", "points")
        try:
            return finished(best_seconds(lambda: connection.execute(query)))
        except psycopg.errors.QueryCanceled:
            return cut_off(limit)


def speed_up(ours: float, results: list[peers.Result]) -> tuple[str, str]:
    best = min(results, key=lambda result: result.seconds)
    value, target = tables.at_least(best.seconds / ours, 3)
    return ("> " if best.scores is None else "") + value, target


def race_dbscan(bench, prefix: Path, workload: workloads.Workload) -> None:
    rows, table = workload.rows, bench.database.table(workload)
    eps = clustering.eps_for(bench.database, workload, MIN_POINTS, 0.9)
    call = f"lof_dbscan(features, {eps!r}, {MIN_POINTS}) OVER ()"
    ours = bench.seconds(summed(call, table))
    wide = bench.seconds(summed(f"lof_dbscan(features, {20 * eps!r}) OVER ()", table))
    limit = 2 + 10 * ours
    results = [time_python(estimator, rows, eps, limit) for estimator in ESTIMATORS]
    (clusters,) = bench.database.columns(call, table)
    if results[0].scores and not clustering.same_clusters(clusters, *results[0].scores):
        raise verify.WrongScore(f"{workload.name}: the clusters are not scikit-learn's")
    results.append(time_r(prefix, rows, f"dbscan(x, {eps!r}, {MIN_POINTS})", limit))
    if rows.shape[1] == 2:
        results.append(time_postgis(prefix, rows, eps, limit))
    tables.row(workload.name, ours, wide, *[*results, "–"][:4], *speed_up(ours, results))


def race_optics(bench, prefix: Path, eps: float) -> None:
    call = f"(lof_optics(features, {MIN_POINTS}, '{eps!r}') OVER ()).reachability"
    ours = bench.seconds(summed(call, bench.database.table(OPTICS)))
    # R's default is the largest k-distance, which is quicker than Inf and may leave out links.
    bound = repr(eps) if np.isfinite(eps) else "NULL"
    theirs = time_r(prefix, OPTICS.rows, f"optics(x, {bound}, {MIN_POINTS})", 2 + 10 * ours)
    tables.row(OPTICS.name, eps, ours, theirs, *speed_up(ours, [theirs]))


def run(bench) -> None:
    prefix = Path(subprocess.check_output([TOOLS / "conda-env", "clusters"], text=True).strip())
    others = "scikit-learn", "intelex", "R dbscan", "PostGIS"
    tables.header("Workload", "`lof_dbscan`", "With 20 × eps", *others, "Speed-up", "Target")
    for workload in workloads.chosen(DBSCAN, bench.arguments.only):
        race_dbscan(bench, prefix, workload)
    tables.header("Workload", "eps", "`lof_optics`", "R dbscan", "Speed-up", "Target")
    for eps in (clustering.eps_for(bench.database, OPTICS, MIN_POINTS, 0.9), np.inf):
        race_optics(bench, prefix, eps)
