"""No duplicates, whatever happens to a connection, its clock or its database."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.portable.editions import Database
from tools.server import empty_server

CALLS = ["objectid_generate()", "objectid_generate('2020-01-01')"]
# Stand-ins that come before pg_catalog, so that a test can make two moments or processes alike.
STAND_INS = """
    CREATE SCHEMA fake;
    CREATE FUNCTION fake.clock_timestamp() RETURNS timestamptz
        RETURN current_setting('fake.clock')::timestamptz;
    CREATE SCHEMA same_pid;
    CREATE FUNCTION same_pid.pg_backend_pid() RETURNS integer RETURN 7"""
NOON = "2030-01-01 12:00:00+00"
NOON_HEX = f"{1893499200:08x}"


def generate(connection, count, call=CALLS[0]):
    return [id for (id,) in connection.execute(f"SELECT {call} FROM generate_series(1, {count})")]


def strictly_increase(ids):
    return ids == sorted(set(ids))


def stop_clock(connection, time, schemas="fake"):
    connection.execute(
        f"SET search_path = {schemas}, pg_catalog, public; SET fake.clock = '{time}'"
    )


def test_ids_carry_the_wall_clock(portable):
    with portable.connect() as connection, connection.transaction():
        connection.execute("SELECT pg_sleep(1)")
        [(before, made, after)] = connection.execute("""
            SELECT date_trunc('second', clock_timestamp()), objectid_timestamp(objectid_generate()),
                   clock_timestamp()""")
    assert before <= made <= after


def test_concurrent_connections_with_rollbacks_and_resets(portable):
    def client(seed):
        rng, ids, backfilled = random.Random(seed), [], []
        with portable.connect() as connection:
            connection.prepare_threshold = None
            for _ in range(60):
                with connection.transaction(force_rollback=rng.random() < 0.5):
                    ids += generate(connection, 20)
                    with connection.transaction(force_rollback=rng.random() < 0.5):
                        ids += generate(connection, 20)
                        backfilled += generate(connection, 20, CALLS[1])
                # A pooler sends DISCARD ALL between clients. The seed takes chance out of it.
                connection.execute(rng.choice(["DISCARD ALL", "RESET ALL", "SELECT"]))
                connection.execute("SELECT setseed(0)")
        assert strictly_increase(ids)
        return ids + backfilled

    with ThreadPoolExecutor(16) as pool:
        ids = [id for batch in pool.map(client, range(16)) for id in batch]
    assert len(set(ids)) == len(ids) == 16 * 60 * 60


@pytest.mark.parametrize("call", CALLS)
def test_ids_rise_while_the_clock_stands_still_or_steps_back(portable, call):
    portable.psql(STAND_INS)
    ids = []
    with portable.connect() as connection:
        for time in [NOON, "2030-01-01 11:00+00", "2029-12-31 23:00+00", "2030-01-01 12:00:01+00"]:
            stop_clock(connection, time)
            ids += generate(connection, 500, call)
        assert generate(connection, 1)[0][:8] == f"{int(NOON_HEX, 16) + 1:08x}"
    assert strictly_increase(ids)


def test_ids_rise_across_midnight(portable):
    portable.psql(STAND_INS)
    ids = []
    with portable.connect() as connection:
        for day in range(1, 21):
            stop_clock(connection, f"2030-01-{day} 23:59:59.999990+00")
            ids += generate(connection, 20)
    assert strictly_increase(ids)
    assert len({id[:8] for id in ids}) == 40


@pytest.mark.parametrize("call", CALLS)
def test_microseconds_that_come_again_after_a_reset_give_new_ids(portable, call):
    portable.psql(STAND_INS)
    ids = []
    with portable.connect() as connection:
        connection.execute("SELECT setseed(0)")
        for _ in range(2):
            connection.execute("DISCARD ALL")
            stop_clock(connection, NOON)
            ids += generate(connection, 2000, call)
    assert not strictly_increase(ids), "the microseconds did not come again"
    assert len(set(ids)) == 4000


def test_copies_in_the_same_microseconds_share_no_id(bare_server, empty_database):
    """A copy on the same server, and a read-only one on another, where a pid can be the same."""

    def ids_of(connection, schemas):
        stop_clock(connection, NOON, schemas)
        connection.execute("SELECT setseed(0)")
        ids = generate(connection, 1000) + generate(connection, 1000, CALLS[1])
        assert ids[0].startswith(NOON_HEX)
        return set(ids)

    def distinct(databases, schemas):
        with ExitStack() as stack:
            connections = [stack.enter_context(database.connect()) for database in databases]
            return len(set().union(*(ids_of(connection, schemas) for connection in connections)))

    server = bare_server
    portable = empty_database(server).install("portable")
    portable.psql(STAND_INS)
    server.psql(f"CREATE DATABASE copied TEMPLATE {portable.name}")
    assert distinct([portable, portable, Database(server, "copied")], "fake") == 6000
    with empty_server(server.installation) as standby:
        backup = ["--checkpoint=fast", "--no-sync", "--no-manifest", f"--pgdata={standby.data}"]
        server.run("pg_basebackup", "--write-recovery-conf", *backup, as_owner=True)
        standby.start()
        assert distinct([portable, portable], "fake, same_pid") == 2000, "the stand-ins are unused"
        assert distinct([portable, Database(standby, portable.name)], "fake, same_pid") == 4000
