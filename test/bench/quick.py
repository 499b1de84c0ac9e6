"""Times lof_score() alone, for tuning, on a server that stays up with its tables loaded."""

import argparse
import contextlib
import os
import signal
import subprocess
from pathlib import Path

import verify
import workloads
from database import Database, score_query, summed

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = ROOT / "test/tools/cluster"
SERVER = ROOT / ".bench-server"  # a link to the server's folder


def attach():
    """Starts the server, or gives the running one the current build."""
    if (SERVER / ".s.PGSQL.5432").exists():
        subprocess.run([CLUSTER, "restage", SERVER.resolve()], check=True)
    else:
        SERVER.unlink(missing_ok=True)
        SERVER.symlink_to(subprocess.check_output([CLUSTER, "start"], text=True).strip())
    os.environ.update(PGHOST=str(SERVER.resolve()), PGPORT="5432")
    os.environ.update(PGUSER="postgres", PGDATABASE="postgres")
    for name in "PGHOSTADDR", "PGSERVICE":
        os.environ.pop(name, None)
    database = Database()
    database.execute("DROP EXTENSION lof CASCADE; CREATE EXTENSION lof")
    return database


@contextlib.contextmanager
def profiling(pid):
    with subprocess.Popen(["perf", "record", "-q", "-o", "perf.data", "-p", str(pid)]) as perf:
        try:
            yield
        finally:
            perf.send_signal(signal.SIGINT)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_arguments(parser)
    parser.add_argument("--set", nargs="*", default=[], metavar="NAME=VALUE")
    parser.add_argument("--call", help="a window call to time in place of lof_score()")
    parser.add_argument("--check", action="store_true", help="hold scores to a brute force")
    parser.add_argument("--perf", action="store_true", help="record a profile in perf.data")
    arguments = parser.parse_args()
    settings = dict(setting.split("=", 1) for setting in arguments.set)
    candidates = workloads.standard(arguments.data)
    if arguments.only:
        candidates += workloads.shapes(arguments.seed) + workloads.corners(arguments.data)

    database = attach()
    for workload in workloads.chosen(candidates, arguments.only):
        table = database.table(workload)
        query = summed(arguments.call, table) if arguments.call else score_query(workload, table)
        with profiling(database.pid) if arguments.perf else contextlib.nullcontext():
            print(f"{workload.name:24} {database.seconds(query, settings):9.4f} s", flush=True)
        if arguments.check:
            with database.using(settings):
                verify.checked_scores(database, workload)


if __name__ == "__main__":
    main()
