"""Times the extension beside its peers, and prints Markdown tables of ratios beside targets.

Each file in suites/ is a suite: a docstring, which is printed as its method, and run(bench).
"""

import argparse
import functools
import importlib
import platform
import re
from importlib.metadata import version
from pathlib import Path

import peers
import verify
import workloads
from database import Database, lof_call, score_query, summed
from timing import THREADS

FIRST_SUITES = ["workloads", "shapes"]


class Bench:
    """What suites share. Each measurement is made once in a run."""

    def __init__(self, arguments):
        self.arguments = arguments
        self.database = Database()
        self.standard = workloads.chosen(workloads.standard(arguments.data), arguments.only)
        self.shapes = workloads.chosen(workloads.shapes(arguments.seed), arguments.only)
        self.seconds = functools.cache(self.database.seconds)
        self.races = {}

    def query(self, workload):
        return summed(lof_call(workload), self.database.table(workload))

    def ours(self, workload, settings=None):
        """Seconds for lof() over the workload's table."""
        query = self.query(workload)
        return self.database.seconds(query, settings) if settings else self.seconds(query)

    def headline(self, workload) -> float:
        """Seconds for lof_score() over the workload's table."""
        return self.seconds(score_query(workload, self.database.table(workload)))

    def compare(self, workload, *choices):
        """The same under each choice of settings, timed in turns."""
        return self.database.compare(self.query(workload), choices)

    def scan(self, workload):
        """Seconds for a window function that only reads the features."""
        return self.seconds(summed("max(features[1]) OVER ()", self.database.table(workload)))

    def race(self, workload):
        """Each peer's Result, by name."""
        if workload not in self.races:
            self.races[workload] = peers.race(workload, 1 + 60 * self.ours(workload))
        return self.races[workload]

    def best_peer(self, workload):
        results = self.race(workload)
        return results[peers.fastest(results)]

    def agreement(self, workload):
        """Checks our scores, and returns the share that the fastest peer agrees with."""
        scores = verify.checked_scores(self.database, workload)
        share = verify.agreement(scores, self.best_peer(workload).scores)
        if share < 0.99 and not workload.ties:
            # faiss and pynndescent pick some wrong neighbours, so an exact peer decides.
            exact = verify.agreement(scores, peers.run("scikit-learn", workload).scores)
            if exact < 0.99:
                raise verify.WrongScore(f"{workload.name}: scikit-learn agrees on {exact:.1%}")
        return share


def describe_run(bench):
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    server = bench.database.value("SELECT current_setting('server_version')").split()[0]
    names = "scikit-learn", "scikit-learn-intelex", "pykdtree", "scipy", "pynndescent"
    libraries = ", ".join(f"{name} {version(name)}" for name in names)
    print(
        f"{cpu[1] if cpu else platform.machine()}, {THREADS} threads each. PostgreSQL {server},"
        f" {libraries}, faiss {peers.faiss.__version__}.\n"
        "Times are seconds: the best of two runs, or of up to twenty that fit in a second."
    )


def main():
    found = sorted(path.stem for path in Path(__file__).with_name("suites").glob("*.py"))
    suites = FIRST_SUITES + [name for name in found if name not in FIRST_SUITES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="*", choices=suites)
    parser.add_argument("--chart", type=Path, required=True, help="where to write the SVG chart")
    workloads.add_arguments(parser)
    arguments = parser.parse_args()

    bench = Bench(arguments)
    describe_run(bench)
    for name in arguments.suites or suites:
        suite = importlib.import_module(f"suites.{name}")
        print(f"\n## {name}\n\n{suite.__doc__.strip()}", flush=True)
        suite.run(bench)


if __name__ == "__main__":
    main()
