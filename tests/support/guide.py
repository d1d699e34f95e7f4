"""Follows a page of the docs as its reader does."""

import subprocess
import sys
from pathlib import Path

from tests.support.manual import blocks
from tools.installation import PROJECT, fetch

INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail"],
    "sql": ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off"],
}


class StepFailed(Exception):
    pass


def rows(table):
    """The cells of a table that psql printed."""
    return [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[2:] if line]


def edited(block, old, new):
    assert old in block.text
    return block._replace(text=block.text.replace(old, new))


class Guide:
    def __init__(self, page, directory, environment):
        self.text, self.blocks = (PROJECT / page).read_text(), blocks(page)
        self.directory, self.environment = directory, environment

    def commands(self, heading):
        found = [b for b in self.blocks if b.heading == heading and b.language in INTERPRETERS]
        assert found, heading
        return found

    def shown_output(self, heading):
        [shown] = [b.text for b in self.blocks if (b.heading, b.language) == (heading, "text")]
        return shown

    def run(self, block):
        result = subprocess.run(
            INTERPRETERS[block.language],
            input=block.text,
            cwd=self.directory,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode:
            raise StepFailed(result.stdout + result.stderr)
        return result.stdout

    def follow(self, *headings):
        """What the commands under these headings printed."""
        return "".join(self.run(block) for heading in headings for block in self.commands(heading))


def migration_guide(directory, database, mongodb_uri):
    """Its `python3` is the one that runs the tests, which has PyMongo."""
    for name in ["sql", "examples"]:
        (directory / name).symlink_to(PROJECT / name)
    path = f"{Path(sys.executable).parent}:{fetch('mongodb')}:{database.environment['PATH']}"
    environment = database.environment | {"PATH": path, "MONGODB_URI": mongodb_uri}
    return Guide("docs/migration.md", directory, environment)


def move_shop(guide):
    """Follows the migration guide up to the cut-over, and returns what each heading prints."""
    headings = [
        "Migrating from MongoDB",
        "Export",
        "Propose",
        "Load",
        "Child tables",
        "Foreign keys",
    ]
    return {heading: guide.follow(heading) for heading in headings}
