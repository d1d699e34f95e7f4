"""What can be seen on Debian of how the build behaves on other systems."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.package.checks import SCRIPTS, installed_files, run_shell
from tools.installation import PROJECT, Installation, fetch, output_of


def programs_without(directory: Path, *prefixes: str) -> str:
    """A PATH like this one, less the programs whose names start so."""
    places = [Path(place) for place in os.environ["PATH"].split(":")]
    programs = {file.name: file for place in reversed(places) for file in place.glob("*")}
    for name, file in programs.items():
        if not name.startswith(prefixes):
            (directory / name).symlink_to(file)
    return str(directory)


def test_tarball_is_made_without_dpkg_or_apt(installation: Installation, tmp_path: Path) -> None:
    pattern = f"dist/objectid-*-pg{installation.major}-linux-*.tar.gz"
    for stale in PROJECT.glob(pattern):
        stale.unlink()
    path = programs_without(tmp_path, "dpkg", "apt")
    subprocess.run(
        ["bash", "-euc", "tools/need build; make tarball"],
        cwd=PROJECT,
        env=os.environ | {"PATH": path, "PG_CONFIG": installation.pg_config},
        check=True,
    )
    (tarball,) = PROJECT.glob(pattern)
    with tarfile.open(tarball) as archive:
        packed = sorted(Path(member.name).name for member in archive if member.isfile())
    extras = ["CHANGELOG.md", "copyright", "objectid-migrate"]
    extras += [Path(script).name for script in SCRIPTS]
    assert packed == sorted([*extras, *installed_files(installation)])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("PG_CONFIG=pg_config", "Missing, by their Debian names: postgresql-server-dev-all"),
        ("PG_CONFIG=/absent/pg_config", "PG_CONFIG names /absent/pg_config, which did not run"),
    ],
)
def test_without_postgresql_or_apt_make_says_why(
    setting: str, message: str, tmp_path: Path
) -> None:
    path = programs_without(tmp_path, "dpkg", "apt", "pg_config")
    result = subprocess.run(
        ["make", setting],
        cwd=PROJECT,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode != 0
    assert message in result.stderr


@pytest.mark.parametrize(("major", "name"), [(15, "objectid.so"), (16, "objectid.dylib")])
def test_library_has_the_name_that_macos_servers_load(
    major: int, name: str, installation: Installation, tmp_path: Path
) -> None:
    """Only `uname` is macOS's here, and any library will do to see what it is called."""
    uname = tmp_path / "uname"
    uname.write_text("#!/bin/sh\necho Darwin\n")
    uname.chmod(0o755)
    library = shutil.copy(installation.copied("--pkglibdir") / "objectid.so", tmp_path / "built")
    pg_config = "pg_config" if major == 15 else fetch(f"postgresql-{major}") / "pg_config"
    stage = tmp_path / "stage"
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "DESTDIR": stage, "library": library}
    make = 'make PG_CONFIG="$pg_config" LIBRARY="$library" --assume-old="$library"'

    run_shell(f"{make} install", PROJECT, pg_config=pg_config, **variables)
    libraries = stage / output_of(pg_config, "--pkglibdir").lstrip("/")
    assert [path.name for path in libraries.iterdir()] == [name]
    run_shell(f"{make} uninstall", PROJECT, pg_config=pg_config, **variables)
    assert list(libraries.iterdir()) == []


@pytest.mark.parametrize("goal", [[], ["install"]], ids=str)
def test_building_names_the_command_and_runs_no_apt(goal: list[str], tmp_path: Path) -> None:
    path = programs_without(tmp_path, "apt-get", "pg_config")
    (tmp_path / "apt-get").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "apt-get").chmod(0o755)
    result = subprocess.run(
        ["make", *goal, "PG_CONFIG=pg_config"],
        cwd=PROJECT,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert "first run: sudo apt-get install postgresql-server-dev-all" in result.stderr
    assert result.returncode != 0
    assert not (tmp_path / "ran").exists()
