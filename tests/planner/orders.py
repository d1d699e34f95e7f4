"""The tables that the tests of the rewrite read: an order every half hour of 2025."""

ORDERS = 365 * 48

ON_MARCH_10 = "objectid_timestamp(id) >= '2025-03-10' AND objectid_timestamp(id) < '2025-03-11'"


def create_orders(db, schema="public", id_type="objectid"):
    db.execute(f"""
        CREATE TABLE orders (id {schema}.{id_type} PRIMARY KEY, customer int, note text);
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
