"""Conditions on an id's text mean what they did, and use the key."""

import itertools

import pytest

from tests.support.orders import ORDERS
from tests.support.plans import assert_reads_only, count, reading

ID = "67ce2b806162636465000cc0"
OTHER = "677485806162636465000000"


@pytest.mark.parametrize("table", ["orders", "monthly"])
@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (f"id::text = '{ID}'", 1),
        (f"'{ID}' = id::varchar", 1),
        (f"id::text = (SELECT '{ID}')", 1),
        ("id::text = 'no id'", 0),
        (f"id::text IN ('{ID}', 'no id', NULL, '{OTHER}')", 2),
        (f"id::text = ANY (ARRAY(VALUES ('{ID}'), ('no id')))", 1),
        (f"id::text IN (VALUES ('{ID}'), ('{OTHER}'))", 2),
        ("id::text LIKE '67ce%'", 37),
        ("id::text ILIKE '67CE%'", 37),
        ("id LIKE '67ce%'", 37),
        ("id ILIKE '67Ce%'", 37),
        ("NOT (id NOT LIKE '67ce%')", 37),
    ],
)
def test_the_key_is_used_in_a_connections_first_query(shop, table, condition, rows):
    assert_reads_only(shop, f"SELECT * FROM {table} WHERE {condition}", rows)


@pytest.mark.parametrize("text", [ID.upper(), f" {ID}", f'ObjectId("{ID}")'])
@pytest.mark.parametrize(
    "test", ["= '{0}'", "IN ('{0}', '')", "= '{0}' OR id::text IN ('{0}', '')"]
)
def test_only_the_ids_own_text_matches(shop, test, text):
    query = f"SELECT * FROM orders WHERE id::text {test.format(text)}"
    assert (reading(shop, query).rows, count(shop, query)) == (1, 0)


def test_a_join_on_references_of_several_kinds(shop):
    shop.execute(f"CREATE TABLE notes AS VALUES ('{ID}'), ('SKU-1'), (NULL); ANALYZE notes")
    query = "SELECT * FROM notes LEFT JOIN orders ON id::text = column1"
    assert (reading(shop, query).indexes, count(shop, query)) == ({"orders_pkey"}, 3)
    assert reading(shop, query).rows <= 3 + 1


@pytest.mark.parametrize("pattern", ["%cc0", "_7ce%", "G%"])
def test_a_pattern_without_a_prefix_reads_the_table(shop, pattern):
    assert reading(shop, f"SELECT * FROM orders WHERE id LIKE '{pattern}'").rows == ORDERS


def test_the_operators_mean_what_they_do_on_text(shop):
    operators = ["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"]
    patterns = [
        "'67ce%'",
        "'67CE%'",
        "'%c_0'",
        f"'{ID}'",
        "''",
        "NULL",
        "'6!7%' ESCAPE '!'",
        "'é%'",
    ]
    patterns += [
        "'67%'::varchar",
        "ANY ('{67ce%,%00}')",
        "repeat('%', 5000)",
        "'67C%' COLLATE \"C\"",
    ]
    results = set()
    for operator, pattern in itertools.product(operators, patterns):
        tests = f"id {operator} {pattern}, id::text {operator} {pattern}"
        results |= set(shop.execute(f"SELECT DISTINCT {tests} FROM monthly_3"))
    assert results == {(True, True), (False, False), (None, None)}
