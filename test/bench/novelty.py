"""Holds lof_fit and lof_predict to scikit-learn's novelty mode, on data without ties."""

import json

import numpy as np
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler

import peers
from workloads import Workload, embeddings, mixture

HISTORY = 3000
NEW = 1000
SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
CASES = [
    (mixture, 2, 20, {}),
    (mixture, 8, 1, {}),
    (mixture, 16, 100, {}),
    (mixture, 5, 20, {"metric": "manhattan"}),
    (mixture, 5, 20, {"metric": "chebyshev"}),
    (mixture, 5, 20, {"metric": "minkowski", "p": 3}),
    (mixture, 5, 20, {"metric": "mahalanobis"}),
    (mixture, 2, 20, {"metric": "haversine"}),
    (embeddings, 200, 20, {"metric": "cosine"}),
    *((mixture, 5, 20, {"scale": scale}) for scale in SCALERS),
    (mixture, 5, 10, {"k_max": 15}),
]


def scikit_learn(history, new, k, options):
    metric = options.get("metric", "euclidean")
    scaler = SCALERS.get(options.get("scale"), FunctionTransformer)()
    if metric == "haversine":
        scaler = FunctionTransformer(np.radians)
    history, new = scaler.fit_transform(history), scaler.transform(new)
    # On two threads, scikit-learn's Mahalanobis distances come out as NaN.
    settings = {"metric": metric, "p": options.get("p", 2), "n_jobs": 1}
    if metric == "mahalanobis":
        settings["metric_params"] = {"VI": np.linalg.inv(np.cov(history.T))}
    levels = range(k, options.get("k_max", k) + 1)
    scores = [-peers.novelty_model(history, k, **settings).score_samples(new) for k in levels]
    return np.max(scores, axis=0)


def errors(database):
    """Each case's description, and the largest relative difference in its scores."""
    for generator, dims, k, options in CASES:
        rows = 4 * generator(np.random.default_rng(dims), HISTORY + NEW, dims)
        table = database.table(Workload(f"novelty-{dims}", rows.copy))
        ours = database.value(
            f"""SELECT array_agg(lof_predict(model, features) ORDER BY id)
                FROM {table}, (SELECT lof_fit(features, {k}, '{json.dumps(options)}') AS model
                               FROM {table} WHERE id < {HISTORY}) m
                WHERE id >= {HISTORY}"""
        )
        theirs = scikit_learn(rows[:HISTORY], rows[HISTORY:], k, options)
        yield f"new rows, {dims} dimensions, k = {k}, {options}", np.abs(ours / theirs - 1).max()
