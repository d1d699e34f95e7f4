"""Every pair of a value and a column's type is exact, or is a problem. Python says which."""

import json
import math
import random
from collections import Counter
from decimal import Decimal
from functools import partial

import pytest
from bson import DBRef, Decimal128, json_util

from tests.migration import samples
from tests.migration.oracle import assert_same, random_documents
from tests.migration.program import encode, oid
from tests.migration.samples import TIMES, TYPES
from tests.support.documents import random_value
from tests.support.seeds import seeds

COLUMNS = {f"c{place}": type for place, type in enumerate(TYPES)}
# Only the server can tell whether these take a value.
SERVERS_OWN = {"inet", "positive", "positive[]"}


def read(column, type):
    """SQL for the column in a form that Python compares exactly."""
    if type.startswith("json"):
        return f"to_jsonb({column})::text"
    if type.endswith("[]"):
        elements = f"ARRAY(SELECT {read('e', type[:-2])} FROM unnest({column}) AS e)"
        return f"CASE WHEN {column} IS NOT NULL THEN {elements} END"
    if type in TIMES:
        return f"extract(epoch FROM {column}) * 1000"
    cast = {"real": "float8", "positive": "numeric"}
    cast |= dict.fromkeys(["objectid", "mood", "inet", "time"], "text")
    return f"{column}::{cast[type]}" if type in cast else column


class Json(str):
    """Its numbers are compared exactly, whatever their scale."""


def same(found, expected):
    if isinstance(expected, Json):
        exact = partial(json.loads, parse_int=Decimal, parse_float=Decimal)
        return exact(found or "null") == exact(expected)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(same, found, expected))
    if isinstance(expected, float):
        return repr(found) == repr(expected)
    if isinstance(expected, Decimal):
        return math.isnan(found) if expected.is_nan() else Decimal(found) == expected
    return found == expected


def canonical_json(value):
    return json_util.dumps(value, json_options=json_util.CANONICAL_JSON_OPTIONS)


@pytest.fixture
def matrix(migration):
    """Each value, and by type what its column must hold."""
    migration.sql(samples.CREATE_TYPES)
    migration.environment |= {"PGTZ": "Asia/Kathmandu", "PGDATESTYLE": "SQL, DMY"}
    columns = ", ".join(map(" ".join, COLUMNS.items()))
    migration.sql(f"CREATE TABLE t (_id int PRIMARY KEY, {columns})")
    values = samples.values(0)
    texts = [canonical_json(getattr(value, "meaning", value)) for value in values]
    plain = migration.sql("SELECT objectid_plain_json(unnest(%s::text[])::jsonb)::text", texts)
    return [
        (
            value,
            samples.fits(value)
            | dict.fromkeys(["jsonb", "json"], Json(as_json))
            | ({"jsonb[]": Json(as_json)} if isinstance(value, list) else {}),
        )
        for value, (as_json,) in zip(values, plain, strict=True)
    ]


def dump(migration, matrix, is_wanted):
    """Each document has its value under the keys of the wanted types. Returns their counts."""
    keys = [[c for c, type in COLUMNS.items() if is_wanted(type, fits)] for _, fits in matrix]
    documents = [{"_id": n} | dict.fromkeys(keys[n], matrix[n][0]) for n in range(len(matrix))]
    migration.dump("t", map(samples.document, documents))
    return Counter(key for each in keys for key in each)


def test_what_fits_is_exact_and_verifies(each_edition, migration, matrix):
    dump(migration, matrix, lambda type, fits: type in fits)
    migration.run()
    selected = ", ".join(read(*column) for column in COLUMNS.items())
    rows = migration.sql(f"SELECT {selected} FROM t ORDER BY _id")
    assert [
        (value, type, found)
        for (value, fits), row in zip(matrix, rows, strict=True)
        for type, found in zip(TYPES, row, strict=True)
        if not same(found, fits.get(type))
    ] == []


def test_what_does_not_fit_is_listed_before_any_row(each_edition, migration, matrix):
    misfits = dump(migration, matrix, lambda type, fits: type not in {*fits, *SERVERS_OWN})
    listed = Counter()
    for problem in migration.problems():
        listed[problem["path"]] += problem["count"]
        assert problem["remedy"] and problem["id"].isdigit()
    assert listed == misfits
    assert migration.value("SELECT count(*) FROM t") == 0


def test_the_server_judges_other_types_and_domains(migration):
    migration.sql(samples.CREATE_TYPES)
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, a inet, b inet[], n positive)")
    bad = [{"a": "10.0.0.1/32"}, {"a": "x"}, {"b": ["::0001"]}, {"n": -1}]
    good = {"_id": 9, "a": "10.0.0.1", "b": ["::1", None], "n": 1}
    migration.dump("t", [{"_id": n} | fields for n, fields in enumerate(bad)] + [good])
    assert sorted(problem["id"] for problem in migration.problems()) == ["0", "1", "2", "3"]
    migration.dump("t", [good])
    migration.run("run", "--restart")
    assert migration.export("t") == [good]


@pytest.mark.parametrize("seed", seeds(6))
def test_any_documents_load_into_their_own_plan_and_come_back(migration, seed):
    rng = random.Random(seed)
    migration.database.install(["extension", "portable"][seed % 2])
    collections = {
        name: random_documents(rng, 40) for name in ["a", "A", 'it\'s "b"/..', "pg_class"]
    }
    for name, documents in collections.items():
        migration.dump(name, documents)
    nested = ["--nested=jsonb"] * (seed % 3 == 2)
    migration.run("plan", "--plan=plan", *nested)
    migration.run("run", *rng.choice([["--plan=plan"], nested]))
    for name, documents in collections.items():
        assert_same(migration.export(name), documents)


def test_one_form_at_each_path_comes_back_byte_for_byte(each_edition, migration):
    """From columns, and from jsonb, which has no negative zero and writes out every exponent."""
    values = [v for v in samples.values(1) if not isinstance(v, list) and repr(v) != "-0.0"]
    values = [v for v in values if "E+" not in repr(v) and v != {}]
    inner = samples.document({f"k{n}": value for n, value in enumerate(values)})
    document = samples.document({"_id": oid(1), "mixed": [inner, 1], "lines": [inner]})
    migration.dump("t", [document])
    migration.run()
    assert migration.tables() == {"t", "t__lines"}
    migration.run("export", "back")
    assert (migration.folder / "back/t.bson").read_bytes() == document.raw


@pytest.mark.parametrize("seed", seeds(1))
def test_jsonb_is_what_objectid_plain_json_gives(each_edition, migration, seed):
    rng = random.Random(seed)
    values = [random_value(rng, 3)[0] for _ in range(100)] + [DBRef("a", oid(1))]
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, v jsonb)")
    migration.dump("t", [{"_id": n, "v": [value]} for n, value in enumerate(values)])
    migration.run()
    query = """SELECT v = objectid_plain_json(given::jsonb)
               FROM unnest(%s::text[]) WITH ORDINALITY AS g (given, n) JOIN t ON _id = n - 1"""
    assert migration.sql(query, [canonical_json([v]) for v in values]) == [(True,)] * len(values)
    assert_same(migration.export("t"), [{"_id": n, "v": [v]} for n, v in enumerate(values)])


def test_a_double_halfway_between_two_texts_gets_the_even_one(migration):
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, j jsonb, n numeric, s text)")
    double = 799913706932904.25
    migration.dump("t", [{"_id": 1, "j": double, "n": double, "s": double}])
    migration.run()
    assert migration.sql("SELECT j::text, n::text, s FROM t") == [("799913706932904.2",) * 3]


def test_a_large_decimal_among_doubles_in_jsonb_does_not_return_as_a_double(migration):
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, v jsonb)")
    values = [0.5, 2.0**53, 7.6257800744159e18, Decimal128("7625780074415900000")]
    migration.dump("t", [{"_id": 1, "v": values}])
    migration.run()
    assert migration.export("t") == [{"_id": 1, "v": values}]


def test_json_keeps_the_order_of_keys(each_edition, migration):
    document = {"_id": 1, "steps": {"welcome": 1, "address": 2, "pay": 3}}
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, steps json)")
    migration.dump("t", [document])
    migration.run()
    assert list(migration.value("SELECT steps FROM t")) == list(document["steps"])
    assert list(map(encode, migration.export("t"))) == [encode(document)]
    migration.sql("UPDATE t SET steps = steps::jsonb")
    assert migration.run("verify", status=1)["differences"][0]["path"] == "steps"
