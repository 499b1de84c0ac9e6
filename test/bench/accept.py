"""Holds the extension to other programs' results, on data that is not part of this repository."""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
import psycopg
from scipy.special import erf, erfinv
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import clustering
import novelty
import peers
import unification
import verify
import workloads
from database import Database
from timing import THREADS

ELKI_TOLERANCE = 1e-4
SCIKIT_LEARN_TOLERANCE = 1e-7
BAGGING = {"feature_bagging_sum": "sum", "feature_bagging_breadth": "breadth_first"}


def elki_call(case):
    method = case["method"]
    if method not in BAGGING:
        return f"lof(features, {case['k']}, method => '{method.removesuffix('_lof')}') OVER ()"
    parameters = dict(pair.split("=") for pair in case["params"].split(";"))
    subspaces = [list(map(int, part.split())) for part in parameters["subspaces"].split("|")]
    options = f"combine => '{BAGGING[method]}', subspaces => '{json.dumps(subspaces)}'"
    return f"lof_bagging(features, {case['k']}, {options}) OVER ()"


def as_elki_loop(scores):
    """ELKI's LoOP has lambda 2, not 3, and raises negative PLOFs to 0 before it normalises."""
    plof = erfinv(scores)
    return erf(plof / (2 * np.sqrt(2 * np.mean(plof**2))))


def check_elki(database, folder, case):
    """Whether the case passes, and a description."""
    data = np.loadtxt(folder / case["file"], delimiter=",", skiprows=1)
    table = database.table(workloads.Workload(case["file"], lambda: data[:, 1:-1]))
    name = f"ELKI's {case['method']}"
    try:
        (scores,) = database.columns(elki_call(case), table)
    except psycopg.Error as error:
        return False, f"{name}: {error.diag.message_primary}"
    if case["method"] == "loop":
        scores = as_elki_loop(scores)
    score, auc = scores[int(case["object_id"]) - 1], roc_auc_score(data[:, -1], scores)
    expected = float(case["score"]), float(case["auc"])
    return (
        np.allclose((score, auc), expected, 0, ELKI_TOLERANCE),
        f"{name}: score {score:.6f} for {expected[0]:.6f}, AUC {auc:.6f} for {expected[1]:.6f}",
    )


def has_ties(workload):
    """Whether any row has a tie at its k-distance, or k copies."""
    search = NearestNeighbors(n_neighbors=workload.k + 1, n_jobs=THREADS).fit(workload.rows)
    kth, next_one = search.kneighbors()[0][:, -2:].T
    return ((next_one <= kth * verify.TIE) | (kth == 0)).any()


def check_scikit_learn(name, error):
    return error <= SCIKIT_LEARN_TOLERANCE, f"{name}: scikit-learn within {error:.1e}"


def check_adbench(database, path):
    workload = workloads.adbench(path)
    try:
        scores = verify.checked_scores(database, workload)
    except verify.WrongScore as error:
        yield False, error
        return
    auc = roc_auc_score(np.load(path)["y"], scores)
    yield True, f"{workload.name}: {len(scores)} finite scores, fifty by brute force; AUC {auc:.3f}"
    if not has_ties(workload):
        theirs = peers.scikit_learn(workload.rows, workload.k, workload.metric)
        yield check_scikit_learn(workload.name, np.abs(scores / theirs - 1).max())


def checks(elki, adbench_paths):
    database = Database()
    yield from unification.checks(database)
    yield from clustering.checks(database)
    for name, error in novelty.errors(database):
        yield check_scikit_learn(name, error)
    if elki:
        for case in csv.DictReader((elki / "expected.csv").read_text().splitlines()):
            yield check_elki(database, elki, case)
    for path in adbench_paths:
        yield from check_adbench(database, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of ADBench's .npz files")
    parser.add_argument("--elki", type=Path, help="a folder of ELKI's data, with expected.csv")
    arguments = parser.parse_args()
    paths = sorted(arguments.data.glob("*.npz")) if arguments.data else []
    if arguments.data and not paths:
        parser.error(f"{arguments.data} holds no .npz files")

    results = []
    for passed, description in checks(arguments.elki, paths):
        print("ok" if passed else "not ok", "-", description, flush=True)
        results.append(bool(passed))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
