import re

import pytest

from tests.support.manual import check_sql_examples
from tools.installation import PROJECT


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md"])
def test_examples(page, server, new_database):
    check_sql_examples(page, server, new_database())


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md", "docs/*.md", "migrate/README.md"])
def test_links_lead_to_files_and_headings(name):
    links = [
        (page.parent / file if file else page, anchor)
        for page in PROJECT.glob(name)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    for target, anchor in links:
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"
