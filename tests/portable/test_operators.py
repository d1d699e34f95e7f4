"""<> never takes an id in another spelling for another id, and changes no other comparison."""

import itertools

import psycopg
import pytest

from tests.support import plans

KEPT, OTHER = "507f1f77bcf86cd799439011", "507f1f77bcf86cd799439012"
SPELLINGS = [KEPT.upper(), f'"{KEPT}"', f"ObjectId('{KEPT}')", f" {KEPT}", "", "[object Object]"]
CONDITIONS = [
    "id <> %(id)s",
    "id != %(id)s",
    "%(id)s <> id",
    "id <> %(id)s::text",
    "%(id)s::text <> id",
    "id <> (SELECT %(id)s)",
    "id NOT IN (%(id)s)",
    "id NOT IN (%(id)s, %(id)s)",
    "id NOT IN (%(id)s::varchar, %(id)s::varchar)",
    "id <> ALL (%(ids)s)",
    "id <> ALL (%(ids)s::text[])",
    "id <> ALL (ARRAY[%(id)s])",
    "id <> ALL (SELECT unnest(%(ids)s::text[]))",
    "%(id)s <> ALL (ARRAY[id])",
    "id NOT IN (SELECT unnest(%(ids)s::objectid[]))",
]
ROWS = 5000
TABLE = f"""
    CREATE TABLE t (id objectid PRIMARY KEY, owner objectid, n int);
    INSERT INTO t
    SELECT lpad(to_hex(n), 24, '0'), CASE WHEN n <= 5 THEN '{OTHER}' ELSE '{KEPT}' END, n
    FROM generate_series(1, {ROWS}) AS n;
    CREATE INDEX ON t (n) WHERE owner <> '{KEPT}';
    ANALYZE t"""


def nth(n):
    return f"'{n:024x}'"


@pytest.mark.parametrize("cursor", [psycopg.Cursor, psycopg.ClientCursor])
def test_the_row_to_keep_is_never_deleted(portable, cursor):
    with portable.connect() as db:
        db.execute(f"""CREATE TABLE t (id objectid PRIMARY KEY);
                       INSERT INTO t VALUES ('{KEPT}'), ('{OTHER}'), (repeat('0', 24))""")

        def deleted(condition, id):
            with db.transaction(force_rollback=True):
                statement = f"DELETE FROM t WHERE {condition} RETURNING id::text"
                return {id for (id,) in cursor(db).execute(statement, {"id": id, "ids": [id]})}

        for condition in CONDITIONS:
            assert deleted(condition, KEPT) == {OTHER, "0" * 24}, condition
            assert deleted(condition, None) == set(), condition
            for spelling in SPELLINGS:
                with pytest.raises(psycopg.errors.CheckViolation):
                    deleted(condition, spelling)
            for junk in ["z" * 24, f" {KEPT[:22]} "]:
                with pytest.raises((psycopg.errors.CheckViolation, psycopg.DataError)):
                    deleted(condition, junk)


@pytest.mark.parametrize("versions", [["portable"], ["0.3.0", "portable"]], ids=["new", "updated"])
def test_no_query_loses_its_index_or_its_estimate(bare_server, empty_database, versions):
    database = empty_database(bare_server).install(versions[0])
    database.psql(TABLE)
    with database.install(versions[-1]).connect() as db:
        for condition, rows in {
            f"id = {nth(7)}": 1,
            f"id IN ({nth(7)}, {nth(8)})": 2,
            f"id = ANY (ARRAY[{nth(7)}, {nth(8)}])": 2,
            f"id < {nth(7)} AND id <> {nth(9)}": 6,
            f"(id, n) > ({nth(ROWS - 3)}, 0)": 4,
            f"id NOT IN ({nth(98)}, {nth(99)}) ORDER BY id LIMIT 3": 3,
            f"owner <> '{KEPT}'": 5,
        }.items():
            plans.assert_reads_only(db, f"SELECT * FROM t WHERE {condition}", rows)
        for condition, rows in {
            f"owner <> '{KEPT}'": 5,
            f"owner NOT IN ('{KEPT}', {nth(1)})": 5,
            f"id NOT IN ({', '.join(map(nth, range(1, 201)))})": ROWS - 200,
        }.items():
            assert plans.plan(db, f"SELECT * FROM t WHERE {condition}")["Plan Rows"] == rows


def test_other_types_compare_as_before(portable, empty_database):
    columns = {"t": "text", "v": "varchar", "c": "char(3)", "n": "name", "d": "address"}
    operands = [*columns, "'x'"]
    comparisons = [f"{a} <> {b}" for a, b in itertools.product(operands, repeat=2)]
    comparisons += [f"{a} NOT IN ('x', 'y')" for a in operands] + ["(t, v) <> ('x', 'y')"]
    script = f"""
        CREATE DOMAIN address AS text;
        CREATE TABLE texts ({", ".join(" ".join(column) for column in columns.items())});
        CREATE VIEW compared AS SELECT ARRAY[{", ".join(comparisons)}] FROM texts;
        SELECT pg_get_viewdef('compared')"""
    assert portable.psql(script) == empty_database(portable.server).psql(script)


def test_the_catalogs_char_still_compares_with_every_string_type(portable, empty_database):
    """Schema tools send relkind <> $1 with a varchar."""
    others = [f"'r'{cast}" for cast in ["", "::text", "::varchar", "::char", "::name", '::"char"']]
    comparisons = [f"relkind <> {other}" for other in others]
    comparisons += [f"{other} <> relkind" for other in others]
    comparisons += ["relkind <> ALL ('{r}'::varchar[])", "relkind NOT IN ('r'::varchar, 'i')"]
    query = f"""SELECT {", ".join(comparisons)} FROM pg_class
                WHERE relname IN ('pg_class', 'pg_views') ORDER BY relname"""
    assert portable.psql(query) == empty_database(portable.server).psql(query)
