"""A database made with a released version's own library opens in this one."""

import shutil
import subprocess

import pytest

from tests.operations import shop
from tests.support import listing
from tools.installation import PROJECT, output_of, private_installation
from tools.server import running_server

RELEASES = {"0.1.0": "61c7105083a07c571ae752b9bfc3b3bebb57ba24"}

# Views that somebody copied from the plans of 0.1.0.
HELPERS = """
    CREATE VIEW by_helpers AS SELECT
        count(*) FILTER (WHERE id >= objectid_lower_bound(timestamptz '2040-01-01', true)) AS a,
        count(*) FILTER (WHERE id <= objectid_upper_bound(timestamp '2040-01-01', false)) AS b,
        count(*) FILTER (WHERE id >= objectid_lower_bound(date '2040-01-01', false)) AS c,
        count(*) FILTER (WHERE id <= objectid_upper_bound(tstzrange(NULL, '2040-01-01'))) AS d
    FROM orders
    WHERE objectid_recheck(customer IS NOT NULL)
      AND objectid_recheck(objectid_timestamp(id) > '2000-01-01', objectid_timestamp(id));
    CREATE VIEW days AS
    SELECT day, inclusive, objectid_day_lower_bound(day, inclusive),
           objectid_day_upper_bound(day, inclusive)
    FROM unnest('{-infinity,1969-12-31,1970-01-01,2006-10-28,2006-10-29,2025-03-09,2106-02-07,
                  2106-02-08,5874897-12-31,infinity}'::date[]) day,
         unnest('{t,f}'::bool[]) inclusive;
"""
IN_2040 = "FROM ranged WHERE date_trunc('year', objectid_timestamp(id)) = '2040-01-01'"
ANSWERS = f"""
    SET TimeZone = 'America/St_Johns';
    TABLE by_helpers; TABLE days; SELECT count(*) {IN_2040};
    SELECT count(*) FROM hashed JOIN orders USING (id) WHERE hashed.id = {shop.seeded_id(5)};
"""


def contents(server, database="postgres"):
    return shop.rows(server, database), server.psql(ANSWERS, database)


def uses_the_key_for_steps(server, database="postgres"):
    return "Index Cond" in server.psql(
        f"SET enable_seqscan = off; EXPLAIN SELECT {IN_2040}", database
    )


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


@pytest.mark.parametrize("version", RELEASES)
def test_before_the_update_after_it_and_from_a_dump(version, tmp_path):
    with private_installation(with_extension=False) as installation:
        source = checkout(RELEASES[version], tmp_path / "source")
        installation.install_extension(source)
        shutil.rmtree(source)
        with running_server(installation) as server:
            server.psql("CREATE EXTENSION objectid")
            shop.create(server)
            server.psql(HELPERS)
            assert server.psql(r"\dx objectid").split("|")[1] == version
            expected, dump = contents(server), server.run("pg_dump")
            library = installation.copied("--pkglibdir") / "objectid.so"
            assert "objectid_step_lower_bound" not in output_of("nm", "--dynamic", library)

            server.stop()
            installation.install_extension()
            server.start()
            assert contents(server) == expected
            assert not uses_the_key_for_steps(server)
            server.psql("CREATE DATABASE not_updated TEMPLATE postgres", "template1")
            shop.check_usable(server, "not_updated")

            server.psql("ALTER EXTENSION objectid UPDATE; CREATE DATABASE restored")
            server.psql(dump, "restored")
            for database in ["postgres", "restored"]:
                assert listing.catalog(server, database) == listing.recorded_catalog(
                    installation.major
                )
                assert contents(server, database) == expected
                assert uses_the_key_for_steps(server, database)
                server.psql(shop.CHANGES, database)
                shop.check_usable(server, database)
