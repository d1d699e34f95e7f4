import re

import pytest

from tests.support.manual import check_sql_examples
from tools.installation import PROJECT


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md"])
def test_examples(page, server, new_database):
    check_sql_examples(page, server, new_database())


def test_links_lead_to_files():
    pages = [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]
    targets = [
        page.parent / target
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert targets
    assert [target for target in targets if not target.exists()] == []
