"""Looks at a backend from outside: its memory, its threads, and how soon it heeds an interrupt."""

import time
from pathlib import Path


def status(pid, field):
    """A number from the process's status in /proc. Sizes are in kB."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"\n{field}:")[1].split()[0])


def nudge(monitor, pid, log):
    """Sends an interrupt that cancels nothing, and returns once the backend has served it.

    `monitor` is another connection, and `log` is the server's log, open as bytes.
    """
    log.seek(0, 2)
    written = b""
    while b"Grand total" not in written:
        # Repeated, since a backend drops a request that comes as it finishes the one before.
        if not monitor.execute("SELECT pg_log_backend_memory_contexts(%s)", [pid]).fetchone()[0]:
            raise ProcessLookupError(f"backend {pid} has ended")
        time.sleep(0.002)
        written += log.read()
