"""Prints Markdown tables, and draws a chart into build/."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from itertools import chain

from bench import (
    chart,
    documents,
    generated,
    migration,
    overhead,
    planning,
    portable,
    queries,
    report,
)
from bench.data import KEYS
from bench.measure import Result, connect, processor_name
from bench.stored import StoredJobs
from bench.times import TimeJobs
from tools.installation import PROJECT, private_installation
from tools.server import Server, running_server

# Everything stays in memory and in one process, so that the type is what is measured.
SETTINGS = {
    "shared_buffers": "4GB",
    "work_mem": "2000MB",
    "maintenance_work_mem": "2000MB",
    "max_wal_size": "16GB",
    "max_parallel_workers_per_gather": "0",
    "max_parallel_maintenance_workers": "0",
    "synchronize_seqscans": "off",
    "autovacuum": "off",
    "jit": "off",
}


def show(title: str, results: Iterable[Result], contenders: Sequence[str]) -> list[Result]:
    print(f"\n### {title}\n\n{report.times_heading(contenders)}")
    shown = []
    for result in results:
        print(report.times_row(result, contenders), flush=True)
        shown.append(result)
    return shown


def compare_types(server: Server, options: argparse.Namespace) -> None:
    rows, rounds = options.rows, options.rounds
    contenders = [name for name in KEYS if name not in options.without]
    major = server.installation.major
    title = f"PostgreSQL {major}, {rows:,} rows"
    with connect(server.dsn()) as db:
        stored = StoredJobs(db, server.directory, rows, rounds, contenders, {})
        jobs = chain(generated.results(server.dsn(), rows, rounds, contenders), stored.results())
        results = show(title, jobs, contenders)
    print("", *report.sizes(stored.footprints, contenders), sep="\n")
    picture = PROJECT / f"build/bench-pg{major}-{rows}.svg"
    picture.write_text(chart.draw(f"Time against uuid: {title}", results))
    print(f"The chart is in {picture.relative_to(PROJECT)}.", file=sys.stderr)


def compare_time_queries(server: Server, options: argparse.Namespace) -> None:
    contenders = ["objectid", "column"]
    with connect(server.dsn()) as db:
        jobs = TimeJobs(db, options.window_rows, options.rounds)
        footprints = jobs.create_tables()
        title = f"Time queries on {jobs.rows:,} rows, where a column"
        show(f"{title} uses its index", jobs.against_a_column(queries.INDEXED), contenders)
        show(f"{title} must scan", jobs.against_a_column(queries.SCANNED), contenders)
        print("", *report.sizes(footprints, contenders), sep="\n")
        show("Scans without an index", jobs.without_an_index(), ["objectid", "setting off"])


def compare_planning(server: Server, options: argparse.Namespace) -> None:
    print("\n### Planning long queries\n")
    print(report.heading("Query", "Ratio", "objectid", "column", "MiB, objectid", "MiB, column"))
    for result, memory in planning.results(server.dsn(), options.rounds):
        sizes = (f" {size / 2**20:.1f} |" for size in memory.values())
        print(report.times_row(result, list(memory)), *sizes, sep="")
    print("\n### Calls of a stable operand\n")
    print(report.heading("Condition", "Ratio", "objectid", "column"))
    for job, ours, column in planning.operand_calls(server.dsn()):
        print(report.row(job, f"**{ours / column:.2f}**", str(ours), str(column)))
    print("\n### Planning queries without the type, in instructions\n")
    print(report.heading("Query", "Ratio", "Library loaded", "Not loaded"))
    for job, loaded, plain in overhead.planning_instructions(server.installation):
        print(report.row(job, f"**{loaded / plain:.4f}**", f"{loaded:,}", f"{plain:,}"))


def compare_loads(server: Server, options: argparse.Namespace) -> None:
    loads = documents.results(server.dsn(), options.rows, options.rounds)
    show(f"Documents, {options.rows:,} rows", loads, documents.CONTENDERS)


def compare_migration(server: Server, options: argparse.Namespace) -> None:
    # A round is long, so there are at most five.
    migration.compare(server.installation, options.rows // 5, min(options.rounds, 5), options.dlt)


def compare_editions(server: Server, options: argparse.Namespace) -> None:
    portable.create_databases(server)
    with connect(server.dsn("objectid")) as extension, connect(server.dsn("portable")) as plain:
        databases = {"objectid": extension, "portable": plain}
        jobs = portable.EditionJobs(server, databases, options.rows, options.rounds)
        show(f"Without the library, {jobs.ids:,} ids", jobs.results(), portable.CONTENDERS)
        print("", *report.sizes(jobs.footprints(), portable.CONTENDERS), sep="\n")
        lists = portable.not_in_results(plain, options.rounds)
        show("Without the library, beside a text key", lists, portable.KEYS)
    prices = portable.collation_results(server.installation, SETTINGS, options.rows, options.rounds)
    show("Without the library, in glibc's en_US", prices, list(portable.LOCALES))


PARTS = {
    "types": compare_types,
    "time": compare_time_queries,
    "planning": compare_planning,
    "documents": compare_loads,
    "migration": compare_migration,
    "portable": compare_editions,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench BENCH_FLAGS=", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="at least 40000")
    parser.add_argument("--window-rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--without", nargs="+", default=[], choices=list(KEYS)[2:])
    parser.add_argument("--dlt", metavar="PYTHON", help="one that has dlt[postgres] and pymongo")
    parser.add_argument("--only", choices=list(PARTS))
    options = parser.parse_args()
    if options.rows < generated.CLIENTS * generated.ROWS_PER_INSERT:
        parser.error("--rows is too small for every client to insert")
    with private_installation() as installation, running_server(installation, SETTINGS) as server:
        server.psql("CREATE EXTENSION objectid")
        version = server.psql("SHOW server_version").split()[0]
        print(f"PostgreSQL {version} on {os.cpu_count()} cores of {processor_name()}.")
        print(f"Times are in ms, and the lower quartile of at least {options.rounds} rounds.")
        print("The ratio is objectid's time to the baseline's, which is in italics.")
        for name, compare in PARTS.items():
            if options.only in (None, name):
                compare(server, options)


main()
