"""Reads the examples in the docs, and runs them as their reader does."""

import re
import subprocess
import textwrap
from typing import NamedTuple

from tools.installation import PROJECT

# `examples` and `table` search these, the pages on installing and running a server.
PAGES = ["docs/install.md", "docs/operations.md", "docs/extensions.md"]
INTERPRETERS = {
    "sh": ["bash", "-euo", "pipefail"],
    "sql": ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off"],
}


class Block(NamedTuple):
    heading: str
    language: str
    text: str


def blocks(page):
    """The fenced blocks of a page, in order, each with the heading that it stands under."""
    found, heading = [], ""
    pattern = re.compile(r"^#+ ([^\n]+)$|^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
    for match in pattern.finditer((PROJECT / page).read_text()):
        if match[1]:
            heading = match[1]
        else:
            found.append(
                Block(
                    heading, match[2], textwrap.dedent(match[3]) if match[0][0] == " " else match[3]
                )
            )
    return found


def examples(heading):
    """Callers unpack these, so that an example which no test runs is an error."""
    return [block.text for page in PAGES for block in blocks(page) if block.heading == heading]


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


def edited(block, old, new):
    assert old in block.text
    return block._replace(text=block.text.replace(old, new))


class StepFailed(RuntimeError):
    pass


def run(language, text, environment, *arguments, **options):
    """What the example prints. `arguments` are its interpreter's, and `options` subprocess's."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [*INTERPRETERS[language], *arguments]
    result = subprocess.run(command, input=text, env=environment, text=True, check=False, **options)
    if result.returncode:
        raise StepFailed(f"{result.stdout}{result.stderr or ''}")
    return result.stdout


def run_shell(server, script, **variables):
    """As the server's owner, in its directory."""
    environment = server.environment() | {name: str(value) for name, value in variables.items()}
    return run("sh", "", environment, "-c", script, cwd=server.directory, **server.owner)


def run_sql(server, script, database="postgres", **variables):
    arguments = [f"--set={name}={value}" for name, value in variables.items()]
    return run("sql", script, server.environment(database), *arguments)


class Guide:
    """A page whose sections a test follows, in one directory."""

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
        return run(block.language, block.text, self.environment, cwd=self.directory)

    def follow(self, *headings):
        """What the commands under these headings printed."""
        return "".join(self.run(block) for heading in headings for block in self.commands(heading))


def check_sql_examples(page, server, database):
    """Runs a page's `sql` blocks in one psql session.

    A `text` block after one is what it must print. A block without one must raise no error.
    """
    everything = blocks(page)
    examples = [
        (block.text, after.text if after and after.language == "text" else None)
        for block, after in zip(everything, [*everything[1:], None], strict=True)
        if block.language == "sql"
    ]
    assert examples
    separator = "-- next example --"
    script = f"\\echo {separator}\n".join(sql for sql, _ in examples)
    environment, go_on = server.environment(database), "--set=ON_ERROR_STOP=0"
    printed = run("sql", script, environment, go_on, cwd=PROJECT, stderr=subprocess.STDOUT)
    for (sql, shown), output in zip(examples, printed.split(f"{separator}\n"), strict=True):
        if shown is None:
            assert "error:" not in output.lower(), f"{sql}\n{output}"
        else:
            assert visible_lines(output) == visible_lines(shown), f"{sql}\n{output}"


def visible_lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def rows(table):
    """The cells of a table that psql printed."""
    return [[cell.strip() for cell in line.split("|")] for line in table.splitlines()[2:] if line]
