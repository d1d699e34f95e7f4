"""A user's own index, partition key, CHECK or statistics on objectid_timestamp(id) keep working."""

import pytest

from tests.support.orders import ON_MARCH_10, create_months
from tests.support.plans import assert_reads_only, count, plan, reading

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


@pytest.mark.parametrize(
    ("predicate", "condition"),
    [
        (IN_MARCH, f"{T} IN ('2025-03-10', '2025-03-11')"),
        ("id >= objectid_min('2025-03-01') AND id < objectid_min('2025-04-01')", ON_MARCH_10),
        (f"{T} IS NOT NULL", ON_MARCH_10),
    ],
)
def test_a_partial_index_serves_either_spelling(shop, predicate, condition):
    shop.execute(
        f"CREATE TABLE t AS TABLE orders; CREATE INDEX i ON t (customer) WHERE {predicate}"
    )
    query = f"SELECT id FROM t WHERE customer = 64 AND {condition}"
    assert (reading(shop, query).indexes, count(shop, query)) == ({"i"}, 1)


def test_a_partial_index_that_lacks_some_of_the_rows_is_not_used(shop):
    shop.execute("""
        CREATE TABLE t AS TABLE orders;
        CREATE INDEX ON t (customer) WHERE id > objectid_max('2025-03-10');
        CREATE INDEX ON t (customer) WHERE id::text LIKE '6%f'
    """)
    query = f"SELECT id FROM t WHERE customer = 64 AND {ON_MARCH_10}"
    assert (reading(shop, query).indexes, count(shop, query)) == (set(), 1)


def test_a_partial_index_is_still_read_alone(shop):
    shop.execute(f"CREATE INDEX ON orders (customer) WHERE {IN_MARCH}; SET enable_bitmapscan = off")
    query = f"SELECT customer FROM orders WHERE customer = 40 AND {IN_MARCH}"
    assert plan(shop, query)["Node Type"] == "Index Only Scan"


def test_an_index_gives_its_order_within_one_time(shop):
    shop.execute(f"""
        INSERT INTO orders SELECT objectid_generate('2025-03-10'), generate_series(1, 5000);
        CREATE INDEX ON orders ({T}, customer); ANALYZE orders
    """)
    assert_reads_only(
        shop, f"SELECT * FROM orders WHERE {T} = '2025-03-10' ORDER BY customer LIMIT 1", 1
    )


def test_a_constant_is_carried_across_a_join(shop):
    create_months(shop, "by_time", "orders", key=T, bound="")
    query = """
        SELECT * FROM orders o JOIN by_time b ON objectid_timestamp(o.id) = objectid_timestamp(b.id)
        WHERE objectid_timestamp(o.id) = '2025-03-10'
    """
    found = reading(shop, query)
    assert (found.planned, found.rows) == ({"orders", "by_time_3"}, 2)


def test_statistics_on_the_time_and_another_column(shop):
    shop.execute(f"""
        CREATE TABLE t AS SELECT objectid_generate(to_timestamp(n % 10)) AS id, n % 10 AS kind
        FROM generate_series(1, 10000) n;
        CREATE STATISTICS together (mcv) ON ({T}), kind FROM t; ANALYZE t
    """)
    assert plan(shop, f"SELECT * FROM t WHERE {T} = 'epoch' AND kind = 0")["Plan Rows"] == 1000


def test_a_partition_key(shop):
    create_months(shop, "by_time", "orders", key=T, bound="")
    found = assert_reads_only(shop, f"SELECT * FROM by_time WHERE {ON_MARCH_10}", 48)
    assert found.planned == {"by_time_3"}
    query = f"SELECT * FROM by_time WHERE {T} = (SELECT timestamptz '2025-03-10')"
    assert assert_reads_only(shop, query, 1).scanned == {"by_time_3"}


@pytest.mark.parametrize("index", ["(customer)", f"({T})"])
def test_a_partition_key_is_estimated_well(shop, index):
    create_months(shop, "by_time", "orders", key=T, bound="")
    shop.execute(f"CREATE INDEX ON by_time {index}; ANALYZE by_time")
    assert 24 <= plan(shop, f"SELECT * FROM by_time WHERE {ON_MARCH_10}")["Plan Rows"] <= 96


def test_a_partition_key_on_another_columns_time_leaves_the_estimate_alone(shop):
    shop.execute("""
        CREATE TABLE t (id objectid, other objectid) PARTITION BY RANGE (objectid_timestamp(other));
        CREATE TABLE rest PARTITION OF t DEFAULT; INSERT INTO t SELECT id, id FROM orders; ANALYZE t
    """)
    assert 24 <= plan(shop, f"SELECT * FROM t WHERE {ON_MARCH_10}")["Plan Rows"] <= 96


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


@pytest.mark.parametrize(
    ("key", "limit"), [("id", "objectid_min('2025-02-01')"), (T, "'2025-02-01'")]
)
def test_inheritance_children_are_excluded_by_their_checks(shop, key, limit):
    shop.execute(f"""
        CREATE TABLE parent (id objectid);
        CREATE TABLE early (CHECK ({key} < {limit})) INHERITS (parent);
        CREATE TABLE late (CHECK ({key} >= {limit})) INHERITS (parent)""")
    assert reading(shop, f"SELECT * FROM parent WHERE {ON_MARCH_10}").planned == {"parent", "late"}


def test_partitions_by_id_below_another_key(shop):
    shop.execute("""
        CREATE TABLE by_kind (id objectid, kind integer) PARTITION BY LIST (kind);
        CREATE TABLE kind PARTITION OF by_kind DEFAULT PARTITION BY RANGE (id);
        CREATE TABLE early PARTITION OF kind
            FOR VALUES FROM (MINVALUE) TO (objectid_min('2025-02-01'));
        CREATE TABLE late PARTITION OF kind
            FOR VALUES FROM (objectid_min('2025-02-01')) TO (MAXVALUE)""")
    for condition in [ON_MARCH_10, f"{T}::date = '2025-03-10'"]:
        assert reading(shop, f"SELECT * FROM by_kind WHERE {condition}").planned == {"late"}


def test_a_plan_does_not_depend_on_what_else_the_query_mentions(shop):
    shop.execute(f"""
        CREATE FUNCTION inlined(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN $1;
        CREATE INDEX ON orders (customer) WHERE {IN_MARCH};
        ALTER TABLE orders DROP CONSTRAINT orders_pkey
    """)
    where = "customer = 40 AND id BETWEEN objectid_min('2025-03-02') AND objectid_min('2025-03-30')"
    plans = [
        plan(shop, f"SELECT {output} FROM orders WHERE {where}")
        for output in ["id", T, "inlined(customer)"]
    ]
    assert len({(found["Node Type"], found["Plan Rows"]) for found in plans}) == 1


@pytest.mark.parametrize("setting", ["on", "off"])
@pytest.mark.parametrize("method", ["btree", "hash", "brin"])
def test_an_expression_index_of_any_method(shop, method, setting):
    shop.execute(f"""
        CREATE TABLE t AS TABLE orders; CREATE INDEX ON t USING {method} ((customer + 1));
        CREATE INDEX ON t USING {method} ({T}); ANALYZE t;
        SET objectid.enable_time_bounds = {setting}; SET enable_seqscan = off
    """)
    for condition, rows in [("customer + 1 = 5", 176), (f"{T} = '2025-03-10'", 1)]:
        query = f"SELECT * FROM t WHERE {condition}"
        assert (len(reading(shop, query).indexes), count(shop, query)) == (1, rows)


def test_checks_that_exclude_every_member_of_a_lateral_union(shop):
    shop.execute("CREATE TABLE early (id objectid CHECK (id < objectid_min('2025-01-01')))")
    member = "SELECT id, o.customer FROM early"
    query = f"""
        SELECT * FROM orders o LEFT JOIN LATERAL ({member} UNION ALL {member}) s
            ON objectid_timestamp(s.id) > '2030-01-01'
        WHERE o.customer = 4
    """
    assert count(shop, query) == 176
