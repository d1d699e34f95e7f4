"""docs/drivers.md shows only code that the other tests run."""

import re
import textwrap

from tests.drivers.clients import CLIENTS, EXAMPLES
from tests.support.manual import blocks
from tools.installation import PROJECT

PAGE = PROJECT / "docs/drivers.md"
LINK = r"\]\(\.\./examples/drivers/(.+?)\)"


def excerpts(file, length):
    lines = file.read_text().splitlines(True)
    return [textwrap.dedent("".join(lines[at : at + length])) for at in range(len(lines))]


def test_each_block_is_an_excerpt_of_the_file_last_linked():
    shown = blocks(PAGE)
    assert shown
    for block in shown:
        name = re.findall(LINK, PAGE.read_text().split(block.text)[0])[-1]
        assert block.text in excerpts(EXAMPLES / name, block.text.count("\n")), name


def test_every_linked_file_exists():
    linked = re.findall(LINK, PAGE.read_text())
    assert linked
    assert [name for name in linked if not (EXAMPLES / name).exists()] == []


def test_migrations_install_the_plain_edition_as_the_page_says():
    for client in ["Django", "Rails"]:
        assert all(f"`{line}`" in PAGE.read_text() for line in CLIENTS[client].installs_by)
