"""The tables that the tests of the rewrite read: an order every half hour of 2025."""

import random

ORDERS = 365 * 48
BUSY_ORDERS = 10 * ORDERS

ON_MARCH_10 = "objectid_timestamp(id) >= '2025-03-10' AND objectid_timestamp(id) < '2025-03-11'"


def create_orders(db, schema="pg_catalog", id_type=None):
    id_type = id_type or f"{schema}.objectid"
    db.execute(f"""
        CREATE TABLE orders (id {id_type} PRIMARY KEY, customer int, note text);
        INSERT INTO orders
        SELECT {schema}.objectid_from_parts(
            timestamptz '2025-01-01 UTC' + n * interval '30 minutes', 'abcde', n), n % 100
        FROM generate_series(0, {ORDERS - 1}) n;
        ANALYZE orders
    """)


def create_months(db, table, source, key="id", bound="objectid_min"):
    """Copies `source` into the monthly partitions `table`_1 to `table`_12."""
    db.execute(f"CREATE TABLE {table} (LIKE {source}) PARTITION BY RANGE ({key})")
    for month in range(1, 13):
        start = f"timestamptz '2025-{month}-01'"
        db.execute(f"""
            CREATE TABLE {table}_{month} PARTITION OF {table} (PRIMARY KEY (id))
            FOR VALUES FROM ({bound}({start})) TO ({bound}({start} + interval '1 month'))
        """)
    db.execute(f"INSERT INTO {table} TABLE {source}; ANALYZE {table}")


def create_busy_orders(db):
    """An order every three minutes: in `orders`, in `bare` without a key, and in `monthly`."""
    db.execute(f"""
        CREATE TABLE bare AS
        SELECT objectid_from_parts(to_timestamp(1735689600 + n * 180), 'abcde', n) AS id,
               n % 500 AS customer, repeat('x', 100) AS note
        FROM generate_series(0, {BUSY_ORDERS - 1}) n;
        CREATE TABLE orders AS TABLE bare;
        ALTER TABLE orders ADD PRIMARY KEY (id)
    """)
    create_months(db, "monthly", "bare")
    db.execute("VACUUM ANALYZE")


def scattered(length, step=1):
    """An array of the times of that many busy orders."""
    numbers = random.Random(length).sample(range(0, BUSY_ORDERS, step), length)
    return f"ARRAY[{', '.join(f'to_timestamp({1735689600 + n * 180})' for n in numbers)}]"
