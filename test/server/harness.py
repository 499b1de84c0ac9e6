"""Throwaway servers, and a TestCase that gives each test a fresh database on one."""

import atexit
import functools
import itertools
import os
import re
import subprocess
import time
import unittest
from pathlib import Path

import psycopg

ROOT = Path(__file__).resolve().parents[2]
CLUSTER = ROOT / "test/tools/cluster"
CRASH = "was terminated by signal|PANIC|TRAP:"

# Whatever the caller's environment says about other servers does not apply to these.
for variable in [name for name in os.environ if re.fullmatch("PG[A-Z]+", name)]:
    del os.environ[variable]


@functools.cache
def pg_config(option):
    program = os.environ.get("PG_CONFIG", "pg_config")
    return Path(subprocess.check_output([program, option], text=True).strip())


def has_extension(name):
    return (pg_config("--sharedir") / "extension" / f"{name}.control").exists()


def slow(test):
    """Marks a test method that `make slow-test` runs and `make test` leaves out."""
    test.slow = True
    return test


def wait_until(condition, seconds=60):
    """Polls until the condition holds, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"the condition did not hold within {seconds} s")
        time.sleep(0.005)
    return result


class Cluster:
    """A server with the extension available. `host` is its socket's folder."""

    def __init__(self, settings=None, standby_of=None, installation=None):
        options = [f"-c{name}={value}" for name, value in (settings or {}).items()]
        options += ["-s", standby_of.host] if standby_of else []
        environment = os.environ | ({"LOF_DESTDIR": str(installation)} if installation else {})
        self.host = subprocess.check_output(
            [CLUSTER, "start", *options], text=True, env=environment
        ).strip()
        atexit.register(self.stop)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def restage(self):
        """New connections load this checkout's build."""
        subprocess.run([CLUSTER, "restage", self.host], check=True)

    def stop(self):
        atexit.unregister(self.stop)
        subprocess.run([CLUSTER, "stop", self.host], check=True)

    def connect(self, dbname="postgres", user="postgres", **options):
        """A psycopg connection in autocommit mode."""
        return psycopg.connect(host=self.host, dbname=dbname, user=user, autocommit=True, **options)

    def run(self, program, *arguments, dbname="postgres", check=True, **options):
        """Runs psql, pg_dump, pgbench or the like. The result's stdout includes its stderr."""
        server = {"PGHOST": self.host, "PGUSER": "postgres", "PGDATABASE": dbname}
        result = subprocess.run(
            [pg_config("--bindir") / program, *arguments],
            env=os.environ | server | {"PGCLIENTENCODING": "UTF8", "LC_ALL": "C.UTF-8"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **options,
        )
        if check and result.returncode:
            raise AssertionError(f"{program} failed:\n{result.stdout}")
        return result

    def log(self):
        return Path(self.host, "log").read_text(errors="replace")


@functools.cache
def shared_cluster(settings):
    return Cluster(dict(settings))


class ServerTest(unittest.TestCase):
    """Gives each test `self.db`: a connection to a fresh database that has the extension.

    Classes with equal `settings` share `self.cluster`. A test fails if a backend crashes.
    """

    settings = {}
    database_numbers = itertools.count()

    def setUp(self):
        self.cluster = shared_cluster(tuple(self.settings.items()))
        self.addCleanup(self.check_log, len(self.cluster.log()))
        self.dbname = self.create_database()
        self.db = self.connect()
        self.db.execute("CREATE EXTENSION lof")

    def check_log(self, start):
        self.assertNotRegex(self.cluster.log()[start:], CRASH)

    def create_database(self):
        """The name of an empty database, which is dropped after the test."""
        name = f"test_{next(self.database_numbers)}"
        self.administer(f"CREATE DATABASE {name}")
        self.addCleanup(self.administer, f"DROP DATABASE {name} WITH (FORCE)")
        return name

    def administer(self, command):
        with self.cluster.connect() as connection:
            connection.execute(command)

    def connect(self, **options):
        """Another connection, to the test's database by default. It is closed after the test."""
        connection = self.cluster.connect(**{"dbname": self.dbname} | options)
        self.addCleanup(connection.close)
        return connection

    def rows(self, query, *parameters):
        return self.db.execute(query, parameters or None).fetchall()

    def value(self, query, *parameters):
        ((value,),) = self.rows(query, *parameters)
        return value
