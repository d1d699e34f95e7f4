"""A database made with a released version's own library opens in this one."""

import itertools
import shutil
import subprocess
from dataclasses import dataclass

import pytest

from tests.operations import forms, open_connection, shop
from tests.operations.owner import AS_OWNER, create_owner
from tests.support import listing
from tests.support.manual import examples, move_to
from tools.installation import PROJECT, private_installation
from tools.server import Server, running_server

RELEASES = {
    "0.1.0": "61c7105083a07c571ae752b9bfc3b3bebb57ba24",
    "0.2.0": "0a673722be3353433c7bd03f75250ce646c8757d",
    "0.3.0": "149baa071b66846730d254dc72dd6b4db3c81b58",
}
WITH_RECHECK = ["0.1.0", "0.2.0"]
SHOPS = ["in_public", "in_pg_catalog"]
(UPDATE,) = examples("Update the extension")

# Views that somebody copied from the plans of 0.1.0.
HELPERS = """
    CREATE VIEW by_helpers AS SELECT
        count(*) FILTER (WHERE id >= objectid_lower_bound(timestamptz '2040-01-01', true)) AS a,
        count(*) FILTER (WHERE id <= objectid_upper_bound(timestamp '2040-01-01', false)) AS b,
        count(*) FILTER (WHERE id >= objectid_lower_bound(date '2040-01-01', false)) AS c,
        count(*) FILTER (WHERE id <= objectid_upper_bound(tstzrange(NULL, '2040-01-01'))) AS d
    FROM orders;
    CREATE VIEW days AS
    SELECT day, inclusive, objectid_day_lower_bound(day, inclusive),
           objectid_day_upper_bound(day, inclusive)
    FROM unnest('{-infinity,1969-12-31,1970-01-01,2006-10-28,2006-10-29,2025-03-09,2106-02-07,
                  2106-02-08,5874897-12-31,infinity}'::date[]) day,
         unnest('{t,f}'::bool[]) inclusive;
"""
RECHECKED = """
    CREATE TABLE kept AS SELECT objectid_generate() AS id;
    CREATE VIEW rechecked AS SELECT id FROM kept WHERE objectid_recheck(id IS NOT NULL);
"""
IN_2040 = "FROM ranged WHERE date_trunc('year', objectid_timestamp(id)) = '2040-01-01'"
ANSWERS = f"""
    SET TimeZone = 'America/St_Johns';
    TABLE by_helpers; TABLE days; SELECT count(*) {IN_2040};
    SELECT count(*) FROM hashed JOIN orders USING (id) WHERE hashed.id = {shop.seeded_id(5)};
"""

database_numbers = itertools.count()


def version_and_schema(server, database):
    query = """
        SELECT extversion, extnamespace::regnamespace FROM pg_extension WHERE extname = 'objectid'
    """
    return server.psql(query, database).split("|")


def contents(server, database="postgres"):
    return shop.rows(server, database), server.psql(ANSWERS, database)


def uses_the_key_for_steps(server, database="postgres"):
    return "Index Cond" in server.psql(
        f"SET enable_seqscan = off; EXPLAIN SELECT {IN_2040}", database
    )


def library(installation):
    return (installation.copied("--pkglibdir") / "objectid.so").read_bytes()


def checkout(commit, directory):
    directory.mkdir()
    archive = subprocess.run(
        ["git", "-C", PROJECT, "archive", commit], check=True, capture_output=True
    )
    subprocess.run(["tar", "--extract", "-C", directory], input=archive.stdout, check=True)
    # The compiled dependencies are reused, but the library is not.
    shutil.copytree(
        PROJECT / "target/release",
        directory / "target/release",
        ignore=shutil.ignore_patterns("*objectid*"),
    )
    return directory


@dataclass
class Release:
    """A server that has this version's files, and databases that the release made."""

    version: str
    server: Server
    contents: tuple
    form_results: list
    across_the_install: tuple

    def copy(self, template):
        name = f"copy_{next(database_numbers)}"
        self.server.psql(f"CREATE DATABASE {name} TEMPLATE {template} OWNER owner")
        return name

    def restore(self, dump, database):
        """Plain dumps have the name of their database, and archives add `.dump`."""
        path = self.server.directory / dump
        if dump.endswith(".dump"):
            self.server.run("pg_restore", "--exit-on-error", f"--dbname={database}", path)
        else:
            self.server.psql(path.read_text(), database)

    def check_is_current(self, database):
        server = self.server
        recorded = listing.recorded_catalog(server.installation.major)
        assert listing.catalog(server, database) == recorded
        assert contents(server, database) == self.contents
        assert uses_the_key_for_steps(server, database)
        server.psql(shop.CHANGES, database)
        shop.check_usable(server, database)
        shop.check_brin_on_a_domain(server, database)


def create_databases(server, version):
    create_owner(server)
    for database in [*SHOPS, "forms", "rechecked"]:
        server.psql(f"CREATE DATABASE {database} OWNER owner")
        schema = "SCHEMA pg_catalog" if database == "in_pg_catalog" else "SCHEMA public"
        server.psql(f"{AS_OWNER} CREATE EXTENSION objectid {schema}", database)
    server.psql(AS_OWNER + forms.script(), "forms")
    if version in WITH_RECHECK:
        server.psql(RECHECKED, "rechecked")
        server.run("pg_dump", f"--file={server.directory}/rechecked", "rechecked")
    for database in SHOPS:
        shop.create(server, database)
        shop.create_brin_on_a_domain(server, database)
        server.psql(HELPERS, database)
        path = server.directory / database
        server.run("pg_dump", f"--file={path}", database)
        server.run("pg_dump", "--format=custom", f"--file={path}.dump", database)


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    version = request.param
    with private_installation(with_extension=False) as installation:
        source = checkout(RELEASES[version], tmp_path_factory.mktemp(version) / "source")
        installation.install_extension(source)
        shutil.rmtree(source)
        released_library = library(installation)
        with running_server(installation) as server:
            create_databases(server, version)
            assert version_and_schema(server, "in_public") == [version, "public"]
            found = contents(server, "in_public"), forms.results(server, "forms")
            across = open_connection.before_and_after(server, installation.install_extension)
            server.stop()
            assert library(installation) != released_library
            server.start()
            yield Release(version, server, *found, across)


def test_a_connection_that_is_open_during_the_install_keeps_its_answers(release):
    (answers, bounds), (later_answers, workers_bounds) = release.across_the_install
    assert later_answers == answers
    assert sum(is_parallel and rows[0] > 0 for is_parallel, rows in answers.values()) > 20
    assert workers_bounds == bounds != {}


@pytest.mark.parametrize("template", SHOPS)
def test_before_the_update(release, template):
    server, database = release.server, release.copy(template)
    assert contents(server, database) == release.contents
    shop.check_usable(server, database)


@pytest.mark.parametrize("template", SHOPS)
def test_after_the_owner_updates_it(release, template):
    database = release.copy(template)
    release.server.psql(AS_OWNER + UPDATE, database)
    assert version_and_schema(release.server, database)[1] == template.removeprefix("in_")
    release.check_is_current(database)


@pytest.mark.parametrize("suffix", ["", ".dump"], ids=["plain", "archive"])
@pytest.mark.parametrize("dumped", SHOPS)
def test_its_dump_restores_into_the_schema_that_it_names(release, dumped, suffix):
    database = release.copy("template0")
    release.restore(dumped + suffix, database)
    assert version_and_schema(release.server, database)[1] == dumped.removeprefix("in_")
    release.check_is_current(database)


def test_its_dump_restores_once_an_extension_that_is_there_already_is_dropped(release):
    database = release.copy("template0")
    release.server.psql("CREATE EXTENSION objectid", database)
    with pytest.raises(RuntimeError, match='type "public.objectid" does not exist'):
        release.restore("in_public", database)
    release.server.psql("DROP EXTENSION objectid", database)
    release.restore("in_public", database)
    release.check_is_current(database)


def test_after_the_update_and_a_move_every_form_survives_a_dump(release):
    server, updated, restored = release.server, release.copy("forms"), release.copy("template0")
    server.psql(AS_OWNER + UPDATE, updated)
    server.psql(move_to("pg_catalog"), updated)
    server.psql(AS_OWNER + server.run("pg_dump", updated), restored)
    assert forms.contents(server, restored) == forms.contents(server, updated)
    assert forms.results(server, restored) == release.form_results


@pytest.mark.parametrize("release", WITH_RECHECK, indirect=True)
def test_a_view_on_a_removed_function_stops_the_update_and_is_named(release):
    server, database = release.server, release.copy("rechecked")
    assert server.psql("SELECT count(*) FROM rechecked", database) == "1"
    with pytest.raises(RuntimeError, match="view rechecked depends on function objectid_recheck"):
        server.psql(UPDATE, database)
    assert version_and_schema(server, database) == [release.version, "public"]
    server.psql(
        "CREATE OR REPLACE VIEW rechecked AS SELECT id FROM kept WHERE id IS NOT NULL", database
    )
    server.psql(UPDATE, database)
    assert server.psql("SELECT count(*) FROM rechecked", database) == "1"


@pytest.mark.parametrize("release", WITH_RECHECK, indirect=True)
def test_a_dump_with_such_a_view_restores_whole_beside_a_function_of_that_name(release):
    server, database = release.server, release.copy("template0")
    server.psql("CREATE FUNCTION objectid_recheck(boolean) RETURNS boolean RETURN $1", database)
    release.restore("rechecked", database)
    assert server.psql("SELECT count(*) FROM rechecked", database) == "1"
