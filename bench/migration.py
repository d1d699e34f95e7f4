"""objectid-migrate against a dump and a COPY of the same rows, and against itself at ten times the
size. Times are by the clock, since several processes share the work."""

import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from bson import Decimal128, ObjectId
from pymongo import MongoClient
from pymongo.database import Database

from bench import report
from bench.measure import Result, connect, interleave, require_equal
from tools.installation import PROJECT, Installation, fetch, scratch_directory
from tools.memory import process_memory
from tools.mongodb import running_mongodb
from tools.server import Server, running_server

Document = dict[str, Any]

CONTENDERS = ["objectid", "baseline"]
PROGRAM = PROJECT / "build/objectid-migrate"
SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "16GB", "autovacuum": "off"}
TABLES = ["orders", "orders__lines"]
SIZES = ["at this size", "at ten times"]
LAST_WRITES = 100
# The most that a machine gets by default, since memory grows with them.
MOST_JOBS = "--jobs=8"
START = 1_735_689_600
WORDS = ["brass", "lamp", "kettle", "notebook", "monitor", "press", "umbrella", "walnut", "linen"]
WORDS += ["copper", "glass", "travel"]


def order(rng: random.Random, number: int) -> Document:
    """About 1 KB, with three or four lines."""

    def id() -> ObjectId:
        return ObjectId(START.to_bytes(4) + rng.randbytes(8))

    def words(count: int) -> str:
        return " ".join(rng.choices(WORDS, k=count))

    def line() -> Document:
        fields = {"product": id(), "name": words(4), "qty": rng.randrange(9)}
        return fields | {"price": rng.randrange(10_000) / 100, "gift": rng.random() < 0.1}

    return {
        "_id": ObjectId((START + number).to_bytes(4) + rng.randbytes(8)),
        "customer": id(),
        "number": number,
        "status": rng.choice(WORDS),
        "placedAt": datetime.fromtimestamp(START + number, UTC),
        "total": Decimal128(f"{rng.randrange(10**6)}E-2"),
        "shipping": {"name": words(2), "street": words(4), "city": words(1), "zip": str(number)},
        "tags": rng.sample(WORDS, 3),
        "note": words(42),
        "lines": [line() for _ in range(3 + number % 2)],
    }


# Each makes a collection of the given size, in its own measure.
SHAPES: dict[str, Callable[[random.Random, int], Iterator[Document]]] = {
    "orders": lambda rng, size: (order(rng, number) for number in range(size)),
    "long arrays": lambda _, size: ({"all": list(range(size // 2))} for _ in range(10)),
    "keys that are data": lambda rng, size: (
        {"by": {rng.randbytes(12).hex(): 1, f"word{rng.random()}": 2}} for _ in range(size // 2)
    ),
}


@dataclass
class Bench:
    server: Server
    client: MongoClient[Document]
    uri: str
    folder: Path
    peak: int = 0
    """The most memory that the last command held, if it was watched."""

    def fill(self, name: str, shape: str, size: int) -> Database[Document]:
        documents = SHAPES[shape](random.Random(0), size)
        while batch := list(islice(documents, 10_000)):
            self.client[name].orders.insert_many(batch)
        self.client.admin.command("fsync")
        return self.client[name]

    def empty_target(self) -> None:
        self.server.psql("DROP DATABASE IF EXISTS target (FORCE); CREATE DATABASE target")
        self.server.psql("CREATE EXTENSION objectid; CHECKPOINT", "target")

    @contextmanager
    def running(self, command: str, source: str, *options: str) -> Iterator[subprocess.Popen[str]]:
        arguments = [str(PROGRAM), command, f"{self.uri}/{source}", *options]
        environment, output = self.server.environment("target"), subprocess.PIPE
        with subprocess.Popen(
            arguments, env=environment, stdout=output, stderr=output, text=True
        ) as process:
            yield process
            if process.wait():
                raise RuntimeError(process.communicate())

    def watch(self, process: subprocess.Popen[str], is_done: Callable[[], object]) -> None:
        while process.poll() is None and not is_done():
            with suppress(KeyError, OSError):
                self.peak = process_memory(process.pid, "VmHWM")
            time.sleep(0.01)

    def timed(self, command: str, source: str, *options: str, is_watched: bool = False) -> float:
        if command in {"copy", "run"}:
            self.empty_target()
        start = time.monotonic()
        with self.running(command, source, *options) as process:
            self.watch(process, lambda: not is_watched)
        return time.monotonic() - start

    def checksum(self) -> str:
        sums = (f"(SELECT sum(hashtext({table}::text)) FROM {table})" for table in TABLES)
        return self.server.psql(f"SELECT {', '.join(sums)}", "target")

    def dump_and_copy(self, source: str, tables: str) -> float:
        """The rows are in their files already, so this leaves out all conversion."""
        self.empty_target()
        self.server.psql(tables, "target")
        start = time.monotonic()
        options = ["--quiet", f"--uri={self.uri}/{source}", f"--out={self.folder}"]
        subprocess.run([fetch("mongodb") / "mongodump", *options], check=True)
        self.server.psql(self.copy_files("FROM"), "target")
        return time.monotonic() - start

    def copy_files(self, direction: str) -> str:
        return "".join(
            f"\\copy {t} {direction} '{self.folder}/{t}' (FORMAT binary)\n" for t in TABLES
        )

    def with_dlt(self, python: str, source: str) -> float:
        self.empty_target()
        script = [python, str(PROJECT / "bench/with_dlt.py"), f"{self.uri}/{source}"]
        start = time.monotonic()
        subprocess.run(script, env=self.server.environment("target"), check=True)
        return time.monotonic() - start

    def follow(self, source: Database[Document], count: int) -> tuple[float, float]:
        """The seconds that follow takes to apply changes, and that one client took to make them."""
        rng = random.Random(count)
        ids = [
            found["_id"]
            for found in source.orders.aggregate(
                [{"$sample": {"size": count // 2}}, {"$project": {"_id": 1}}]
            )
        ]
        new = [order(rng, -number) for number in range(1, len(ids) + 1)]
        start = time.monotonic()
        for id, document in zip(ids, new, strict=True):
            source.orders.update_one({"_id": id}, {"$inc": {"lines.0.qty": 1}})
            source.orders.insert_one(document)
        making, start = time.monotonic() - start, time.monotonic()
        last = "SELECT FROM orders WHERE _id = %s"
        with (
            connect(self.server.dsn("target")) as db,
            self.running("follow", source.name) as process,
        ):
            self.watch(process, lambda: db.execute(last, [str(new[-1]["_id"])]).fetchall())
            applying = time.monotonic() - start
            process.terminate()
        return applying, making

    def stop(self, source: Database[Document]) -> float:
        """From the start of finish until it says that the application may start."""
        for found in source.orders.find().limit(LAST_WRITES):
            source.orders.update_one({"_id": found["_id"]}, {"$set": {"status": "last"}})
        start = time.monotonic()
        with self.running("finish", source.name) as process:
            assert process.stderr
            next(line for line in process.stderr if "may start" in line)
            seconds = time.monotonic() - start
        last = self.server.psql("SELECT count(*) FROM orders WHERE status = 'last'", "target")
        require_equal("finish", {"written": LAST_WRITES, "arrived": int(last)})
        return seconds


def pair(job: str, own: list[float], baseline: list[float]) -> Result:
    return Result(job, {"objectid": own, "baseline": baseline}, "baseline")


def against_others(bench: Bench, rounds: int, dlt_python: str | None) -> Iterator[Result]:
    bench.timed("copy", "small")
    tables = bench.server.run("pg_dump", "--schema-only", "--table=orders*", database="target")
    bench.server.psql(bench.copy_files("TO"), "target")
    copied = bench.checksum()
    bench.dump_and_copy("small", tables)
    require_equal("copy", {"objectid": copied, "baseline": bench.checksum()})

    def verify() -> float:
        bench.timed("copy", "small")
        return bench.timed("verify", "small")

    runs = {command: partial(bench.timed, command, "small") for command in ["copy", "run"]}
    if dlt_python:
        runs["dlt"] = partial(bench.with_dlt, dlt_python, "small")
    seconds = interleave(
        {
            **runs,
            "baseline": partial(bench.dump_and_copy, "small", tables),
            "one job": partial(bench.timed, "copy", "small", "--jobs=1"),
            "verify": verify,
        },
        rounds,
    )
    yield pair(
        "copy, against mongodump and psql's binary COPY", seconds["copy"], seconds["baseline"]
    )
    yield pair("copy, against copy with one job", seconds["copy"], seconds["one job"])
    yield pair("verify, against copy", seconds["verify"], seconds["copy"])
    if dlt_python:
        yield pair("run, against dlt", seconds["run"], seconds["dlt"])


def at_ten_times(bench: Bench, size: int, peaks: dict[str, dict[str, int]]) -> Iterator[Result]:
    """Once each. The orders stay in the databases `small` and `large`."""
    for place, shape in enumerate(SHAPES):
        seconds: dict[str, dict[str, float]] = {}
        for name, times in [("small", 1), ("large", 10)]:
            name += "" if shape == "orders" else str(place)
            source = (
                bench.client[name] if name == "small" else bench.fill(name, shape, times * size)
            )
            measured = {}
            for command in ["copy", "verify"] if shape == "orders" else ["run"]:
                measured[f"{command} of {shape}"] = (
                    bench.timed(command, name, MOST_JOBS, is_watched=True) / times,
                    bench.peak,
                )
            if shape == "orders":
                applying, making = bench.follow(source, times * size // 20)
                measured["follow"] = applying / times, bench.peak
                yield pair(
                    f"follow {times * size // 20:,} changes, against one client that makes them",
                    [applying],
                    [making],
                )
                measured["the stop"] = bench.stop(source), 0
            for job, (taken, peak) in measured.items():
                seconds.setdefault(job, {})[SIZES[times > 1]] = taken
                if peak:
                    peaks.setdefault(job, {})[SIZES[times > 1]] = peak
        for job, taken_at in seconds.items():
            each = "" if job == "the stop" else "a tenth of "
            yield pair(
                f"{each}{job} at ten times the size, against {job}",
                [taken_at[SIZES[1]]],
                [taken_at[SIZES[0]]],
            )


def compare(installation: Installation, size: int, rounds: int, dlt_python: str | None) -> None:
    with (
        running_server(installation, SETTINGS) as server,
        running_mongodb(replica_set=True) as uri,
        MongoClient[Document](uri, w=1) as client,
        scratch_directory() as folder,
    ):
        bench = Bench(server, client, uri, folder)
        bench.fill("small", "orders", size)
        average = client.small.command("dbStats")["avgObjSize"]
        print(f"\n### Moving {size:,} documents of {average:,.0f} bytes, by the clock\n")
        print(report.times_heading(CONTENDERS))
        peaks: dict[str, dict[str, int]] = {}
        for result in chain(
            against_others(bench, rounds, dlt_python), at_ten_times(bench, size, peaks)
        ):
            print(report.times_row(result, CONTENDERS), flush=True)
        print("", *report.sizes(peaks, SIZES), sep="\n")
