"""Until August 2026, PostgreSQL could prune a default partition where a null test met a range."""

import pytest

from tests.support.plans import count, reading

T = "objectid_timestamp(id)"
MONTHS = """
    CREATE TABLE {0}_january PARTITION OF {0}
        FOR VALUES FROM (objectid_min('2025-01-01')) TO (objectid_min('2025-02-01'));
    CREATE TABLE {0}_march PARTITION OF {0}
        FOR VALUES FROM (objectid_min('2025-03-01')) TO (objectid_min('2025-04-01'));
    CREATE TABLE {0}_rest PARTITION OF {0} DEFAULT;
"""
SOURCES = ["keyed", "nullable", "united", "by_pair", "of_pair", "by_year", "by_kind", "two_keys"]
NULL_TESTS = [
    "true",
    "id IS NOT NULL",
    f"{T} IS NOT NULL",
    "id = id",
    "id IS NOT NULL AND kind IS NOT NULL",
    "id IS NOT NULL OR id = objectid_min('2025-01-10')",
    f"{T} IS NOT NULL OR {T} = '2025-01-10'",
    "id > objectid_min('2025-05-01')",
    # Such a server finds these rows only by luck, through the gap between January and March.
    "id IS NOT NULL AND id IN (objectid_min('2025-02-10'), objectid_min('2025-06-10'))",
    "(id IS NOT NULL OR id = objectid_min('2025-01-10')) AND id > objectid_min('2025-01-15')",
]
CONDITIONS = [
    f"{T} >= {{late}}",
    f"{T} >= {{late}} OR {T} < '2024-12-31'",
    f"{T} IN ('2025-01-10', {{late}})",
    f"{T}::date IN ('2025-01-10', {{late}}::date)",
    f"{T} = ANY (ARRAY(SELECT {{late}}))",
    f"id IS NOT NULL OR {T} = {{late}}",
    f"(id IS NOT NULL AND {T} IN ({{late}}, '2025-01-10')) OR {T} < '2024-12-31'",
    "id::text IN (repeat('0', 24), objectid_min({late})::text)",
]
LATE = ["timestamptz '2025-06-10'", "(SELECT timestamptz '2025-06-10')"]


@pytest.fixture(scope="module")
def ids(connect, new_database):
    with connect(new_database()) as db:
        db.execute(f"""
            CREATE EXTENSION objectid;
            CREATE TABLE plain AS SELECT 2 AS kind, objectid_min(day) AS id
            FROM generate_series(timestamptz '2024-12-10', '2025-07-10', '1 month') day;

            CREATE TABLE keyed (LIKE plain, PRIMARY KEY (id)) PARTITION BY RANGE (id);
            CREATE TABLE nullable (LIKE plain) PARTITION BY RANGE (id);
            CREATE INDEX ON nullable (id);
            CREATE TABLE empty (LIKE keyed INCLUDING ALL);
            CREATE VIEW united AS TABLE keyed UNION ALL TABLE empty;

            CREATE TABLE by_pair (LIKE plain) PARTITION BY RANGE (kind, id);
            CREATE TABLE of_pair PARTITION OF by_pair
                FOR VALUES FROM (1, MINVALUE) TO (5, MINVALUE) PARTITION BY RANGE (id);
            CREATE TABLE by_year (LIKE plain) PARTITION BY RANGE (id);
            CREATE TABLE of_year PARTITION OF by_year DEFAULT PARTITION BY RANGE (id);
            CREATE TABLE by_kind (LIKE plain) PARTITION BY LIST (kind);
            CREATE TABLE of_kind PARTITION OF by_kind FOR VALUES IN (2) PARTITION BY RANGE (id);
            {"".join(map(MONTHS.format, ["keyed", "nullable", "of_pair", "of_year", "of_kind"]))}

            CREATE TABLE by_time (LIKE plain) PARTITION BY RANGE ({T});
            CREATE TABLE by_time_january PARTITION OF by_time
                FOR VALUES FROM ('2025-01-01') TO ('2025-02-01');
            CREATE TABLE by_time_rest PARTITION OF by_time DEFAULT;
            CREATE INDEX ON by_time (id);
            INSERT INTO by_time TABLE plain;

            CREATE TABLE two_keys (LIKE plain) PARTITION BY RANGE (id, kind);
            CREATE TABLE two_keys_january PARTITION OF two_keys FOR VALUES
                FROM (objectid_min('2025-01-01'), 0) TO (objectid_min('2025-02-01'), 0);
            CREATE TABLE two_keys_rest PARTITION OF two_keys DEFAULT
        """)
        for table in set(SOURCES) - {"united", "of_pair"}:
            db.execute(f"INSERT INTO {table} TABLE plain")
        yield db


@pytest.mark.parametrize("source", SOURCES)
def test_the_bounds_lose_no_row(ids, source):
    for condition in (form.format(late=late) for form in CONDITIONS for late in LATE):
        queries = [f"SELECT FROM {{}} WHERE ({test}) AND ({condition})" for test in NULL_TESTS]
        latest = "max(id) > objectid_min('2025-06-01')"
        queries.append(f"SELECT FROM {{}} WHERE {condition} HAVING {latest}")
        for query in queries:
            ids.execute("SET objectid.enable_time_bounds = off")
            expected = count(ids, query.format(source))
            assert count(ids, query.format("plain")) > 0
            ids.execute("RESET objectid.enable_time_bounds")
            assert count(ids, query.format(source)) == expected, query


@pytest.mark.parametrize("source", ["keyed", "nullable", "united", "by_time"])
@pytest.mark.parametrize("key", ["id", T])
@pytest.mark.parametrize(
    "condition", ["{0} IN ({1}, {2})", "{0} = {1} OR {0} >= {2}", "{0} >= ALL (ARRAY[{1}, {1}])"]
)
def test_the_order_loses_no_row_for_min_and_max(ids, source, key, condition):
    value = "objectid_min('{}')" if key == "id" else "timestamptz '{}'"
    where = condition.format(key, *map(value.format, ["2025-01-10", "2025-07-10"]))
    query = f"SELECT max({T}), max(id) FROM {{}} WHERE {where}"
    with ids.transaction(force_rollback=True):
        # So that a subquery for each would be the cheaper plan.
        ids.execute("SET enable_seqscan = off; SET enable_bitmapscan = off")
        ids.execute("SET cpu_operator_cost = 1")
        found, expected = (ids.execute(query.format(t)).fetchone() for t in [source, "plain"])
    assert found == expected


@pytest.mark.parametrize("source", ["keyed", "nullable", "of_kind"])
@pytest.mark.parametrize("time", ["'2025-03-10'", "(SELECT timestamptz '2025-03-10')"])
def test_only_such_a_server_opens_every_partition(ids, source, time):
    major, minor = divmod(ids.info.server_version, 10_000)
    is_mended = minor >= {15: 19, 16: 15, 17: 11, 18: 6}.get(major, 0)
    parts = ["march"] if is_mended else ["january", "march", "rest"]
    expected = {f"{source}_{part}" for part in parts}
    assert reading(ids, f"SELECT FROM {source} WHERE {T} = {time}").scanned == expected
