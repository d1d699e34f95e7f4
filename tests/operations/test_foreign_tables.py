"""The forms that cannot name their operator's schema, in an owner's queries on a foreign table."""

import pytest

from tests.operations import forms
from tests.operations.owner import AS_OWNER, create_owner
from tools.server import running_server

OTHER = "CREATE TABLE other AS SELECT parent AS id FROM nodes"


@pytest.fixture(scope="module")
def server(installation):
    """postgres_fdw lets a user who is no superuser connect only with a password."""
    with running_server(installation, {"listen_addresses": "127.0.0.1"}) as server:
        create_owner(server)
        yield server


def linked_databases(server, schema):
    """One database with the tables, and one that reaches them as foreign tables."""
    shard, front = f"shard_{schema}", f"front_{schema}"
    for database in shard, front:
        server.psql(f"CREATE DATABASE {database} OWNER owner")
        server.psql(f"{AS_OWNER} CREATE EXTENSION objectid SCHEMA {schema}", database)
    server.psql(f"{AS_OWNER} {forms.NODES}; {forms.ROWS}; {OTHER}", shard)
    link = f"""
        CREATE EXTENSION postgres_fdw;
        GRANT USAGE ON FOREIGN DATA WRAPPER postgres_fdw TO owner;
        {AS_OWNER}
        CREATE SERVER shard FOREIGN DATA WRAPPER postgres_fdw OPTIONS
            (host '127.0.0.1', port '{server.port}', dbname '{shard}', extensions 'objectid');
        CREATE USER MAPPING FOR owner SERVER shard OPTIONS (password '{server.password}');
        IMPORT FOREIGN SCHEMA public FROM SERVER shard INTO public;
    """
    server.psql(link, front)
    return shard, front


def answers(server, database):
    """Each form's rows, with the form in WHERE or ON, from where postgres_fdw may send it."""
    found = {}
    for form in forms.AT_RISK:
        condition = f"({form}) IS NULL" if form.startswith(("NULLIF", "CASE")) else form
        clause = form if forms.is_join(form) else f"WHERE {condition}"
        try:
            rows = server.psql(f"{AS_OWNER} SELECT nodes.* FROM nodes {clause}", database)
            found[form] = sorted(rows.splitlines())
        except RuntimeError as error:
            assert forms.NO_OPERATOR in str(error)
            found[form] = "refused"
    return found


def test_in_pg_catalog_every_form_gives_the_rows_that_the_shard_has(server):
    shard, front = linked_databases(server, "pg_catalog")
    expected = answers(server, shard)
    assert all(rows and rows != "refused" for rows in expected.values())
    assert answers(server, front) == expected


def test_in_public_the_shard_refuses_the_forms_that_are_sent_to_it(server):
    shard, front = linked_databases(server, "public")
    sent = [form for form in forms.AT_RISK if "DISTINCT FROM" in form or form.startswith("CASE")]
    assert answers(server, front) == answers(server, shard) | dict.fromkeys(sent, "refused")
