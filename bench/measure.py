"""Timing contenders against each other on a noisy machine."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

from tools.memory import process_memory

Connection = psycopg.Connection[tuple[Any, ...]]


@dataclass(frozen=True)
class Result:
    """One job's seconds in each round, by contender."""

    job: str
    seconds: dict[str, list[float]]
    baseline: str

    def typical(self, contender: str) -> float:
        """The lower quartile. A busy host slows many rounds, and miscounts only a rare one."""
        rounds = sorted(self.seconds[contender])
        return rounds[len(rounds) // 4]

    def ratio(self, contender: str) -> float:
        return self.typical(contender) / self.typical(self.baseline)


def connect(dsn: str) -> Connection:
    return psycopg.connect(dsn, autocommit=True, prepare_threshold=None)


def value(db: Connection, query: str) -> Any:
    [(found,)] = db.execute(query).fetchall()
    return found


def cpu_seconds(db: Connection, *statements: str) -> float:
    """The backend's own processor time, which leaves out the client and waiting for a core."""
    start = processor_time(db.info.backend_pid)
    for statement in statements:
        db.execute(statement)
    return processor_time(db.info.backend_pid) - start


def processor_time(pid: int) -> float:
    """Waits until the process sleeps. Before that, Linux may not have counted its latest work."""
    while "State:\tR" in Path(f"/proc/{pid}/status").read_text():
        os.sched_yield()
    # Linux's clock id for another process's processor time: see clock_getcpuclockid(3).
    return time.clock_gettime(~pid << 3 | 2)


def peak_memory(dsn: str, statement: str) -> int:
    """How many bytes the statement adds to a new backend's address space, at most."""
    with connect(dsn) as db:
        db.execute("LOAD 'objectid'")
        before = process_memory(db.info.backend_pid, "VmSize")
        db.execute(statement)
        return process_memory(db.info.backend_pid, "VmPeak") - before


def counted(run: Callable[[], float]) -> float:
    """Runs again if the time was lost: a virtual machine can count a short run as nothing."""
    while (seconds := run()) == 0:
        pass
    return seconds


def interleave(runs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each round runs every contender once, and a different one goes first."""
    names = list(runs)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds * len(names)):
        name = names[(turn + turn // len(names)) % len(names)]
        seconds[name].append(counted(runs[name]))
    return seconds


def require_equal(job: str, answers: Mapping[str, object]) -> None:
    if len(set(answers.values())) != 1 or not all(answers.values()):
        raise AssertionError(f"{job}: the contenders disagree or found nothing: {answers}")


def processor_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), "unknown")
