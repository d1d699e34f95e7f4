"""Follows docs/migration.md as its reader does."""

import subprocess

from tests.manual import blocks

BLOCKS = blocks("docs/migration.md")
INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail"],
    "sql": ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off"],
}


class StepFailed(Exception):
    pass


def commands(heading):
    found = [block for block in BLOCKS if block.heading == heading and block.language != "text"]
    assert found, heading
    return found


def shown_output(heading):
    return [block.text for block in BLOCKS if (block.heading, block.language) == (heading, "text")]


def rows(table):
    """The cells of a table that psql printed."""
    return [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[2:] if line]


class Guide:
    def __init__(self, directory, environment):
        self.directory, self.environment = directory, environment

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
        """What each command under these headings printed."""
        return [self.run(block) for heading in headings for block in commands(heading)]
