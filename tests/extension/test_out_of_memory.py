"""Running out of memory is error 53200, wherever it happens.

A cap on the backend's address space stands in for `vm.overcommit_memory = 2`.
"""

import subprocess

import psycopg
import pytest

from tools.memory import process_memory
from tools.server import running_server

T = "objectid_timestamp(id)"
DOCUMENTS = {
    "numbers": """(SELECT jsonb_agg('{"$numberLong": "12"}'::jsonb)
                   FROM generate_series(1, 50000))""",
    "ids": "(SELECT jsonb_agg(objectid_generate()) FROM generate_series(1, 50000))",
    "binary": "jsonb_build_object('$binary', repeat('AAAA', 500000), '$type', '00')",
    "date": "jsonb_build_object('$date', repeat('2', 2000000))",
    "key": """jsonb_build_object(repeat('k', 2000000), '{"$oid": 1}'::jsonb)""",
}
DAYS = ", ".join(f"current_date - {n}" for n in range(300))
TIMES = ", ".join(f"to_timestamp({1735689600 + 60 * n})" for n in range(3000))
JOBS = {
    **{
        name: f"SELECT pg_column_size(objectid_plain_json(doc)) FROM docs WHERE name = '{name}'"
        for name in DOCUMENTS
    },
    "jsonb cast": "SELECT cardinality(doc::objectid[]) FROM docs WHERE name = 'ids'",
    "json cast": "SELECT cardinality(doc::json::objectid[]) FROM docs WHERE name = 'ids'",
    "text cast": "SELECT repeat('x', 2000000)::objectid",
    "sort": "SELECT count(*) FROM (SELECT id FROM ids ORDER BY id DESC OFFSET 0) s",
    "gist": "BEGIN; CREATE INDEX ON keyed USING gist (id) WITH (buffering = on); ROLLBACK",
    "steps": f"SELECT count(*) FROM keyed WHERE {T}::date IN ({DAYS}) ORDER BY 1",
    "list": f"SELECT FROM keyed WHERE {T} IN ({TIMES}) ORDER BY {T}",
    "ranges": "SELECT FROM keyed WHERE "
    + " OR ".join(f"{T} BETWEEN now() - '{n} h'::interval AND now()" for n in range(300)),
    "estimates": "SELECT FROM keyed GROUP BY id HAVING "
    + " AND ".join(f"max(id) > objectid_min(to_timestamp({n}))" for n in range(300)),
}


@pytest.fixture(scope="module")
def capped_server(installation):
    # The C library then hands back what is freed, so that each cap starts from what is in use.
    environment = ["env", "MALLOC_TOP_PAD_=0", "MALLOC_TRIM_THRESHOLD_=0"]
    with running_server(installation, {"jit": "off", "autovacuum": "off"}, environment) as server:
        values = ", ".join(f"('{name}', {value})" for name, value in DOCUMENTS.items())
        server.psql(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE docs (name text, doc jsonb);
            ALTER TABLE docs ALTER doc SET STORAGE EXTERNAL;
            INSERT INTO docs VALUES {values};
            CREATE TABLE ids AS SELECT objectid_generate(to_timestamp(1735689600 + n * 60)) AS id
            FROM generate_series(1, 30000) n;
            CREATE TABLE keyed AS TABLE ids LIMIT 3000;
            ALTER TABLE keyed ADD PRIMARY KEY (id);
            ANALYZE
        """)
        yield server
        assert "terminated by signal" not in server.log.read_text()


def outcome(server, job, spare):
    """The job's SQLSTATE in a new backend that may grow by so many bytes, or None."""
    with psycopg.connect(server.dsn(), autocommit=True) as db:
        db.execute("SET statement_timeout = '60s'; LOAD 'objectid'")
        pid = db.info.backend_pid
        if spare is not None:
            cap = f"--as={process_memory(pid, 'VmSize') + spare}:"
            subprocess.run(["prlimit", f"--pid={pid}", cap], check=True, **server.owner)
        try:
            db.execute(job)
        except psycopg.Error as error:
            assert not db.broken, server.log.read_text()[-2000:]
            return error.sqlstate


@pytest.mark.parametrize("name", JOBS)
def test_a_rising_cap_gives_53200_until_the_job_fits(capped_server, name):
    expected, spare, refusals = outcome(capped_server, JOBS[name], None), 100_000, 0
    while (found := outcome(capped_server, JOBS[name], spare)) == "53200":
        spare, refusals = spare * 9 // 8, refusals + 1
    assert found == expected
    assert refusals > 3
