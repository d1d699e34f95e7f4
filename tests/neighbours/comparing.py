"""Runs a query with the planner's support and without it."""

from collections import Counter
from typing import NamedTuple

from tests.support.plans import nodes, plan, rows_read, table_scans

APPENDS = ("ChunkAppend", "ConstraintAwareAppend")


class Work(NamedTuple):
    rows: int
    scanned: set[str]
    indexes: set[str]


def work(db, query):
    """TimescaleDB's appends pose as scans of the hypertable, and would count each row twice."""
    steps = nodes(plan(db, query, ", ANALYZE, TIMING OFF"))
    steps = [step for step in steps if step.get("Custom Plan Provider") not in APPENDS]
    return Work(
        rows=rows_read(steps),
        scanned={scan["Relation Name"] for scan in table_scans(steps) if scan["Actual Loops"]},
        indexes={step["Index Name"] for step in steps if "Index Name" in step},
    )


def outcome(db, query, setting):
    """What the query reads, and its rows. A change is undone."""
    with db.transaction(force_rollback=True):
        db.execute(f"SET LOCAL objectid.enable_time_bounds = {setting}")
        with db.transaction(force_rollback=True):
            read = work(db, query)
        rows = db.execute(query).fetchall()
    return read, rows if "ORDER BY" in query else Counter(rows)


def assert_same_rows_for_no_more_work(db, query) -> Work:
    (off, expected), (on, rows) = outcome(db, query, "off"), outcome(db, query, "on")
    assert expected, query
    assert rows == expected, query
    assert len(on.scanned) <= len(off.scanned), query
    assert on.rows <= off.rows, query
    return on
