"""The .deb and the tarball that `make package` writes."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest

from tests.package.checks import SCRIPTS, check_installed, installed_files, run_shell
from tests.support.manual import examples
from tools.installation import PROJECT, output_of

INSTALL_DEB, REMOVE_DEB = examples("From a Debian package")
(INSTALL_TARBALL,) = examples("From the tarball")
NAME = "postgresql-15-objectid"
DEPENDS = ["postgresql-15", "libc6", "libgcc-s1", "libssl3"]
PRIVATE_DPKG = """
    dpkg() { command dpkg --root="$root" --log="$root/dpkg.log" --force-not-root "$@"; }
"""


@pytest.fixture(scope="module", autouse=True)
def packages():
    output_of("make", "-C", PROJECT, "package")


def test_deb_installs_runs_the_demo_and_is_removed(bare, installation):
    # This dpkg database knows only what the package should need.
    database = bare.root / "var/lib/dpkg"
    for directory in [database / "updates", database / "info"]:
        directory.mkdir(parents=True)
    present = output_of("dpkg-query", "--status", *DEPENDS)
    (database / "status").write_text(f"{present}\n")

    run_shell(PRIVATE_DPKG + INSTALL_DEB, PROJECT, root=bare.root)
    check_installed(bare, installation, bare.root / "usr/bin/objectid-migrate")
    for script in SCRIPTS:
        assert (bare.root / "usr/share" / NAME / script).read_text() == (
            PROJECT / script
        ).read_text()
    copyright = (bare.root / f"usr/share/doc/{NAME}/copyright").read_text()
    assert copyright.startswith((PROJECT / "LICENSE").read_text())
    assert "== pgrx v" in copyright and "== mongodb v" in copyright
    query = ["dpkg-query", f"--admindir={database}", "--showformat=${Depends}", "--show", NAME]
    depends = [entry.split()[0] for entry in output_of(*query).split(",")]
    assert depends == DEPENDS

    run_shell(PRIVATE_DPKG + REMOVE_DEB, PROJECT, root=bare.root)
    assert installed_files(bare) == []


def test_deb_has_no_lintian_error() -> None:
    (deb,) = PROJECT.glob(INSTALL_DEB.split()[-1])
    subprocess.run(["lintian", "--fail-on=error", deb], check=True)


def test_deb_has_the_changelog_and_names_its_packager(tmp_path: Path) -> None:
    name, address = "A $(packager) & `Co`", "packager@localhost.localdomain"
    run_shell("make deb", PROJECT, DEBFULLNAME=name, DEBEMAIL=address)
    (deb,) = PROJECT.glob(INSTALL_DEB.split()[-1])
    assert output_of("dpkg-deb", "--field", deb, "Maintainer") == f"{name} <{address}>"
    output_of("dpkg-deb", "--extract", deb, tmp_path)
    output_of("make", "-C", PROJECT, "deb")  # Leaves no made-up packager in dist/.

    documents = tmp_path / "usr/share/doc" / NAME
    changes = gzip.decompress((documents / "changelog.gz").read_bytes()).decode()
    assert changes == (PROJECT / "CHANGELOG.md").read_text()
    entry = documents / "changelog.Debian.gz"
    version = output_of("dpkg-parsechangelog", f"--file={entry}", "--show-field=Version")
    assert version == output_of("dpkg-deb", "--field", deb, "Version")
    assert f"\n## {version.removesuffix('-1')}\n" in changes


def test_tarball_installs_and_runs_the_demo(bare, installation, tmp_path):
    (tmp_path / "dist").symlink_to(PROJECT / "dist")
    assert output_of(bare.program("pg_config"), "--pkglibdir") == str(bare.copied("--pkglibdir"))
    run_shell(INSTALL_TARBALL, tmp_path, PATH=f"{bare.copied('--bindir')}:{os.environ['PATH']}")
    check_installed(bare, installation, bare.program("objectid-migrate"))
