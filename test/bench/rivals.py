"""The detectors that people use in place of method auto, and the encoding that they need."""

from datetime import date

import numpy as np
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from timing import THREADS

MOST_CATEGORIES = 20


def isolation_forest(matrix):
    return -IsolationForest(random_state=0, n_jobs=THREADS).fit(matrix).score_samples(matrix)


RIVALS = {
    "Isolation forest": isolation_forest,
    "ECOD": lambda matrix: ECOD().fit(matrix).decision_scores_,
    "kNN": lambda matrix: KNN(n_neighbors=20, method="mean").fit(matrix).decision_scores_,
    "LOF": lambda matrix: -LocalOutlierFactor().fit(matrix).negative_outlier_factor_,
}


def encode_column(values):
    """A category is one-hot, a time also gives its hour and weekday, and a NULL is marked."""
    sample = next(value for value in values if value is not None)
    if isinstance(sample, str):
        encoder = OneHotEncoder(max_categories=MOST_CATEGORIES, sparse_output=False)
        return encoder.fit_transform(np.array(values, str)[:, None])
    if isinstance(sample, date):
        days = np.array(values, "datetime64[s]").astype(float) / 86400
        return np.c_[days, days % 1, (days + 3) // 1 % 7]
    numbers = np.array(values, float)
    return np.c_[np.nan_to_num(numbers, nan=np.nanmedian(numbers)), np.isnan(numbers)]


def standardize(matrix):
    return StandardScaler().fit_transform(matrix[:, np.ptp(matrix, axis=0) > 0])


def encode(database, table):
    """A table's columns after `id`, as a matrix in order of `id`."""
    _, *columns = zip(*database.execute(f"SELECT * FROM {table} ORDER BY id"), strict=True)
    return standardize(np.hstack([encode_column(column) for column in columns]))
