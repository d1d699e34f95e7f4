"""What every way of installing is run with, and must give."""

import os
import shutil
import subprocess

from tests.support import listing
from tools.installation import PROJECT, scratch_directory
from tools.server import running_server

SCRIPTS = ["sql/convert.sql", "sql/portable.sql"]
# Like the real one it has no Rust, but it gains no rights and keeps the variables that send the
# files to a private installation.
SUDO = """
    sudo() { PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"; }
    cargo_of_root=$(sudo bash -c 'command -v cargo || true')
    test -z "$cargo_of_root"
"""


def run_shell(script, directory, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = ["bash", "-euc", SUDO + script]
    subprocess.run(command, cwd=directory, env=environment, umask=0o022, check=True)


def installed_files(installation):
    places = [installation.copied("--pkglibdir"), installation.copied("--sharedir") / "extension"]
    return sorted(path.name for place in places for path in place.glob("objectid*"))


def check_installed(installation, reference, program=PROJECT / "build/objectid-migrate"):
    """It has what `make install` gave the reference, and runs the demo away from the checkout."""
    assert installed_files(installation) == installed_files(reference)
    assert listing.symbols(installation) == listing.symbols(reference)
    with scratch_directory() as directory, running_server(installation) as server:
        demo = shutil.copytree(PROJECT / "examples/demo", directory / "demo")
        assert "Verified 1,120 documents" in server.run(program, "run", demo / "shop")
        assert "Index Cond: ((_id >= " in server.psql((demo / "queries.sql").read_text())
        assert server.psql("SELECT count(*) FROM orders") == "1003"
        assert listing.catalog(server) == listing.recorded_catalog(installation.major)
        maps = server.psql("LOAD 'objectid'; SELECT pg_read_file('/proc/self/maps')")
        assert str(installation.copied("--pkglibdir") / "objectid.so") in maps
