"""The pages show only code that the other tests run."""

import re
import textwrap

import pytest

from tests.migration.drivers.clients import CLIENTS, EXAMPLES
from tests.support.manual import blocks
from tools.installation import PROJECT

PAGES = sorted(PROJECT.glob("docs/drivers*.md"))


def excerpts(file, length):
    lines = file.read_text().splitlines(True)
    return [textwrap.dedent("".join(lines[at : at + length])) for at in range(len(lines))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_block_is_an_excerpt_of_the_file_last_linked(page):
    shown = blocks(page)
    assert shown
    for block in shown:
        before = page.read_text().split(block.text)[0]
        name = re.findall(r"\]\(\.\./examples/drivers/(.+?)\)", before)[-1]
        assert block.text in excerpts(EXAMPLES / name, block.text.count("\n")), name


def test_the_table_of_clients_names_those_that_are_run():
    table = (PROJECT / "docs/drivers.md").read_text()
    named = re.findall(r"(?m)^\| \[(.+?)\]", table)
    assert sorted(named) == sorted(CLIENTS)
