"""Builds the real Dockerfile on stand-in bases, with the command of docs/install.md."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.container.stand_ins import MAJOR, Buildah, make_postgres, make_rust
from tests.support.manual import blocks, examples, visible_lines
from tools.installation import PROJECT, scratch_directory

BUILD, RUN = examples("In a container")
IMAGE = RUN.split()[-1]
POSTGRES, RUST = f"postgres:{MAJOR}", "rust:1.95-slim"
# The container shares this machine's network, so the server listens only on its own socket.
START_A_SERVER = """
    export PGDATA=$(mktemp -d) PGHOST=/tmp PGTZ=UTC
    initdb --no-sync >&2 </dev/null
    pg_ctl start --log=/tmp/log --options="-c listen_addresses= -k /tmp" >&2 </dev/null
    trap 'pg_ctl stop >&2' EXIT
"""


@pytest.fixture(scope="module")
def buildah() -> Iterator[Buildah]:
    assert os.geteuid() == 0, "making the stand-in images takes root"
    with scratch_directory() as directory:
        buildah = Buildah(directory)
        make_postgres(buildah, POSTGRES)
        make_rust(buildah, RUST)
        yield buildah


def build(buildah: Buildah, *options: str) -> subprocess.CompletedProcess[str]:
    docker, verb, *arguments = shlex.split(BUILD)
    assert docker == "docker"
    command = [*buildah.command, verb, "--pull-never", *options, *arguments]
    return subprocess.run(command, cwd=PROJECT, stderr=subprocess.PIPE, text=True, check=False)


@pytest.fixture(scope="module")
def built(buildah: Buildah) -> tuple[str, Path]:
    result = build(buildah)
    assert result.returncode == 0, result.stderr
    return buildah.container(IMAGE)


def files(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def test_adds_only_the_extension_to_its_base(buildah: Buildah, built: tuple[str, Path]) -> None:
    base, result = files(buildah.container(POSTGRES)[1]), files(buildah.container(IMAGE)[1])
    assert base <= result
    added = result - base
    assert f"usr/lib/postgresql/{MAJOR}/lib/objectid.so" in added
    assert [path for path in added if not Path(path).name.startswith("objectid")] == []
    programs = {Path(path).name for path in result if "bin/" in path}
    assert "postgres" in programs
    assert programs.isdisjoint({"cc", "gcc", "clang", "cargo", "rustc", "make"})
    settings = ["inspect", "--type=image", "--format={{.OCIv1.Config.Env}} {{.OCIv1.Config.Cmd}}"]
    assert buildah(*settings, IMAGE) == buildah(*settings, POSTGRES)


def beside_a_server(buildah: Buildah, container: str, script: str, stdin: str = "") -> str:
    command = [*buildah.command, "run", "--user=postgres", container, "--"]
    command += ["bash", "-ec", START_A_SERVER + script]
    return subprocess.check_output(command, input=stdin, text=True)


def test_runs_the_readme(buildah: Buildah, built: tuple[str, Path]) -> None:
    readme = blocks("README.md")
    first = [block.language for block in readme].index("sql")
    sql, shown = readme[first : first + 2]
    psql = "psql -Xq --pset=footer=off --set=ON_ERROR_STOP=1"
    printed = beside_a_server(buildah, built[0], psql, sql.text)
    assert visible_lines(printed) == visible_lines(shown.text)


def test_runs_a_migration(buildah: Buildah, built: tuple[str, Path]) -> None:
    shutil.copytree(PROJECT / "examples/demo/shop", built[1] / "shop")
    printed = beside_a_server(buildah, built[0], "objectid-migrate run /shop")
    assert "Verified 1,120 documents" in printed


@pytest.mark.parametrize("argument", ["POSTGRES_IMAGE", "RUST_IMAGE"])
def test_argument_chooses_the_base(argument: str, buildah: Buildah) -> None:
    result = build(buildah, f"--build-arg={argument}=localhost/absent")
    assert result.returncode != 0
    assert "localhost/absent" in result.stderr
