"""A database's owner, who is no superuser, and the two editions that they can install."""

import itertools
import re
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg

from tools.installation import PROJECT, output_of
from tools.server import Server

ROLE = "owner"
PORTABLE = PROJECT / "sql/portable.sql"
RELEASES = {
    "0.2.0": "0a673722be3353433c7bd03f75250ce646c8757d",
    "0.3.0": "149baa071b66846730d254dc72dd6b4db3c81b58",
}
ICU = "LOCALE_PROVIDER icu ICU_LOCALE"
LOCALES = {
    "C": "",
    "glibc en_US": "LOCALE 'en_US.UTF-8'",
    "ICU en-US": f"{ICU} 'en-US'",
    "ICU Turkish": f"{ICU} 'tr'",
    # These sort hex digits in another order than their bytes.
    "glibc Danish": "LOCALE 'da_DK.UTF-8'",
    "ICU Danish": f"{ICU} 'da'",
    "ICU numeric Turkish": f"{ICU} 'tr-u-kn'",
}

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
        """`extension`, `portable`, or a released version of the latter."""
        if edition == "extension":
            self.psql("CREATE EXTENSION objectid")
        elif edition == "portable":
            self.run("psql", "-X", "--set=ON_ERROR_STOP=1", f"--file={PORTABLE}")
        else:
            script = f"{RELEASES[edition]}:sql/portable.sql"
            self.psql(output_of("git", "-C", PROJECT, "show", script))
        return self

    def dump(self, *options):
        """Without comments and pg_dump's random key."""
        return re.sub(r"^(--|\\\w*restrict).*\n", "", self.run("pg_dump", *options), flags=re.M)


@contextmanager
def owned_database(server, options=""):
    """A new, empty database."""
    name = f"owned_{next(database_numbers)}"
    server.psql(f"""
        SELECT 'CREATE ROLE {ROLE} LOGIN' WHERE to_regrole('{ROLE}') IS NULL \\gexec
        CREATE DATABASE {name} OWNER {ROLE} TEMPLATE template0 {options}""")
    yield Database(server, name)
    server.psql(f"DROP DATABASE {name} (FORCE)")
