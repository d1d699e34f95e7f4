"""What the planner hooks cost queries that do not use the type.

The difference is far below the noise of any timer, so callgrind counts instructions.
"""

import re
from collections.abc import Iterator

from tools.installation import Installation, output_of
from tools.server import Server, running_server

PARTITIONS = 3000
JOINS = " JOIN ".join(["plain AS a", *(f"plain AS {alias} USING (k)" for alias in "bcd")])
QUERIES = {
    "one table": "SELECT * FROM plain WHERE k = 1 AND at > now()",
    "one table with partial indexes": "SELECT * FROM partial WHERE k = 1 AND at > now()",
    "four tables": f"SELECT * FROM {JOINS} WHERE a.at > now() OR b.at < now()",
    f"{PARTITIONS} partitions": "SELECT * FROM parted WHERE at > now()",
}
SET_UP = f"""
    CREATE TABLE plain (k integer PRIMARY KEY, at timestamptz);
    CREATE TABLE partial (LIKE plain INCLUDING ALL);
    CREATE INDEX ON partial (at) WHERE k > 100;
    CREATE INDEX ON partial (k) WHERE at IS NULL;
    CREATE TABLE parted (k integer, at timestamptz) PARTITION BY LIST (k);
    SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES IN (%s)', k, k)
    FROM generate_series(1, {PARTITIONS}) AS k \\gexec"""


def planning_instructions(installation: Installation) -> Iterator[tuple[str, int, int]]:
    """For each query, the count with the library loaded and without."""
    with running_server(installation, {"autovacuum": "off"}) as server:
        server.psql(SET_UP)
        server.stop()
        for job, query in QUERIES.items():
            yield job, count(server, query, "objectid"), count(server, query, "")


def count(server: Server, query: str, library: str) -> int:
    profile = server.directory / "callgrind.out"
    # The first planning fills the caches; pg_sleep marks where counting starts afresh.
    server.run(
        output_of("which", "valgrind"),
        *["--tool=callgrind", f"--callgrind-out-file={profile}"],
        *["--toggle-collect=standard_planner", "--zero-before=pg_sleep"],
        *[str(server.installation.program("postgres")), "--single", "-D", str(server.data)],
        *["-c", f"shared_preload_libraries={library}", "-c", "exit_on_error=on", "postgres"],
        stdin=f"EXPLAIN {query}\nSELECT pg_sleep(0)\nEXPLAIN {query}\n",
        as_owner=True,
    )
    [total] = re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
    return int(total)
