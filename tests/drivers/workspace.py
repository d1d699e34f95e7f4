import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.drivers.clients import EDITIONS, EXAMPLES
from tools.installation import PROJECT

PORTABLE = PROJECT / "sql/portable.sql"


class Workspace:
    """A copy of the examples that a test may edit, and a database of its own."""

    def __init__(self, root, client, server, database):
        left_out = shutil.ignore_patterns("node_modules", "target", "__pycache__")
        examples = shutil.copytree(EXAMPLES, root / EXAMPLES.relative_to(PROJECT), ignore=left_out)
        (examples / "node/node_modules").symlink_to(EXAMPLES / "node/node_modules")
        (root / "sql").symlink_to(PORTABLE.parent)
        self.directory = examples / client.directory
        self.client, self.server, self.database = client, server, database

    def run(self, command):
        """What the command prints. If it fails, the error has all that it wrote."""
        environment = self.server.environment(self.database)
        programs = [Path(sys.executable).parent, EXAMPLES / "node/node_modules/.bin"]
        environment |= {
            "PATH": os.pathsep.join([*map(str, programs), environment["PATH"]]),
            "PGHOST": "127.0.0.1",
            "EXAMPLES": str(EXAMPLES),
            "BUILD": str(PROJECT / "build"),
        }
        result = subprocess.run(
            ["bash", "-euc", command],
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}")
        return result.stdout

    def install(self, edition):
        self.psql("CREATE EXTENSION objectid" if edition == "extension" else PORTABLE.read_text())

    def have_migration_install(self, edition):
        (self.directory / "portable.sql").symlink_to(PORTABLE)
        text = (self.directory / self.client.installs_in).read_text()
        [written] = [line for line in self.client.installs_by if line in text]
        wanted = self.client.installs_by[EDITIONS.index(edition)]
        self.edit(self.client.installs_in, written, wanted)

    def create_tables(self):
        return self.run(self.client.create_tables)

    def run_example(self):
        return self.run(self.client.run)

    def add(self, name):
        """Copies a file of the tests next to the example, so that it finds its imports."""
        shutil.copy(Path(__file__).parent / name, self.directory)

    def edit(self, name, old, new):
        file = self.directory / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def psql(self, script):
        return self.server.psql(script, self.database)

    def dump(self):
        text = self.server.run("pg_dump", self.database)
        return re.sub(r"(?m)^\\(un)?restrict .*", "", text)  # Its key is random.

    def id_types(self):
        """The types of posts.id, posts.readers and comments.post_id."""
        return self.psql("""
            SELECT pg_typeof(p.id), pg_typeof(p.readers), pg_typeof(c.post_id)
            FROM (SELECT (NULL::posts).*) p, (SELECT (NULL::comments).*) c
        """).split("|")

    def ids(self):
        return self.psql("SELECT id, readers FROM posts ORDER BY 1; SELECT post_id FROM comments")
