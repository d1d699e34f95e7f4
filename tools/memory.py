"""How much memory a backend takes, as Linux counts it."""

from pathlib import Path


def process_memory(pid: int, field: str) -> int:
    """A field of /proc/PID/status, such as VmPeak, in bytes."""
    fields = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(fields[field].split()[0]) * 1024
