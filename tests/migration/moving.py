"""Calls sql/migrate.sql's functions on the target `t` and the source `s`."""

import json

import psycopg
import pytest


def oid(number):
    return {"$oid": hex_id(number)}


def hex_id(number):
    return f"66{number:022}"


class Mover:
    def __init__(self, connection):
        self.connection = connection
        self.run("CREATE TABLE s (doc jsonb)")

    def run(self, statement, *parameters):
        """An error leaves the test's transaction usable."""
        with self.connection.transaction():
            cursor = self.connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def table(self, columns, options=""):
        self.run(f"DROP TABLE IF EXISTS t; CREATE TABLE t ({columns}) {options}")

    def stage(self, *documents):
        """Each is JSON text, or a value to write as JSON."""
        lines = [each if isinstance(each, str) else json.dumps(each) for each in documents]
        self.run("DELETE FROM s")
        self.run("INSERT INTO s SELECT unnest(%s::text[])::jsonb", lines)

    def load(self, ignore=(), delete_missing=False, source="s"):
        call = "SELECT * FROM objectid_migrate.load('t', %s, %s::text[], %s)"
        return self.run(call, source, list(ignore), delete_missing)[0]

    def problems(self, ignore=(), source="s"):
        call = "SELECT * FROM objectid_migrate.problems('t', %s, %s::text[])"
        return self.run(call, source, list(ignore))

    def refusal(self, ignore=(), source="s"):
        """Each problem's (key, problem, documents). The load must name one and change nothing."""
        rows = "SELECT t::text FROM t ORDER BY 1"
        before, problems = self.run(rows), self.problems(ignore, source)
        with pytest.raises(psycopg.Error) as error:
            self.load(ignore, source=source)
        key, problem, _, such_as = problems[0]
        assert all(
            part in error.value.diag.message_primary for part in [key or "", problem, such_as]
        )
        assert self.run(rows) == before
        return [found[:3] for found in problems]

    def propose(self, source="s"):
        """Also creates the table."""
        [(proposal,)] = self.run("SELECT objectid_migrate.propose(%s, 't')", source)
        self.run(f"DROP TABLE IF EXISTS t; {proposal}")
        return proposal

    def columns(self):
        query = """SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
                   WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum"""
        return dict(self.run(query))
