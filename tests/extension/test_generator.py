"""The generator in real backends. Its arithmetic is tested in src/id/generator.rs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from tools.installation import output_of
from tools.server import running_server

GENERATE = "SELECT objectid_generate() FROM generate_series(1, %s)"


def generate(connection, count):
    return [id for (id,) in connection.execute(GENERATE, [count])]


def strictly_increase(ids):
    return ids == sorted(set(ids))


@pytest.fixture(scope="module", params=["", "objectid"], ids=["on demand", "preloaded"])
def dsn(request, installation):
    with running_server(installation, {"shared_preload_libraries": request.param}) as server:
        server.psql("CREATE EXTENSION objectid")
        yield server.dsn()


def test_concurrent_backends_share_no_seed_and_no_id(dsn):
    with ExitStack() as stack, ThreadPoolExecutor(40) as pool:
        connections = [stack.enter_context(psycopg.connect(dsn)) for _ in range(40)]
        batches = list(pool.map(lambda connection: generate(connection, 5000), connections))
    assert all(strictly_increase(batch) for batch in batches)
    assert len({id for batch in batches for id in batch}) == 40 * 5000
    assert len({batch[0][8:18] for batch in batches}) == 40
    assert len({batch[0][18:] for batch in batches}) > 35


def test_parallel_workers_share_no_seed_with_the_leader(dsn):
    with psycopg.connect(dsn) as connection:
        (leader,) = generate(connection, 1)
        connection.execute(
            "CREATE TABLE rows WITH (parallel_workers = 3) AS SELECT generate_series(1, 300000);"
            "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"
            "SET max_parallel_workers_per_gather = 3; SET parallel_leader_participation = off"
        )
        ids = [id for (id,) in connection.execute("SELECT objectid_generate() FROM rows")]
    assert len(set(ids)) == 300_000
    workers = {id[8:16] for id in ids}
    assert len(workers) > 1
    assert leader[8:16] not in workers


def test_the_counter_wraps_and_carries(db):
    # However the counter starts, it wraps once in 2^24 ids.
    first, count, last = db.execute(
        "SELECT min(id), count(*), max(id)"
        " FROM (SELECT objectid_generate() AS id, generate_series(0, 1 << 24)) AS ids"
    ).fetchone()
    assert count == 2**24 + 1
    assert last[18:] == first[18:]
    assert int(last[8:18], 16) == int(first[8:18], 16) + 1


def test_ids_carry_the_wall_clock_not_the_transaction_time(db):
    # Long enough to cross a second boundary, where a coarse clock would lag.
    db.execute("""
        DO $$
        DECLARE before timestamptz; made timestamptz;
        BEGIN
            WHILE clock_timestamp() < now() + '1.1 s' LOOP
                before := clock_timestamp();
                made := objectid_timestamp(objectid_generate());
                ASSERT made BETWEEN date_trunc('second', before) AND clock_timestamp();
            END LOOP;
            ASSERT made > now();
        END $$""")


def test_backfills_are_unique_and_leave_the_clock_alone(db):
    distinct, is_now = db.execute(
        "SELECT count(DISTINCT id), objectid_timestamp(objectid_generate()) <= clock_timestamp()"
        " FROM (SELECT unnest(ARRAY[objectid_generate(time), objectid_generate()]) AS id"
        " FROM generate_series(1, 1000), unnest(ARRAY[now(), '2100-01-01']) AS time) AS ids"
    ).fetchone()
    assert (distinct, is_now) == (4000, True)


def test_a_clock_that_steps_back_is_waited_for(installation):
    library = output_of("faketime", "now", "printenv", "LD_PRELOAD")
    # A relative path is in the data directory, where the server may read.
    faked = ["FAKETIME_TIMESTAMP_FILE=../clock", "FAKETIME_NO_CACHE=1", f"LD_PRELOAD={library}"]
    with running_server(installation, under=["env", *faked]) as server:
        server.psql("CREATE EXTENSION objectid")
        with psycopg.connect(server.dsn(), autocommit=True) as connection:

            def id_with_clock_at(offset):
                (server.directory / "clock.new").write_text(offset)
                (server.directory / "clock.new").rename(server.directory / "clock")
                return generate(connection, 1)[0]

            ids = [id_with_clock_at(offset) for offset in ["+0", "+2h", "+1h", "-1d", "+3h"]]
            with pytest.raises(psycopg.errors.DatetimeFieldOverflow, match="system clock"):
                id_with_clock_at("+200y")
            ids.append(id_with_clock_at("+0"))
    assert strictly_increase(ids)
    assert [round((int(id[:8], 16) - int(ids[0][:8], 16)) / 3600) for id in ids] == [
        0,
        2,
        2,
        2,
        3,
        3,
    ]
    assert ids[1][:8] == ids[2][:8] == ids[3][:8]
