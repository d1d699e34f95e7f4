"""`make installcheck`, on a server that is already running."""

import subprocess

from tests.support.manual import examples
from tests.support.scripts import SCRIPTS
from tools.installation import PROJECT, Installation
from tools.server import Server, running_server

(INSTALLCHECK,) = examples("Check an installation")


def installcheck(server: Server, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = server.environment() | {"PG_CONFIG": server.installation.pg_config} | variables
    return subprocess.run(
        ["bash", "-euc", INSTALLCHECK],
        cwd=PROJECT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def test_runs_every_script_for_this_version(server: Server) -> None:
    result = installcheck(server, CONTRIB_TESTDB="checked")
    assert result.returncode == 0, result.stdout
    ran = sorted(path.stem for path in PROJECT.glob("build/installcheck/*/results/*.out"))
    assert ran == sorted(SCRIPTS)
    assert "objectid" in server.psql("SELECT extname FROM pg_extension", "checked")


def test_shows_a_difference_and_fails(server: Server) -> None:
    result = installcheck(server, PGOPTIONS="-c bytea_output=escape")
    assert result.returncode != 0
    assert "\n+++ " in result.stdout


def test_fails_where_the_extension_is_not_installed(bare: Installation) -> None:
    with running_server(bare) as server:
        result = installcheck(server)
    assert result.returncode != 0
    assert 'extension "objectid" is not available' in result.stdout
