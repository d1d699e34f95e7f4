"""A user's own index or partition key on objectid_timestamp(id) keeps working."""

import pytest

from tests.planner.orders import ON_MARCH_10, create_months
from tests.planner.plans import assert_reads_only, count, plan, reading

T = "objectid_timestamp(id)"
IN_MARCH = f"{T} >= '2025-03-01' AND {T} < '2025-04-01'"
TABLES = pytest.mark.parametrize("table", ["orders", "monthly"])


@pytest.mark.parametrize("method", ["btree", "hash"])
def test_an_index_on_the_time_alone(shop, method):
    shop.execute(f"CREATE TABLE t AS TABLE orders; CREATE INDEX ON t USING {method} ({T})")
    assert_reads_only(shop, f"SELECT * FROM t WHERE {T} = '2025-03-10'", 1)


def test_an_index_on_the_time_serves_either_side_and_joins(shop):
    shop.execute(f"CREATE TABLE t AS TABLE orders; CREATE INDEX ON t ({T}); ANALYZE t")
    shop.execute("SET enable_seqscan = off")
    assert_reads_only(shop, f"SELECT * FROM t WHERE date '2025-01-02' > {T}", 48)
    assert_reads_only(shop, f"SELECT * FROM t WHERE {T} < '2025-01-02' OR {ON_MARCH_10}", 96)
    days = "(VALUES (date '2025-01-02'), ('2025-01-03')) v (day)"
    assert_reads_only(shop, f"SELECT * FROM {days} JOIN t ON {T} < day", 48 + 96)


@TABLES
def test_an_index_with_the_time_second(shop, table):
    shop.execute(f"CREATE INDEX ON {table} (customer, {T}); ANALYZE {table}")
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE customer = 40 AND {IN_MARCH}", 15)
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE {ON_MARCH_10}", 48)


def test_an_index_on_one_partition_or_union_member(shop):
    shop.execute(f"CREATE INDEX ON monthly_3 (customer, {T}); ANALYZE monthly_3")
    for source, rows in [("monthly", 15), ("(TABLE monthly_3 UNION ALL TABLE monthly) u", 30)]:
        assert_reads_only(shop, f"SELECT * FROM {source} WHERE customer = 40 AND {IN_MARCH}", rows)


@TABLES
def test_a_partial_index(shop, table):
    shop.execute(f"CREATE INDEX ON {table} (customer) WHERE {IN_MARCH}")
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE customer = 40 AND {IN_MARCH}", 15)
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE {T} < '2025-01-02'", 48)


def test_a_partial_index_serves_a_condition_that_stays_as_written(shop):
    shop.execute(f"CREATE INDEX ON orders (customer) WHERE {IN_MARCH}")
    query = f"SELECT * FROM orders WHERE customer = 64 AND {T} IN ('2025-03-10', '2025-03-11')"
    assert (reading(shop, query).rows, count(shop, query)) == (15, 1)


def test_a_partition_key(shop):
    create_months(shop, "by_time", "orders", key=T, bound="")
    found = assert_reads_only(shop, f"SELECT * FROM by_time WHERE {ON_MARCH_10}", 48)
    assert found.planned == {"by_time_3"}
    query = f"SELECT * FROM by_time WHERE {T} = (SELECT timestamptz '2025-03-10')"
    assert assert_reads_only(shop, query, 1).scanned == {"by_time_3"}


def test_a_partition_key_is_estimated_well_with_an_index_on_it(shop):
    create_months(shop, "by_time", "orders", key=T, bound="")
    shop.execute(f"CREATE INDEX ON by_time ({T}); ANALYZE by_time")
    assert 24 <= plan(shop, f"SELECT * FROM by_time WHERE {ON_MARCH_10}")["Plan Rows"] <= 96


@TABLES
@pytest.mark.parametrize("index", [f"({T})", f"(customer, {T})", f"(customer) WHERE {IN_MARCH}"])
def test_the_rows_are_not_counted_twice(shop, table, index):
    shop.execute(f"CREATE INDEX ON {table} {index}; ANALYZE {table}")
    assert 24 <= plan(shop, f"SELECT * FROM {table} WHERE {ON_MARCH_10}")["Plan Rows"] <= 96


def test_a_partition_key_below_another(shop):
    shop.execute(f"""
        CREATE TABLE by_kind (id objectid, kind integer) PARTITION BY LIST (kind);
        CREATE TABLE kind PARTITION OF by_kind DEFAULT PARTITION BY RANGE ({T});
        CREATE TABLE early PARTITION OF kind FOR VALUES FROM (MINVALUE) TO ('2025-02-01');
        CREATE TABLE late PARTITION OF kind FOR VALUES FROM ('2025-02-01') TO (MAXVALUE)""")
    assert reading(shop, f"SELECT * FROM by_kind WHERE {ON_MARCH_10}").planned == {"late"}


def test_inheritance_children_are_excluded_by_checks_on_the_id(shop):
    shop.execute("""
        CREATE TABLE parent (id objectid);
        CREATE TABLE early (CHECK (id < objectid_min('2025-02-01'))) INHERITS (parent);
        CREATE TABLE late (CHECK (id >= objectid_min('2025-02-01'))) INHERITS (parent)""")
    assert reading(shop, f"SELECT * FROM parent WHERE {ON_MARCH_10}").planned == {"parent", "late"}
