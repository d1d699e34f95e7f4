"""The interface changes only on purpose, and an updated database equals a fresh one."""

import os
import shutil
import subprocess
import tomllib

import pytest

from tests.support import listing
from tests.support.manual import blocks
from tools.installation import PROJECT, output_of, private_installation
from tools.server import running_server

_, REGENERATE, RELEASE, ADD_VERSION = (block.text for block in blocks("docs/contributing.md"))
VERSION = tomllib.loads((PROJECT / "Cargo.toml").read_text())["package"]["version"]
RELEASED = "tests/extension/interface/released"

NEXT = "99.0.0"
NEW_FUNCTION = """
CREATE FUNCTION objectid_now() RETURNS objectid
    AS 'MODULE_PATHNAME', 'objectid_generate' LANGUAGE c PARALLEL SAFE;
"""
NEW_COST = "ALTER FUNCTION objectid_to_ejson(objectid) COST 5;\n"


def test_catalog_is_as_listed(server, db):
    found = listing.catalog(server, db.info.dbname)
    assert found == listing.recorded_catalog(server.installation.major), REGENERATE


def test_symbols_are_as_listed(installation):
    assert listing.symbols(installation) == listing.recorded_symbols(), REGENERATE


def test_crate_and_extension_have_one_version(db):
    query = "SELECT extversion FROM pg_extension WHERE extname = 'objectid'"
    assert db.execute(query).fetchone() == (VERSION,)


def test_every_upgrade_script_starts_from_a_released_version():
    starts = {script.stem.split("--")[1] for script in PROJECT.glob("sql/objectid--*--*.sql")}
    assert starts == set(released_versions(PROJECT)) - {VERSION}


@pytest.mark.parametrize(
    ("upgrade", "forgotten"),
    [
        pytest.param(NEW_FUNCTION + NEW_COST, set(), id="right"),
        pytest.param(NEW_COST, {"function objectid_now()"}, id="lacks a function"),
        pytest.param(NEW_FUNCTION, {"function objectid_to_ejson(objectid)"}, id="lacks a label"),
    ],
)
def test_updated_database_equals_a_fresh_one(upgrade, forgotten, tmp_path):
    """A made-up version follows the real ones, so each update runs the real scripts on its way."""
    with private_installation() as installation, running_server(installation) as server:
        add_version(tmp_path, upgrade)
        install_scripts(tmp_path, installation)
        server.psql("CREATE EXTENSION objectid")
        fresh = set(listing.catalog(server))
        versions = released_versions(tmp_path)
        assert VERSION in versions
        for version in versions:
            server.psql(f"""
                DROP EXTENSION objectid CASCADE;
                CREATE EXTENSION objectid VERSION '{version}';
                CREATE TABLE "in {version}" (id objectid PRIMARY KEY DEFAULT objectid_generate());
                INSERT INTO "in {version}" DEFAULT VALUES;
                ALTER EXTENSION objectid UPDATE TO '{NEXT}';
            """)
            differing = fresh.symmetric_difference(listing.catalog(server))
            assert {line.split(" | ")[0] for line in differing} == forgotten, (version, differing)


def released_versions(source):
    return [script.stem.split("--")[1] for script in source.glob(f"{RELEASED}/*.sql")]


def add_version(source, upgrade):
    """Follows docs/contributing.md in a copy of the sources."""
    for directory in ["sql", "src", "tests/extension/interface"]:
        shutil.copytree(PROJECT / directory, source / directory)
    for file in ["objectid.control", "Cargo.toml", "Cargo.lock", "Makefile"]:
        shutil.copy(PROJECT / file, source)
    (source / "migrate").mkdir()
    shutil.copy(PROJECT / "migrate/Cargo.toml", source / "migrate")
    environment = os.environ | {"next": NEXT}
    subprocess.run(["bash", "-euc", RELEASE + ADD_VERSION], cwd=source, env=environment, check=True)
    # A version that really was released counts as it was then, not as it has been edited since.
    for script in PROJECT.glob(f"{RELEASED}/*.sql"):
        shutil.copy(script, source / RELEASED)
    install, last_part = source / "sql/objectid.sql", "-- The schema\n"
    install.write_text(install.read_text().replace(last_part, NEW_FUNCTION + NEW_COST + last_part))
    with (source / f"sql/objectid--{VERSION}--{NEXT}.sql").open("a") as script:
        script.write(upgrade)


def install_scripts(source, installation):
    """The made-up version needs no new symbol, so it takes the library that is already built."""
    library = PROJECT / f"build/pg{installation.major}/objectid.so"
    settings = [f"PG_CONFIG={installation.pg_config}", f"DESTDIR={installation.root}"]
    settings += [f"LIBRARY={library}", f"--assume-old={library}"]
    output_of("make", "-C", source, "install", *settings)
    for script in source.glob(f"{RELEASED}/*.sql"):
        shutil.copy(script, installation.copied("--sharedir") / "extension")
