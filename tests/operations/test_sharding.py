from contextlib import ExitStack

import psycopg
import pytest

from tests.support.manual import examples, run_sql, table
from tools.server import running_server

SHARD, COORDINATOR = examples("Shard with postgres_fdw")
CONDITIONS = table("Filtered locally")
SHARD_SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "shared_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": "0",
}
OLD_ROWS, NEW_ROWS = 4000, 20


@pytest.fixture(scope="module")
def shards(installation):
    with ExitStack() as stack:
        yield [stack.enter_context(running_server(installation, SHARD_SETTINGS)) for _ in range(2)]


@pytest.fixture(scope="module")
def coordinator(installation, shards):
    """It also has `unsharded`, a plain table with the same rows."""
    addresses = {}
    for n, shard in enumerate(shards):
        run_sql(shard, SHARD, remainder=n)
        addresses |= {f"host{n}": "127.0.0.1", f"port{n}": shard.port}
        addresses |= {f"password{n}": shard.password}
    with running_server(installation) as server:
        run_sql(server, COORDINATOR, **addresses)
        server.psql(f"""
            CREATE TABLE unsharded (LIKE orders);
            WITH old AS (
                INSERT INTO orders
                SELECT objectid_from_parts(
                    timestamptz '2025-01-01' + n * interval '1 hour', 'shard', n), n
                FROM generate_series(1, {OLD_ROWS}) n RETURNING *
            ), new AS (
                INSERT INTO orders (item) SELECT generate_series(1, {NEW_ROWS}) RETURNING *
            ) INSERT INTO unsharded TABLE old UNION ALL TABLE new;
        """)
        for shard in shards:
            shard.psql("ANALYZE")
        yield server


def rows_fetched(coordinator, condition):
    """How many rows the shards send for the condition, and how many of them it keeps."""
    with psycopg.connect(coordinator.dsn()) as connection:
        explain = f"EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM orders WHERE {condition}"
        top = connection.execute(explain).fetchone()[0][0]["Plan"]
    scans = [plan for plan in top.get("Plans", [top]) if plan["Node Type"] == "Foreign Scan"]
    kept = sum(scan["Actual Rows"] for scan in scans)
    return kept + sum(scan.get("Rows Removed by Filter", 0) for scan in scans), kept


def test_rows_are_spread_over_both_shards(coordinator, shards):
    held = [shard.psql("TABLE orders").splitlines() for shard in shards]
    assert sorted(held[0] + held[1]) == sorted(coordinator.psql("TABLE unsharded").splitlines())
    assert min(map(len, held)) > 0.45 * (OLD_ROWS + NEW_ROWS)


def test_key_lookup_asks_one_shard_for_one_row(coordinator):
    for id in coordinator.psql("SELECT id FROM unsharded ORDER BY id LIMIT 10").split():
        plan = coordinator.psql(f"EXPLAIN SELECT * FROM orders WHERE id = '{id}'")
        assert plan.count("Foreign Scan") == 1
        assert rows_fetched(coordinator, f"id = '{id}'") == (1, 1)


@pytest.mark.parametrize(("local", "sent"), CONDITIONS)
def test_time_condition_is_sent_in_the_form_shown(coordinator, shards, local, sent):
    query = "SELECT * FROM {} WHERE {} ORDER BY id"
    as_written = "SET objectid.enable_time_bounds = off;" + query.format("unsharded", local)
    expected = coordinator.psql(as_written)
    count = len(expected.splitlines())
    assert 0 < count < 100
    assert coordinator.psql(query.format("orders", local)) == expected
    assert coordinator.psql(query.format("orders", sent)) == expected
    assert rows_fetched(coordinator, local) == (OLD_ROWS + NEW_ROWS, count)

    starts = [shard.log.stat().st_size for shard in shards]
    assert rows_fetched(coordinator, sent) == (count, count)
    for shard, start in zip(shards, starts, strict=True):
        assert b"orders_pkey" in shard.log.read_bytes()[start:]


def test_without_the_extensions_option_every_row_is_fetched(coordinator):
    alter = "ALTER SERVER shard0 OPTIONS ({0}); ALTER SERVER shard1 OPTIONS ({0})"
    coordinator.psql(alter.format("DROP extensions"))
    try:
        assert rows_fetched(coordinator, CONDITIONS[0][1]) == (OLD_ROWS + NEW_ROWS, NEW_ROWS)
    finally:
        coordinator.psql(alter.format("ADD extensions 'objectid'"))


def test_ids_are_unique_though_the_parent_can_have_no_key(coordinator):
    with pytest.raises(RuntimeError, match="foreign table"):
        coordinator.psql("ALTER TABLE orders ADD PRIMARY KEY (id)")
    with pytest.raises(RuntimeError, match="duplicate key"):
        coordinator.psql("INSERT INTO orders TABLE unsharded LIMIT 1")


def copy_a_key_across(coordinator, shards):
    """SQL that gives a row of the first shard the id of a row of the second, and that id."""
    first, second = (shard.psql("SELECT min(id) FROM orders") for shard in shards)
    return f"UPDATE orders SET id = '{second}' WHERE id = '{first}'", second


def test_shard_refuses_a_key_that_belongs_to_another(coordinator, shards):
    update, _ = copy_a_key_across(coordinator, shards)
    with pytest.raises(RuntimeError, match="violates partition constraint"):
        coordinator.psql(update)


def test_shard_that_is_no_partition_takes_a_duplicate_which_lookups_miss(coordinator, shards):
    update, id = copy_a_key_across(coordinator, shards)
    counts = f"""
        SELECT count(*) FROM orders WHERE id = '{id}';
        SELECT count(*) FILTER (WHERE id = '{id}') FROM orders
    """
    shards[0].psql("ALTER TABLE all_orders DETACH PARTITION orders")
    try:
        assert coordinator.psql(f"BEGIN; {update}; {counts}; ROLLBACK").split() == ["1", "2"]
    finally:
        bounds = "FOR VALUES WITH (MODULUS 2, REMAINDER 0)"
        shards[0].psql(f"ALTER TABLE all_orders ATTACH PARTITION orders {bounds}")
