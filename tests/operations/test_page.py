from tests.manual import blocks
from tests.operations.page import PAGE
from tools.installation import PROJECT


def test_every_section_with_examples_has_a_test():
    files = [*PROJECT.glob("tests/operations/test_*.py"), *PROJECT.glob("tests/package/test_*.py")]
    tests = "".join(file.read_text() for file in files)
    headings = {block.heading for block in blocks(PAGE)}
    assert {heading for heading in headings if f'examples("{heading}")' not in tests} == set()
