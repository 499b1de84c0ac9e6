"""
ROC AUC on each labelled set in `DATA`, with k = 20 and `scale => 'robust'`. The ensembles combine
`lof`, `simplified`, `loop` and `knn`, each at k = 10, 20 and 50.
"""

import numpy as np

import tables
import workloads

METHODS = ["lof", "simplified", "loop", "knn", "knn_weight", "inflo", "ldof", "cof"]


def call(arguments, function="lof"):
    return f"{function}(features, {arguments}, scale => 'robust') OVER ()"


DETECTORS = ", ".join(call(f"{k}, method => '{m}'") for m in METHODS[:4] for k in (10, 20, 50))
SCORES = {
    **{f"`{method}`": call(f"20, method => '{method}'") for method in METHODS},
    "k 10–50": call("10, k_max => 50"),
    "bagging": call("20", "lof_bagging"),
}
ENSEMBLES = ["greedy", "mean", "max"]


def areas(database, path):
    table = database.table(workloads.adbench(path))
    columns = [f"{score} s{i}" for i, score in enumerate(SCORES.values())]
    columns += [f"ARRAY[{DETECTORS}] detectors", "id"]
    combined = [f"lof_ensemble(detectors, '{rule}') OVER () AS {rule}" for rule in ENSEMBLES]
    names = [f"s{i}" for i in range(len(SCORES))] + ENSEMBLES
    measures = [f"lof_auc({name}, outlier IS NOT NULL)" for name in names]
    query = f"""
        SELECT ARRAY[{", ".join(measures)}]
        FROM (SELECT *, {", ".join(combined)} FROM (SELECT {", ".join(columns)} FROM {table}) s) e
        LEFT JOIN unnest(%s::int[]) outlier ON outlier = id"""
    return database.value(query, np.flatnonzero(np.load(path)["y"]).tolist())


def show(name, values):
    best = round(max(values), 3)
    tables.row(name, *(f"**{v:.3f}**" if round(v, 3) == best else f"{v:.3f}" for v in values))


def run(bench):
    paths = workloads.labelled_paths(bench.arguments)
    if not paths:
        print("\nSkipped: there is no such set.")
        return
    tables.header("Set", *SCORES, *ENSEMBLES)
    results = []
    for path in paths:
        results.append(areas(bench.database, path))
        show(path.stem, results[-1])
    show("Mean", np.mean(results, axis=0))
