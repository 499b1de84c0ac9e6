"""Influence against its definition, and on data with planted outliers."""

import math
import random
import statistics

from harness import ServerTest

SPREADS = {
    "none": lambda values: 1,
    "standard": statistics.pstdev,
    "minmax": lambda values: max(values) - min(values),
    "robust": lambda values: (
        (quartiles := statistics.quantiles(values, method="inclusive"))[2] - quartiles[0]
    ),
}


def differences(a, b):
    return [abs(x - y) for x, y in zip(a, b, strict=True)]


def unit(row):
    return [x / math.hypot(*row) for x in row]


def haversine_terms(a, b):
    north, east = (math.sin(math.radians(gap) / 2) ** 2 for gap in differences(a, b))
    return [north, east * math.cos(math.radians(a[0])) * math.cos(math.radians(b[0]))]


TERMS = {
    "'euclidean'": lambda a, b: [gap**2 for gap in differences(a, b)],
    "'manhattan'": differences,
    "'chebyshev'": lambda a, b: [gap == max(differences(a, b)) for gap in differences(a, b)],
    "'minkowski', p => 3": lambda a, b: [gap**3 for gap in differences(a, b)],
}


class Influence(ServerTest):
    def load(self, table, rows):
        columns = ", ".join(f"c{j} float8" for j in range(len(rows[0])))
        self.db.execute(f"DROP TABLE IF EXISTS {table}")
        self.db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {columns})")
        with self.db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for i, row in enumerate(rows):
                copy.write_row([i, *row])

    def check_shares(self, options, terms, rows, compared):
        """Each distance is split in proportion to its terms, and the parts are summed."""
        sums = [[0] * len(rows[0]) for _ in rows]
        for key, neighbor, distance, _ in self.rows(f"SELECT * FROM lof_neighbors('t', {options})"):
            parts = terms(rows[int(key)], compared[int(neighbor)])
            for j, part in enumerate(parts):
                sums[int(key)][j] += distance and distance * part / sum(parts)
        found = self.rows(
            f"SELECT key::int, influence FROM lof_outliers('t', {options}, top => 999)"
        )
        self.assertEqual(len(found), len(rows))
        for key, influence in found:
            for j, part in enumerate(sums[key]):
                self.assertAlmostEqual(influence[f"c{j}"], part / sum(sums[key]), delta=1.01e-4)

    def test_norms(self):
        draw = random.Random(1).gauss
        new, old = ([[draw(0, 1), draw(5, 3), draw(0, 0.5)] for _ in range(n)] for n in (20, 50))
        old += old[:10] * 2
        self.load("old", old)
        for rows, reference in ((old, "NULL"), (new, "'old'")):
            self.load("t", rows)
            for scale, spread in SPREADS.items():
                spreads = [spread(column) for column in zip(*old, strict=True)]
                scaled = [
                    [[x / s for x, s in zip(row, spreads, strict=True)] for row in side]
                    for side in (rows, old)
                ]
                for metric, terms in TERMS.items():
                    options = f"k => 5, k_max => 8, reference => {reference}, scale => '{scale}'"
                    with self.subTest(options=options, metric=metric):
                        self.check_shares(f"{options}, metric => {metric}", terms, *scaled)

    def test_cosine_and_haversine(self):
        draw = random.Random(2).uniform
        rows = [[draw(-85, 85), draw(-400, 400)] for _ in range(60)]
        self.load("t", rows)
        self.check_shares("k => 5, metric => 'haversine'", haversine_terms, rows, rows)
        units = [unit(row) for row in rows]
        self.check_shares("k => 5, metric => 'cosine'", TERMS["'euclidean'"], units, units)

    def test_units_do_not_matter(self):
        draw = random.Random(3).gauss
        rows = [[draw(0, 1) for _ in range(3)] for _ in range(50)]
        for metric in ("euclidean", "cosine", "mahalanobis"):
            results = []
            for factor in (1, 2.0**-900, 2.0**900):
                self.load("t", [[x * factor for x in row] for row in rows])
                call = f"lof_outliers('t', metric => '{metric}', scale => 'none')"
                results.append(self.rows(f"SELECT key, influence FROM {call}"))
            self.assertEqual(results[1:], results[:1] * 2)

    def test_planted_column_leads(self):
        """Three clusters in mixed units. 100 rows are each 8 deviations out in one column."""
        chance = random.Random(4)
        for dims in (10, 20, 30):
            units = [10 ** chance.uniform(-3, 3) for _ in range(dims)]
            centres = [[chance.uniform(-2, 2) for _ in units] for _ in range(3)]
            rows = [[chance.gauss(c, 1) for c in chance.choice(centres)] for _ in range(5000)]
            planted = {i: chance.randrange(dims) for i in range(100)}
            for i, j in planted.items():
                rows[i][j] += chance.choice((-8, 8))
            self.load("t", [[x * u for x, u in zip(row, units, strict=True)] for row in rows])
            for metric in ("euclidean", "manhattan", "mahalanobis"):
                found = self.rows(
                    f"SELECT key::int, influence FROM lof_outliers('t', metric => '{metric}',"
                    " top => 5000) WHERE key::int < 100"
                )
                right = sum(max(shares, key=shares.get) == f"c{planted[i]}" for i, shares in found)
                with self.subTest(dims=dims, metric=metric):
                    self.assertGreaterEqual(right, 95)

    def test_odd_pair_is_named_in_full(self):
        """c1 follows c0, gently, so the nearest rows differ from an odd one in c1 alone."""
        chance = random.Random(5)
        rows = [
            [x := chance.uniform(0, 100), x / 5 + chance.gauss(0, 0.1), chance.gauss(0, 0.1)]
            for _ in range(3000)
        ]
        self.load("t", [[20, 16, 0], [50, 90, 0], *rows])
        call = "lof_outliers('t', scale => 'none', top => 2)"
        (pair, shares), (alone, _) = self.rows(f"SELECT reason, influence FROM {call} ORDER BY key")
        self.assertRegex(alone, r"^c1 is 90; its neighbours have")
        self.assertGreater(shares["c1"], 0.9)
        self.assertRegex(pair, r"^unusual combination: c1 is 16 .* c0 is 20 \(rows of similar c1")
        self.assertNotIn("c2", pair)
