from tests.support.page import BLOCKS
from tools.installation import PROJECT


def test_every_section_with_examples_has_a_test():
    suites = ["container", "operations", "package"]
    files = [file for suite in suites for file in PROJECT.glob(f"tests/{suite}/test_*.py")]
    tests = "".join(file.read_text() for file in files)
    headings = {block.heading for block in BLOCKS}
    assert {heading for heading in headings if f'examples("{heading}")' not in tests} == set()
