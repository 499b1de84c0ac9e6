"""The extension's side: loads workloads into plain tables, and times and reads queries."""

import contextlib
import functools
import struct

import numpy as np
import psycopg

import calls
from timing import THREADS, best_in_turns, best_seconds, seconds

ELEMENT_TYPES = {"float64": ("float8", 701), "float32": ("real", 700), "int32": ("int", 23)}


def copy_tuples(rows, first_id):
    """Rows of (id, features) in COPY's binary format, which loads many times faster than text."""
    count, dims = rows.shape
    element = np.dtype([("length", ">i4"), ("value", rows.dtype.newbyteorder(">"))])
    tuples = np.empty(count, [("fields", ">i2"), ("head", ">i4", 8), ("items", element, dims)])
    oid = ELEMENT_TYPES[rows.dtype.name][1]
    tuples["fields"] = 2
    # The id's length and value; the array's length, dimensions, flags, type, size and lower bound.
    tuples["head"] = [4, 0, 20 + dims * element.itemsize, 1, 0, oid, dims, 1]
    tuples["head"][:, 1] = np.arange(first_id, first_id + count)
    tuples["items"]["length"] = rows.itemsize
    tuples["items"]["value"] = rows
    return tuples.tobytes()


class Database:
    """A connection to the server that the environment names."""

    def __init__(self):
        self.connection = psycopg.connect(autocommit=True, prepare_threshold=None)
        self.pid = self.connection.info.backend_pid
        self.execute = self.connection.execute
        self.execute(f"CREATE EXTENSION IF NOT EXISTS lof; SET lof.threads = {THREADS}")

    def value(self, query, *parameters):
        return self.execute(query, parameters or None, binary=True).fetchone()[0]

    def table(self, workload):
        """The quoted name of the workload's table (id, features), which is loaded on first use."""
        table = f'"{workload.name}-{workload.seed}"'
        if self.value("SELECT to_regclass(%s) IS NULL", table):
            with self.connection.transaction():
                self.load(table, workload.rows)
            self.settle(table)
        return table

    def load(self, table, rows):
        self.execute(
            f"CREATE TABLE {table} (id int, features {ELEMENT_TYPES[rows.dtype.name][0]}[])"
        )
        step = 2**20 // rows.shape[1]
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
            copy.write(b"PGCOPY\n\xff\r\n\0" + struct.pack(">ii", 0, 0))
            for start in range(0, len(rows), step):
                copy.write(copy_tuples(rows[start : start + step], start))
            copy.write(struct.pack(">h", -1))

    def use_as_points(self, workload) -> None:
        """Points the sample calls at a copy of the workload, until the settings are reset."""
        schema = table = self.table(workload)
        if self.value("SELECT to_regnamespace(%s) IS NULL", schema):
            self.execute(f"""
                CREATE SCHEMA {schema};
                SET search_path = {schema}, public;
                CREATE TABLE points AS TABLE {table};
                ALTER TABLE points ADD PRIMARY KEY (id);
                {calls.SETUP}
            """)
            self.settle("points")
        self.execute(f"SET search_path = public, {schema}")

    def settle(self, table):
        """Leaves no background work on a new table to disturb a timing."""
        self.execute(f"VACUUM ANALYZE {table}")
        self.execute("CHECKPOINT")

    @contextlib.contextmanager
    def using(self, settings):
        for name, value in settings.items():
            self.value("SELECT set_config(%s, %s, false)", name, str(value))
        try:
            yield
        finally:
            self.execute(f"RESET ALL; SET lof.threads = {THREADS}")

    def seconds(self, query, settings=None):
        with self.using(settings or {}):
            return best_seconds(lambda: self.execute(query))

    def in_turns(self, queries):
        """Seconds for each query."""
        runs = (functools.partial(self.execute, query) for query in queries)
        return best_in_turns([functools.partial(seconds, run) for run in runs])

    def compare(self, query, choices):
        """Seconds under each choice of settings, in turns; None if it ran out of time or memory."""

        def trial(settings):
            stops = psycopg.errors.QueryCanceled, psycopg.errors.ConfigurationLimitExceeded
            with self.using(settings), contextlib.suppress(*stops):
                return seconds(lambda: self.execute(query))
            return None

        return best_in_turns([functools.partial(trial, settings) for settings in choices])

    def columns(self, call, table, fields=("r",)):
        """Arrays in row order, one for each expression over r, the result of a window call."""
        packed = " || ".join(f"float8send(coalesce({f}, 'NaN'::float8))" for f in ("id", *fields))
        data = self.value(
            f"SELECT string_agg({packed}, '') FROM (SELECT id, {call} r FROM {table}) s"
        )
        values = np.frombuffer(data, ">f8").reshape(-1, len(fields) + 1).astype(np.float64)
        return values[np.argsort(values[:, 0]), 1:].T


def summed(call, table):
    """A query that consumes a window call's results in the server."""
    return f"SELECT sum(r) FROM (SELECT {call} r FROM {table}) s"


def score_query(workload, table: str) -> str:
    """The same for the aggregate."""
    options = "" if workload.metric == "euclidean" else f""", '{{"metric": "{workload.metric}"}}'"""
    return f"SELECT cardinality(lof_score(features, {workload.k}{options})) FROM {table}"


def lof_call(workload):
    return f"lof({workload.arguments}) OVER ()"
