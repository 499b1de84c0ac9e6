"""Holds the extension to other programs' results, on data that is not part of this repository."""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
import psycopg
from scipy.special import erf, erfinv
from sklearn.metrics import roc_auc_score

import peers
import verify
import workloads
from database import Database

ELKI_TOLERANCE = 1e-4
SCIKIT_LEARN_TOLERANCE = 1e-7
BAGGING = {"feature_bagging_sum": "sum", "feature_bagging_breadth": "breadth_first"}


def report(passed, description):
    print("ok" if passed else "not ok", "-", description, flush=True)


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
    data = np.loadtxt(folder / case["file"], delimiter=",", skiprows=1)
    table = database.table(workloads.Workload(case["file"], lambda: data[:, 1:-1]))
    name = f"ELKI's {case['method']}"
    try:
        (scores,) = database.columns(elki_call(case), table)
    except psycopg.Error as error:
        report(False, f"{name}: {error.diag.message_primary}")
        return
    if case["method"] == "loop":
        scores = as_elki_loop(scores)
    score, auc = scores[int(case["object_id"]) - 1], roc_auc_score(data[:, -1], scores)
    expected = float(case["score"]), float(case["auc"])
    report(
        np.allclose((score, auc), expected, 0, ELKI_TOLERANCE),
        f"{name}: score {score:.6f} for {expected[0]:.6f}, AUC {auc:.6f} for {expected[1]:.6f}",
    )


def has_ties(database, workload):
    """Whether any row has a tie at its k-distance, or more than k copies."""
    table = database.table(workload)
    fields = "(r).neighbors", "(r).copies"
    neighbors, copies = database.columns("lof_detail(features, 20) OVER ()", table, fields)
    return (neighbors != workload.k).any() or (copies >= workload.k).any()


def check_adbench(database, path):
    workload = workloads.adbench(path)
    scores = verify.checked_scores(database, workload)
    auc = roc_auc_score(np.load(path)["y"], scores)
    report(
        True, f"{workload.name}: {len(scores)} finite scores, fifty by brute force; AUC {auc:.3f}"
    )
    if has_ties(database, workload):
        return
    error = np.abs(scores / peers.scikit_learn(workload.rows, workload.k, "euclidean") - 1).max()
    report(error <= SCIKIT_LEARN_TOLERANCE, f"{workload.name}: scikit-learn within {error:.1e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of ADBench's .npz files")
    parser.add_argument("--elki", type=Path, help="a folder of ELKI's data, with expected.csv")
    arguments = parser.parse_args()
    paths = sorted(arguments.data.glob("*.npz")) if arguments.data else []
    if not (paths if arguments.data else arguments.elki):
        parser.error("give DATA=folder, with .npz files in it, or ELKI=folder, or both")

    database = Database()
    if arguments.elki:
        for case in csv.DictReader((arguments.elki / "expected.csv").read_text().splitlines()):
            check_elki(database, arguments.elki, case)
    for path in paths:
        check_adbench(database, path)


if __name__ == "__main__":
    main()
