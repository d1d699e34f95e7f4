import pytest

from tools.installation import private_installation

pytest.register_assert_rewrite("tests.package.checks")


@pytest.fixture
def bare():
    """A private PostgreSQL without the extension."""
    with private_installation(with_extension=False) as installation:
        assert not list(installation.root.rglob("objectid*"))
        yield installation
