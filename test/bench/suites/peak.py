"""
The dense search's rate, in G multiply-adds a second, counting each pair of rows once, beside the
peak of two cores on the same integer width, which `test/bench/peak.c` measures. The time is the
whole query's, less that of reading the features.
"""

import subprocess
import tempfile
from pathlib import Path

import tables
from timing import THREADS
from workloads import EMBEDDINGS


def core_peaks():
    """G multiply-adds a second on one core, by bits; empty on a CPU that peak.c does not know."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).parents[1] / "peak.c", Path(folder, "peak")
        subprocess.run(["cc", "-O2", "-o", program, source], check=True)
        lines = subprocess.check_output([program], text=True).splitlines()
    return {int(bits): float(rate) for bits, rate in map(str.split, lines)}


def run(bench):
    peaks = core_peaks()
    if not peaks:
        print("\nNot measured: this CPU has no AVX-512 VNNI.")
        return
    tables.header("Workload", "`lof.search`", "Time", "Rate", "Peak", "Share")
    for workload in EMBEDDINGS:
        count, dims = workload.rows.shape
        for bits, core_peak in peaks.items():
            time = bench.ours(workload, {"lof.search": f"dense{bits}"}) - bench.scan(workload)
            rate, peak = count * (count - 1) / 2 * dims / time / 1e9, THREADS * core_peak
            tables.row(workload.name, f"dense{bits}", time, rate, peak, f"{rate / peak:.0%}")
