"""How well method auto finds wrong rows under its defaults, beside four rivals.

The first table gives average precision on three generated tables of 10,000 rows, in each of which
every kind of mistake befalls 20 rows. A kind is ranked against the sound rows alone. The rivals get
standardized numbers, one-hot categories, hours, weekdays and marks for NULLs. The second table
gives ROC AUC / average precision on each labelled set in `DATA`, cut to 10,000 rows.
"""

from collections import defaultdict

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

import records
import rivals
import tables
import workloads

ROWS = 10_000
ROWS_PER_MISTAKE = 20


def all_scores(database, table, matrix):
    query = f"SELECT score FROM lof_table('{table}', method => 'auto') ORDER BY key::int"
    ours = np.array([score for (score,) in database.execute(query)])
    return [ours, *(rival(matrix) for rival in rivals.RIVALS.values())]


def plant(database, source):
    """The rows, counted from 0, that each mistake befell."""
    taken, planted = [0], {}
    for mistake in source.mistakes:
        rows = database.execute(f"""
            UPDATE {source.name} SET {mistake.change}
            WHERE id IN (SELECT id FROM {source.name}
                         WHERE {mistake.condition} AND id <> ALL (ARRAY{taken})
                         ORDER BY random() LIMIT {ROWS_PER_MISTAKE})
            RETURNING id""")
        keys = [key for (key,) in rows]
        taken += keys
        planted[mistake] = np.array(keys) - 1
    return planted


def blamed_columns(database, table):
    flagged = database.execute(f"SELECT key, influence FROM lof_outliers('{table}', top => NULL)")
    return {int(key) - 1: max(shares, key=shares.get) for key, shares in flagged}


def show_planted(database, seed):
    by_kind, false_alarms = defaultdict(list), []
    for source in records.ALL:
        table = source.create(database, ROWS, seed)
        planted = plant(database, source)
        scores = all_scores(database, table, rivals.encode(database, table))
        blamed = blamed_columns(database, table)
        sound = np.setdiff1d(np.arange(ROWS), np.concatenate(list(planted.values())))
        false_alarms.append(np.isin(sound, list(blamed)).mean())
        for mistake, rows in planted.items():
            ranked = np.r_[rows, sound]
            is_wrong = np.arange(len(ranked)) < len(rows)
            by_kind[mistake.kind].append(
                [
                    *(average_precision_score(is_wrong, own[ranked]) for own in scores),
                    np.mean([row in blamed for row in rows]),
                    np.mean([blamed.get(row) in mistake.blamed.split() for row in rows]),
                ]
            )

    tables.header("Mistake", "`auto`", *rivals.RIVALS, "Flagged", "Flagged for the right column")
    means = {kind: np.mean(results, axis=0) for kind, results in by_kind.items()}
    means["Mean"] = np.mean(list(means.values()), axis=0)
    for kind, (*precisions, flagged, right) in means.items():
        tables.row(
            kind, *(f"{value:.2f}" for value in precisions), f"{flagged:.0%}", f"{right:.0%}"
        )
    print(f"\nOf the sound rows, {np.mean(false_alarms):.2%} are flagged.")


def measure_labelled(database, path, seed):
    data = np.load(path)
    labels = data["y"].ravel()
    chosen = np.random.default_rng(seed).permutation(len(labels))[:ROWS]
    matrix, labels = data["X"][chosen].astype(float), labels[chosen]
    database.execute("DROP TABLE IF EXISTS labelled")
    database.load("labelled", matrix)
    database.execute("ALTER TABLE labelled ADD PRIMARY KEY (id)")
    return [
        (roc_auc_score(labels, scores), average_precision_score(labels, scores))
        for scores in all_scores(database, "labelled", rivals.standardize(matrix))
    ]


def show_labelled(database, paths, seed):
    def show(name, pairs):
        tables.row(name, *(f"{area:.2f} / {precision:.2f}" for area, precision in pairs))

    tables.header("Set", "`auto`", *rivals.RIVALS)
    results = []
    for path in paths:
        results.append(measure_labelled(database, path, seed))
        show(path.stem, results[-1])
    show("Mean", np.mean(results, axis=0))


def run(bench):
    show_planted(bench.database, bench.arguments.seed)
    if paths := workloads.labelled_paths(bench.arguments):
        show_labelled(bench.database, paths, bench.arguments.seed)
