"""The database that the tests carry from server to server, and the checks that it arrived."""

import time
from pathlib import Path

SCHEMA = (Path(__file__).parent / "shop.sql").read_text()
INDEXED_COLUMNS = ["btree", "hash", "gist", "gin", "minmax", "multi", "bloom"]
TABLES = ["customers", "orders", "indexed", "ranged_early", "ranged_late"]
TABLES += ["hashed_0", "hashed_1", "hashed_2"]


def seeded_id(number):
    """SQL for an id that depends only on the number. They cover the type's whole range."""
    return f"left(md5(({number})::text), 24)::objectid"


ROWS = f"""
    INSERT INTO customers SELECT {seeded_id("-n")}, n FROM generate_series(0, 99) n;
    INSERT INTO orders
    SELECT {seeded_id("n")}, {seeded_id("-nullif(n % 100, 7)")}, ARRAY[{seeded_id("n % 9")}, NULL]
    FROM generate_series(1, 3000) n;
    INSERT INTO hashed SELECT id FROM orders;
    INSERT INTO ranged SELECT id FROM orders;
    INSERT INTO indexed SELECT c, c, c, c, c, c, c FROM orders o(id, c) ORDER BY c;
"""

# Not the same in two runs, since some of the ids are new.
CHANGES = f"""
    INSERT INTO orders (customer) SELECT id FROM customers;
    INSERT INTO hashed SELECT FROM generate_series(1, 100);
    UPDATE orders SET id = objectid_generate(), related = related || id WHERE id < '1{"0" * 23}';
    DELETE FROM ranged WHERE objectid_timestamp(id) > '2100-01-01';
    UPDATE indexed SET gist = {seeded_id(-1)}, gin = {seeded_id(-1)} WHERE btree = {seeded_id(-2)};
    DELETE FROM indexed WHERE btree = {seeded_id(-3)};
"""


def create(server, database="postgres"):
    server.psql(SCHEMA + ROWS, database)


def rows(server, database="postgres"):
    """The number of rows and their digest, for each table, partition and view."""
    script = "".join(
        f"SELECT '{name}', count(*), md5(string_agg(t::text, '' ORDER BY t::text)) FROM {name} t;"
        for name in [*TABLES, "late_orders", "last_orders"]
    )
    return server.psql(script, database).splitlines()


def check_indexes(server, database="postgres"):
    """amcheck passes, and every kind of index finds what a scan of the table finds."""
    check = """
        SELECT count(bt_index_parent_check(oid, heapallindexed => true)) FROM pg_class
        WHERE relkind = 'i' AND relnamespace = 'public'::regnamespace
          AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
    """
    assert server.psql(check, database) == "9"
    for column in INDEXED_COLUMNS:
        query = f"SELECT count(*) FROM indexed WHERE {column} = {seeded_id(-1)}"
        scan = f"SELECT count(*) FROM indexed WHERE {column}::bytea = {seeded_id(-1)}::bytea"
        script = f"{scan}; SET enable_seqscan = off; {query}; EXPLAIN {query}"
        scanned, found, plan = server.psql(script, database).split("\n", 2)
        assert int(found) == int(scanned) > 0
        assert f"by_{column}" in plan


def check_usable(server, database="postgres"):
    """The indexes are sound, new rows get new ids, and a time range finds them by an index."""
    check_indexes(server, database)
    recent = "FROM hashed WHERE objectid_timestamp(id) BETWEEN now() - interval '1 day' AND now()"
    before = int(server.psql(f"SELECT count(*) {recent}", database))
    server.psql("INSERT INTO hashed SELECT FROM generate_series(1, 500)", database)
    assert int(server.psql(f"SELECT count(*) {recent}", database)) == before + 500
    assert "Index Cond" in server.psql(
        f"SET enable_seqscan = off; EXPLAIN SELECT {recent}", database
    )


def create_brin_on_a_domain(server, database="postgres"):
    """With as many rows as 0.2.0 could put in each index."""
    script = f"""
        CREATE DOMAIN order_id AS objectid;
        CREATE TABLE on_domain (minmax order_id, multi order_id);
        CREATE INDEX domain_minmax ON on_domain USING brin (minmax);
        CREATE INDEX domain_multi ON on_domain USING brin (multi objectid_minmax_multi_ops);
        INSERT INTO on_domain VALUES ({seeded_id(1)}, NULL);
    """
    server.psql(script, database)


def check_brin_on_a_domain(server, database="postgres"):
    new_id = seeded_id("n")
    add = f"INSERT INTO on_domain SELECT {new_id}, {new_id} FROM generate_series(1, 99) n"
    for column in ["minmax", "multi"]:
        query = f"SELECT count(*) FROM on_domain WHERE {column} = {seeded_id(50)}"
        script = f"BEGIN; {add}; SET enable_seqscan = off; {query}; EXPLAIN {query}"
        found, plan = server.psql(script, database).split("\n", 1)
        assert found == "1"
        assert f"domain_{column}" in plan


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
