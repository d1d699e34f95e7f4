"""Reads and runs the examples in the docs."""

import re
import subprocess
from typing import NamedTuple

from tools.installation import PROJECT


class Block(NamedTuple):
    heading: str
    language: str
    text: str


def blocks(page):
    """The fenced blocks of a page, in order, each with the heading that it stands under."""
    found, heading = [], ""
    pattern = re.compile(r"^#+ ([^\n]+)$|^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    for match in pattern.finditer((PROJECT / page).read_text()):
        if match[1]:
            heading = match[1]
        else:
            found.append(Block(heading, match[2], match[3]))
    return found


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
    printed = subprocess.run(
        ["psql", "-Xq", "--pset=footer=off"],
        input=f"\\echo {separator}\n".join(sql for sql, _ in examples),
        env=server.environment(database),
        cwd=PROJECT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout
    for (sql, shown), output in zip(examples, printed.split(f"{separator}\n"), strict=True):
        if shown is None:
            assert "error:" not in output.lower(), f"{sql}\n{output}"
        else:
            assert visible_lines(output) == visible_lines(shown), f"{sql}\n{output}"


def visible_lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]
