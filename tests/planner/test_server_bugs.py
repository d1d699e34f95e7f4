"""Queries that our added conditions would lead into a bug of some PostgreSQL releases.

src/pg/compat/server_bugs.rs names the releases. On the others these pass without its help.
"""

from itertools import pairwise

import psycopg
import pytest

T = "objectid_timestamp(id)"
JANUARY, FEBRUARY, MARCH = (f"objectid_min('2025-0{month}-01')" for month in (1, 2, 3))
# Two partitions whose columns are in different orders.
SHUFFLED = f"""
    CREATE TABLE p (id objectid, a int, b int) PARTITION BY RANGE (id);
    CREATE TABLE p1 (b int, a int, id objectid);
    CREATE TABLE p2 (a int, b int, id objectid);
    ALTER TABLE p ATTACH PARTITION p1 FOR VALUES FROM ({JANUARY}) TO ({FEBRUARY});
    ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM ({FEBRUARY}) TO ({MARCH});
    INSERT INTO p VALUES (objectid_min('2025-02-10'), 1, 2)
"""
# A date depends on the time zone, so it prunes only when the query starts.
IN_FEBRUARY = f"{T} >= date '2025-02-02'"


def test_a_merge_that_inserts_into_a_pruned_partition(db):
    db.execute(SHUFFLED)
    db.execute(f"""
        MERGE INTO p USING (VALUES (1), (9)) s (a) ON p.a = s.a AND {IN_FEBRUARY}
        WHEN MATCHED THEN UPDATE SET b = 3 WHEN NOT MATCHED THEN INSERT VALUES ({JANUARY}, s.a, 4)
    """)
    assert db.execute("SELECT a, b FROM p ORDER BY a").fetchall() == [(1, 3), (9, 4)]


def test_an_update_that_moves_a_row_into_a_pruned_partition(db):
    db.execute(f"{SHUFFLED}; CREATE VIEW ones AS SELECT * FROM p WHERE a = 1 WITH CHECK OPTION")
    with pytest.raises(psycopg.errors.WithCheckOptionViolation):
        db.execute(f"UPDATE ones SET id = {JANUARY}, a = 2, b = 1 WHERE {IN_FEBRUARY}")
    moved = db.execute(f"UPDATE p SET id = {JANUARY} WHERE {IN_FEBRUARY} RETURNING a, b")
    assert moved.fetchall() == [(1, 2)]


def test_the_default_partition_beside_open_ranges_of_a_second_key(db):
    db.execute(f"""
        CREATE TABLE m (tenant int, id objectid) PARTITION BY RANGE (tenant, id);
        CREATE TABLE second PARTITION OF m FOR VALUES FROM (2, MINVALUE) TO (2, MAXVALUE);
        CREATE TABLE others PARTITION OF m DEFAULT;
        INSERT INTO m SELECT generate_series(1, 3), {FEBRUARY}
    """)
    for condition in [f"tenant = 1 AND {T} > '2025-01-01'", f"tenant = 3 AND {T} < '2026-01-01'"]:
        assert db.execute(f"SELECT FROM m WHERE {condition}").rowcount == 1


def test_the_first_partition_of_two_that_start_with_one_id(db):
    first, second, third, fourth = (f"objectid_max('2025-0{month}-01')" for month in range(1, 5))
    db.execute("CREATE TABLE m (id objectid, k int) PARTITION BY RANGE (id, k)")
    edges = [f"({first}, 0)", f"({first}, 10)", f"({second}, 0)", f"({third}, 0)", f"({fourth}, 0)"]
    for n, (start, end) in enumerate(pairwise(edges)):
        db.execute(f"CREATE TABLE m{n} PARTITION OF m FOR VALUES FROM {start} TO {end}")
    db.execute(f"INSERT INTO m VALUES ({first}, 5), ({first}, 15)")
    assert db.execute(f"SELECT FROM m WHERE {T} <= '2025-01-01'").rowcount == 2


def test_a_delete_from_a_foreign_partition(db, server):
    db.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{server.directory}', port '{server.port}', dbname '{db.info.dbname}');
        CREATE USER MAPPING FOR postgres SERVER here;
        CREATE TABLE far AS SELECT objectid_min('2025-02-10') AS id;
        CREATE TABLE p (LIKE far) PARTITION BY RANGE (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM ({JANUARY}) TO ({FEBRUARY});
        CREATE FOREIGN TABLE p2 PARTITION OF p FOR VALUES FROM ({FEBRUARY}) TO ({MARCH})
            SERVER here OPTIONS (table_name 'far')
    """)
    assert db.execute(f"DELETE FROM p WHERE {IN_FEBRUARY} RETURNING id").rowcount == 1
