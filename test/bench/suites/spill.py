"""
`lof_table` on 20,000,000 × 3, once in memory and once under a `lof.max_memory` of 256 MB. The
results must be the same. Private and mapped memory are the peaks of RssAnon and RssFile, in MB.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

import backend
import tables
import verify
from database import Database
from timing import seconds

TABLE = """
    CREATE UNLOGGED TABLE spill AS
    SELECT id, random() AS x, random() AS y, random() AS z FROM generate_series(1, 20000000) id"""
DIGEST = """
    SELECT bit_xor(hashtextextended(key, hashfloat8extended(score, rank)))
    FROM lof_table('spill', 'x, y, z', 20, 'id')"""


class Run(NamedTuple):
    seconds: float
    private: int
    mapped: int
    digest: int


def measure(limit: str) -> Run:
    database, digests = Database(), []
    private = mapped = 0
    with database.connection, ThreadPoolExecutor() as pool:
        database.execute(f"SET lof.max_memory = '{limit}'")
        call = pool.submit(seconds, lambda: digests.append(database.value(DIGEST)))
        while not wait([call], 0.02).done:
            private = max(private, backend.status(database.pid, "RssAnon") >> 10)
            mapped = max(mapped, backend.status(database.pid, "RssFile") >> 10)
    return Run(call.result(), private, mapped, digests[0])


def run(bench) -> None:
    bench.database.execute(TABLE)
    bench.database.settle("spill")
    whole, spilled = measure("32GB"), measure("256MB")
    bench.database.execute("DROP TABLE spill")
    if spilled.digest != whole.digest:
        raise verify.WrongScore("spilling changed the scores")
    tables.header("Limit", "Seconds", "Private", "Mapped", "Ratio", "Target")
    tables.row("32 GB", *whole[:3], "", "")
    tables.row("256 MB", *spilled[:3], *tables.at_most(spilled.seconds / whole.seconds, 3))
