"""
The rise in a new process's peak resident memory, in MB. Ours includes our copy of the rows and the
shared buffers that the scan touches; scikit-learn's leaves out its input array.
"""

import peers
import tables
from database import Database, lof_call, summed
from timing import peak_growth
from workloads import MILLION


def run(bench):
    query = summed(lof_call(MILLION), bench.database.table(MILLION))
    fresh = Database()
    with fresh.connection:
        ours = peak_growth(fresh.pid, lambda: fresh.execute(query))
    theirs = peers.peak_memory("scikit-learn", MILLION)
    tables.header("Workload", "lof", "scikit-learn", "Ratio", "Target")
    tables.row(MILLION.name, ours >> 20, theirs >> 20, *tables.at_most(ours / theirs, 0.5))
