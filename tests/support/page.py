"""Runs the examples of the pages on installing and running a server."""

import re

from tests.support.manual import blocks
from tools.installation import PROJECT

PAGES = ["docs/install.md", "docs/operations.md", "docs/extensions.md"]
BLOCKS = [block for page in PAGES for block in blocks(page)]


def examples(heading):
    """Callers unpack these, so that an example which no test runs is an error."""
    return [block.text for block in BLOCKS if block.heading == heading]


def move_to(schema):
    """The recipe that moves the extension."""
    (recipe,) = examples("Move the extension")
    return recipe.replace("new name := 'pg_catalog'", f"new name := '{schema}'")


def table(first_column):
    """The pairs of code in the two-column table whose first column has this title."""
    pages = "\n".join((PROJECT / page).read_text() for page in PAGES)
    text = pages.split(f"| {first_column} |")[1].split("\n\n")[0]
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \|$", text, re.MULTILINE)
    assert len(rows) == len(text.splitlines()) - 2
    return rows


def run_shell(server, script, **variables):
    """As the server's owner, in its directory."""
    variables = {name: str(value) for name, value in variables.items()}
    options = ["-euo", "pipefail", "-c", script]
    return server.run("/bin/bash", *options, as_owner=True, variables=variables)


def run_sql(server, script, database="postgres", **variables):
    """What psql prints, as the page would show it."""
    options = [f"--set={name}={value}" for name, value in {"ON_ERROR_STOP": 1, **variables}.items()]
    return server.run("psql", "-Xq", "--pset=footer=off", *options, database=database, stdin=script)
