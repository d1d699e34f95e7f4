from tests.support.page import BLOCKS
from tools.installation import PROJECT


def test_every_section_with_examples_has_a_test():
    tests = "".join(file.read_text() for file in PROJECT.glob("tests/*/*.py"))
    untested = {block.heading for block in BLOCKS if f'examples("{block.heading}")' not in tests}
    # Neither Debian nor conda-forge has Citus. The page says that it was checked by hand.
    assert untested == {"Citus"}
