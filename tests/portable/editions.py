"""A database's owner, who is no superuser, and the two editions that they can install."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg

from tools.installation import PROJECT
from tools.server import Server

ROLE = "owner"
PORTABLE = PROJECT / "sql/portable.sql"

database_numbers = itertools.count()


@dataclass(frozen=True)
class Database:
    server: Server
    name: str

    @property
    def environment(self):
        return self.server.environment(self.name) | {"PGUSER": ROLE}

    def connect(self):
        return psycopg.connect(self.server.dsn(self.name), user=ROLE, autocommit=True)

    def run(self, program, *arguments, stdin=""):
        return self.server.run(program, *arguments, stdin=stdin, variables=self.environment)

    def psql(self, script):
        return self.run("psql", "-XAtq", "--set=ON_ERROR_STOP=1", stdin=script).strip()

    def install(self, edition):
        if edition == "extension":
            self.psql("CREATE EXTENSION objectid")
        else:
            self.run("psql", "-X", "-1", "--set=ON_ERROR_STOP=1", f"--file={PORTABLE}")
        return self


@contextmanager
def owned_database(server, options=""):
    """A new, empty database."""
    name = f"owned_{next(database_numbers)}"
    server.psql(f"""
        SELECT 'CREATE ROLE {ROLE} LOGIN' WHERE to_regrole('{ROLE}') IS NULL \\gexec
        CREATE DATABASE {name} OWNER {ROLE} TEMPLATE template0 {options}""")
    yield Database(server, name)
    server.psql(f"DROP DATABASE {name} (FORCE)")
