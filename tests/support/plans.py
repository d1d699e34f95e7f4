"""What a query reads and what the planner expects of it, from EXPLAIN."""

from typing import NamedTuple

COUNTERS = ["Actual Rows", "Rows Removed by Filter", "Rows Removed by Index Recheck"]


class Reading(NamedTuple):
    rows: int
    """Fetched from tables, whether or not a filter then dropped them."""
    planned: set[str]
    scanned: set[str]
    """The planned tables whose scan was started."""
    indexes: set[str]
    pruned_at_start: int


def plan(db, query, options=""):
    return db.execute(f"EXPLAIN (FORMAT JSON {options}) {query}").fetchone()[0][0]["Plan"]


def nodes(node):
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)


def table_scans(steps):
    return [step for step in steps if "Relation Name" in step and "Scan" in step["Node Type"]]


def rows_read(steps):
    scans = table_scans(steps)
    return round(sum(scan.get(n, 0) * scan["Actual Loops"] for scan in scans for n in COUNTERS))


def reading(db, query):
    steps = list(nodes(plan(db, query, ", ANALYZE, TIMING OFF")))
    scans = table_scans(steps)
    return Reading(
        rows=rows_read(steps),
        planned={scan["Relation Name"] for scan in scans},
        scanned={scan["Relation Name"] for scan in scans if scan["Actual Loops"]},
        indexes={step["Index Name"] for step in steps if "Index Name" in step},
        pruned_at_start=sum(step.get("Subplans Removed", 0) for step in steps),
    )


def count(db, query):
    return db.execute(query).rowcount


def assert_reads_only(db, query, rows):
    """The query returns or changes that many rows, and fetches no others."""
    with db.transaction(force_rollback=True):
        found = reading(db, query)
    assert (found.rows, count(db, query)) == (rows, rows), f"{found} for {query}"
    return found
