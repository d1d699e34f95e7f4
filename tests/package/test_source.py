"""Installing from the sources, with make and with cargo-pgrx."""

import os
import shutil

import pytest

from tests.package.checks import check_installed, installed_files, run_shell
from tests.support.manual import examples
from tools.installation import PROJECT, fetch, output_of, private_installation

INSTALL, UNINSTALL = examples("From source")
(PGRX_INSTALL,) = examples("With cargo-pgrx")


def test_git_clone_installs_with_no_rust_for_root_and_uninstalls(bare, installation, tmp_path):
    """The clone has what is committed, so commit a change to the interface before this runs."""
    clone = tmp_path / "objectid"
    output_of("git", "clone", "--quiet", PROJECT.as_uri(), clone)
    # Spares compiling most dependencies. The clone's newer sources are still built.
    shutil.copytree(PROJECT / "target/release", clone / "target/release")
    before = set(bare.root.rglob("*"))

    run_shell(INSTALL, clone, DESTDIR=bare.root)
    shutil.rmtree(clone / "target")
    shutil.rmtree(clone / "build")
    check_installed(bare, installation)

    run_shell(UNINSTALL, clone, DESTDIR=bare.root)
    assert set(bare.root.rglob("*")) == before


def test_destdir_need_not_exist(installation, tmp_path):
    stage = tmp_path / "a new place"
    run_shell(INSTALL, PROJECT, DESTDIR=stage)
    staged = sorted(path.name for path in stage.rglob("*") if path.is_file())
    assert staged == installed_files(installation)
    run_shell(UNINSTALL, PROJECT, DESTDIR=stage)
    assert not any(path.is_file() for path in stage.rglob("*"))


@pytest.mark.parametrize("way", ["install", "package"])
def test_cargo_pgrx_gives_the_same_extension(way, bare, installation, tmp_path):
    # The private pg_config names the private directories, so the headers must be there too.
    headers = bare.copied("--includedir")
    headers.parent.mkdir(parents=True, exist_ok=True)
    headers.symlink_to(bare.original("--includedir"))
    assert output_of(bare.program("pg_config"), "--pkglibdir") == str(bare.copied("--pkglibdir"))
    variables = {
        # One name for every private pg_config, so that cargo sees no change and builds once.
        "pg_config": "pg_config",
        "PATH": f"{bare.copied('--bindir')}:{fetch('cargo-pgrx')}:{os.environ['PATH']}",
        "PGRX_HOME": tmp_path / "pgrx",
        # cargo-pgrx has its own compiler flags, which would displace the checkout's build.
        "CARGO_TARGET_DIR": PROJECT / "build/cargo-pgrx",
        "stage": tmp_path / "stage",
        "root": bare.root,
    }
    package = """
        PGRX_PG_CONFIG_PATH=$pg_config cargo pgrx package --out-dir "$stage"
        cp -r "$stage$root/." "$root"
    """
    run_shell(PGRX_INSTALL if way == "install" else package, PROJECT, **variables)
    check_installed(bare, installation)


def test_the_program_installs_from_a_git_url_with_no_pg_config(installation, tmp_path):
    """Unoptimised, and with the checkout's compiled dependencies, to spare ten minutes."""
    (tmp_path / "pg_config").symlink_to("/bin/false")
    _, from_git = examples("objectid-migrate")
    variables = {"CARGO_TARGET_DIR": PROJECT / "target/migrate", "CARGO_INSTALL_ROOT": tmp_path}
    variables |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "repository": PROJECT.as_uri()}
    run_shell(f"{from_git.strip()} --debug", tmp_path, **variables)
    with private_installation() as fresh:
        check_installed(fresh, installation, tmp_path / "bin/objectid-migrate")


def test_the_extension_compiles_nothing_of_the_program():
    crates = output_of("cargo", "tree", "--locked", "--edges=normal,build", "--prefix=none")
    names = {line.split()[0] for line in crates.splitlines()}
    assert "pgrx" in names and names.isdisjoint({"mongodb", "pq-sys", "clap", "tokio"})
