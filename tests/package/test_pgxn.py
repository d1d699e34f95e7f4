"""The archive that `make dist` writes. It has what is committed, so commit before this runs."""

import json
import os
import tomllib
from pathlib import Path

from tests.package.checks import check_installed, run_shell
from tests.support.manual import examples
from tools.installation import PROJECT, Installation

(INSTALL,) = examples("With pgxn")
# pgxn runs these two as programs. The copy spares compiling the dependencies, as long as cargo sees
# the same CPATH and PG_CONFIG as in the checkout.
PROGRAMS = {
    "sudo": 'exec "$@"',
    "seeded-make": """
        test -d target || { mkdir target && cp -pR "$project/target/release" target; }
        CPATH=$project/tools/include exec make "$@" PG_CONFIG="$pg_config"
    """,
}
SEEDED_PGXN = """
    pgxn() { command pgxn "$1" --make seeded-make "${@:2}"; }
"""


def test_meta_json_describes_this_version() -> None:
    meta = json.loads((PROJECT / "META.json").read_text())
    package, program = (
        tomllib.loads((PROJECT / path / "Cargo.toml").read_text())["package"]
        for path in [".", "migrate"]
    )
    assert program["version"] == package["version"]
    extension = meta["provides"][package["name"]]
    assert meta["version"] == extension["version"] == package["version"]
    assert (PROJECT / extension["file"]).exists()
    assert (PROJECT / extension["docfile"]).exists()


def test_pgxn_installs_the_archive(
    bare: Installation, installation: Installation, tmp_path: Path
) -> None:
    for name, script in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DESTDIR": bare.root}
    variables |= {"project": PROJECT, "pg_config": bare.pg_config}
    run_shell(SEEDED_PGXN + INSTALL, PROJECT, **variables)
    check_installed(bare, installation)
