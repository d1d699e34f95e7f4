"""An index on `(…, id)` serves the time wherever it can do better than the key."""

import pytest

from tests.support.orders import ON_MARCH_10
from tests.support.plans import assert_reads_only, count

T = "objectid_timestamp(id)"
A_DAY = 480


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (f"SELECT * FROM orders WHERE customer = 7 AND {T} < '2025-01-04'", 3),
        (f"SELECT * FROM orders WHERE customer = 7 ORDER BY {T} DESC LIMIT 3", 3),
        (f"SELECT note FROM orders ORDER BY customer, {T} LIMIT 3", 3),
        (
            f"""SELECT note FROM generate_series(7, 8) n JOIN orders ON customer = n
                WHERE {T} < '2025-02-01'""",
            60,
        ),
        (
            f"""SELECT (SELECT max({T}) FROM orders WHERE customer = n)
                FROM generate_series(7, 8) n""",
            2,
        ),
    ],
)
def test_where_the_query_names_its_first_column(busy, query, rows):
    busy.execute("CREATE INDEX by_customer ON orders (customer, id)")
    assert assert_reads_only(busy, query, rows).indexes == {"by_customer"}


def test_where_its_first_column_is_an_expression(busy):
    busy.execute("CREATE INDEX by_group ON orders ((customer % 250), id); ANALYZE orders")
    query = f"SELECT * FROM orders WHERE customer % 250 = 7 AND {T} < '2025-01-04'"
    assert assert_reads_only(busy, query, 6).indexes == {"by_group"}


def test_where_it_is_partial(busy):
    busy.execute("CREATE INDEX of_one ON orders (note, id) WHERE customer = 7")
    query = f"SELECT id FROM orders WHERE customer = 7 AND {T} < '2025-01-04'"
    assert assert_reads_only(busy, query, 3).indexes == {"of_one"}


def test_where_it_is_partial_and_serves_one_arm_of_an_or(busy):
    busy.execute("CREATE INDEX of_one ON orders (note, id) WHERE customer = 7")
    query = f"SELECT id FROM orders WHERE {ON_MARCH_10} OR customer = 7"
    found = assert_reads_only(busy, query, count(busy, query))
    assert found.indexes == {"orders_pkey", "of_one"}


@pytest.mark.parametrize("other", ["USING hash (id)", "(id) WHERE customer = 7"])
def test_where_no_key_can_search_the_time(busy, other):
    busy.execute(f"CREATE INDEX by_customer ON bare (customer, id); CREATE INDEX ON bare {other}")
    query = f"SELECT id FROM bare WHERE {ON_MARCH_10}"
    assert assert_reads_only(busy, query, A_DAY).indexes == {"by_customer"}
