"""What the documents become by default, and what a person can change in a plan."""

import random
import re
import uuid

import pytest
from bson import Binary, DatetimeMS, DBRef, Decimal128, Int64

from tests.migration.oracle import assert_same
from tests.migration.program import notes, oid

WORDS = [f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
TYPES = {
    "id": ([oid(1), str(oid(2)), None], "objectid"),
    "idStrings": ([str(oid(1))], "objectid"),
    "hashes": (["f" * 24], "text"),
    "upperCase": ([str(oid(1)).replace("66", "6A")], "text"),
    "whole": ([1, Int64(2**60)], "bigint"),
    "doubles": ([1, 0.5], "double precision"),
    "longsAndWholeDoubles": ([Int64(2**53 + 1), 2.0], "bigint"),
    "neither": ([Int64(2**53 + 1), 0.5], "numeric"),
    "decimals": ([Decimal128("1.10"), 1], "numeric"),
    "HTTPTime": ([DatetimeMS(1)], "timestamp with time zone"),
    "token": ([Binary.from_uuid(uuid.UUID(int=1))], "uuid"),
    "bytes": ([b"\0"], "bytea"),
    "tags": ([["a"], [], [None, "b"]], "text[]"),
    "matrix": ([[[1], [2]]], "jsonb"),
    "mixed": ([1, "1"], "jsonb"),
    "byId": ([{str(oid(1)): 1}], "jsonb"),
    "byDate": ([{"2024-03-01": 1}], "jsonb"),
    "byWord": ([{word: 1} for word in WORDS], "jsonb"),
    "owner": ([DBRef("users", oid(1)), DBRef("users", oid(2))], "objectid"),
    "owners": ([[DBRef("users", oid(1))]], "objectid[]"),
    "nothing": ([None], "text"),
}


def test_types(each_edition, migration):
    documents = [
        {"_id": oid(n)} | {key: values[n % len(values)] for key, (values, _) in TYPES.items()}
        for n in range(len(WORDS))
    ]
    migration.dump("t", documents)
    migration.run()
    columns = migration.columns("t")
    assert list(columns.values()) == ["objectid", *(type for _, type in TYPES.values())]
    assert {"_id", "id_strings", "http_time"} < columns.keys()
    assert migration.value("INSERT INTO t DEFAULT VALUES RETURNING length(_id::text)") == 24
    assert_same(migration.export("t")[:-1], documents)


def test_nested_arrays_are_child_tables_at_any_depth(each_edition, migration):
    days = [{"_id": oid(9), "position": "x", "meals": [{"n": 1}, {"n": 2}]}, {"meals": [{"n": 3}]}]
    documents = [{"_id": oid(n), "days": days, "cart": {"items": [{"n": n}]}} for n in [1, 2]]
    migration.dump("Plans", documents)
    migration.dump("empty", [])
    migration.run()
    children = {"plans__days", "plans__days__meals", "plans__cart__items"}
    assert migration.tables() == {"plans", "empty"} | children
    assert list(migration.columns("plans__days")) == ["root_id", "position", "_id", "own_position"]
    meals = "SELECT root_id::text, days_position, position, n FROM plans__days__meals ORDER BY 1, 4"
    rows = [(1, 1, 1), (1, 2, 2), (2, 1, 3)]
    assert migration.sql(meals) == [(str(oid(n)), *row) for n in [1, 2] for row in rows]
    assert migration.export("Plans") == documents
    migration.sql(f"DELETE FROM plans WHERE _id = '{oid(1)}'")
    assert migration.sql(meals) == [(str(oid(2)), *row) for row in rows]


def nested(depth, wrap):
    return 1 if depth == 0 else {"a": wrap(nested(depth - 1, wrap)), "n": depth}


SHAPES = {
    "more keys than a row holds": [{f"key{n}": "x" * 22 for n in range(450)}],
    "more keys than the census names": [{f"key{n}": n} for n in range(5200)],
    "keys that are words": [{"m": {f"w{n}x{k}": oid(k) for k in range(50)}} for n in range(50)],
    "deep objects": [nested(170, lambda inner: inner)],
    "deep arrays": [nested(85, lambda inner: [inner])],
    "a long array": [{"numbers": list(range(100_000))}],
    "a long _id": [{"_id": random.Random(0).randbytes(2000).hex(), "lines": [{"n": 1}]}],
    "names that collide": [{"Price $": 1}, {"Price %": 2, "price": 3, "a": {"b": 4}, "a__b": 5}],
    "wrappers' keys": [{"meta": {"$os": "x", "$uuid": "y"}, "all": [{"$uuid": "y"}, 1]}],
    "DBRefs that vary": [{"to": DBRef("a", oid(1))}, {"to": DBRef("b", oid(1))}],
    "an id and its string": [{"_id": oid(1), "a": [{"n": 1}]}, {"_id": str(oid(1)), "a": []}],
    "7 and its string": [{"_id": 7}, {"_id": "7"}, {"_id": None}],
    "two binary subtypes": [{"_id": Binary(b"1", 0)}, {"_id": Binary(b"1", 0x80)}],
    "two orders of keys": [{"_id": {"a": 1, "b": 2}}, {"_id": {"b": 2, "a": 1}}],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_shape_loads_and_comes_back(migration, shape):
    documents = [{"_id": n} | fields for n, fields in enumerate(SHAPES[shape])]
    migration.dump("t", documents)
    migration.run()
    assert_same(migration.export("t"), documents)


@pytest.mark.parametrize(
    ("values", "is_unique"),
    [
        ([[random.Random(0).randbytes(3000).hex()]], False),
        ([random.Random(0).randbytes(2000), 1], False),
        ([{"a": 1, "b": 2}, {"b": 2, "a": 1}, 1], True),
    ],
    ids=["a long element", "a binary in jsonb", "two orders of keys"],
)
def test_an_index_never_refuses_its_own_source(migration, values, is_unique):
    documents = [{"_id": n, "v": value} for n, value in enumerate(values)]
    migration.dump("t", documents, {"key": {"v": 1}, "unique": is_unique})
    assert migration.run()["collections"]["t"]["documents"] == len(values)


def test_the_rarest_keys_go_together(migration):
    documents = [{"_id": 0} | {f"key{n}": "x" for n in range(450)}, {"_id": 1, "key449": "y"}]
    migration.dump("t", documents)
    migration.run()
    assert migration.sql("SELECT key449, other_keys ? 'key448' FROM t") == [
        ("x", True),
        ("y", None),
    ]


def test_foreign_keys_come_from_the_ids(each_edition, migration):
    migration.dump("users", [{"_id": oid(1), "boss": oid(2)}, {"_id": oid(2)}])
    migration.dump("teams", [{"_id": oid(3)}])
    posts = [
        {"_id": oid(4), "author": str(oid(1)), "owner": oid(1), "editor": oid(1), "other": oid(8)},
        {
            "_id": oid(5),
            "owner": oid(3),
            "editor": oid(9),
            "likes": [{"by": DBRef("users", oid(2))}],
        },
    ]
    migration.dump("posts", posts)
    migration.run("copy")
    assert migration.foreign_keys() == set()
    report = migration.run("finish")
    assert migration.foreign_keys() == {
        "users: FOREIGN KEY (boss) REFERENCES users(_id)",
        "posts: FOREIGN KEY (author) REFERENCES users(_id)",
        "posts__likes: FOREIGN KEY (by) REFERENCES users(_id)",
        "posts__likes: FOREIGN KEY (root_id) REFERENCES posts(_id) ON DELETE CASCADE",
    }
    assert "owner has no foreign key: its ids are in teams and users" in notes(report)
    [dangling] = [note for note in report["notes"] if note["text"].startswith("editor")]
    assert "1 of its 2 ids are not in users" in dangling["text"]
    migration.sql(dangling["sql"])


def test_options_choose_collections_schema_and_shape(migration):
    migration.dump("a", [{"_id": oid(1), "s": {"n": 1}, "lines": [{"b": oid(2)}], "b": oid(2)}])
    migration.dump("b", [{"_id": oid(2)}])
    migration.dump("c", [], viewOn="a", pipeline=[])
    assert 'no collection "x". It has: a, b, c' in migration.error("run", "--include=x")
    report = migration.run("run", "--schema=My Shop", "--nested=jsonb", "--no-foreign-keys")
    assert 'c: it is a view on "a"' in notes(report)
    assert migration.sql('SELECT s, lines FROM "My Shop".a') == [({"n": 1}, [{"b": str(oid(2))}])]
    assert migration.foreign_keys() == set()
    assert "a: left out" in notes(migration.run("run", "--exclude=a"))
    assert "apart from what was not compared" in migration.run("verify")["next"]
    assert migration.tables() == {"b"}


def test_the_plan_says_where_the_source_has_two_forms(migration):
    documents = [
        {"a": None, "b": oid(1), "c": [{"n": 1}]},
        {"b": str(oid(1)), "c": []},
        {"b": oid(2)},
    ]
    migration.dump("t", [{"_id": n} | fields for n, fields in enumerate(documents)])
    report = migration.run("plan", "--plan=plan")
    assert "a (missing, null); b (objectId, string); c (missing, empty)" in notes(report)
    migration.run()
    assert migration.export("t")[1] == {"_id": 1, "b": oid(1)}


@pytest.fixture
def planned(migration):
    order = {"_id": oid(1), "at": DatetimeMS(0), "__v": 0, "ship": {"city": "Quito", "zip": "01"}}
    migration.dump("orders", [order | {"lines": [{"qty": 2}]}], {"at": 1})
    environment, migration.environment = migration.environment, {"PGHOST": "/no/target"}
    migration.run("plan", "--plan=plan")
    migration.environment = environment
    return migration


def test_an_edited_plan_is_followed(planned):
    planned.edit("tables.sql", "__v bigint,", "rest jsonb,")
    planned.edit("tables.sql", "ship__city text", "town varchar(5)")
    planned.edit("tables.sql", "qty bigint", "qty smallint")
    planned.edit("mapping.toml", '__v = "__v"\n', "")
    planned.edit("mapping.toml", 'ship__zip = "ship.zip"\n', "")
    planned.edit("mapping.toml", "ship__city", "town")
    planned.edit("mapping.toml", 'key = ["_id"]', 'key = ["_id"]\nignore = ["__v"]\nrest = "rest"')
    for name in ["mapping.toml", "tables.sql"]:
        path = planned.folder / "plan" / name
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "was edited" in planned.error("plan", "--plan=plan")
    assert "the plan ignores __v" in notes(planned.run("run", "--plan=plan"))
    assert "the plan ignores __v" in notes(planned.run("export", "back"))
    assert planned.sql("SELECT town, rest FROM orders") == [("Quito", {"ship": {"zip": "01"}})]
    [order] = planned.export("orders")
    assert (order["ship"], "__v" in order) == ({"city": "Quito", "zip": "01"}, False)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("tables.sql", "qty bigint", "qty bigin", 'tables.sql, line 14: type "bigin" does not'),
        ("tables.sql", "qty bigint", "quantity bigint", 'it has no column "qty"'),
        ("tables.sql", "position integer", "position text", "must be an integer"),
        ("tables.sql", "-- Runs", "COMMIT; --", "tables.sql"),
        ("indexes.sql", "(at)", "(att)", 'indexes.sql.*column "att" does not exist'),
        ("mapping.toml", 'key = ["_id"]', "keys = []", "(?s)mapping.toml.*line.*unknown field"),
        ("mapping.toml", 'collection = "orders"', 'collection = "order"', 'collection "order"'),
        ("mapping.toml", '"ship.zip"', '"ship..zip"', "is no path"),
        ("mapping.toml", '"ship.zip"', '"ship.city"', "ship.city is mapped twice"),
        ("mapping.toml", 'parent = "orders"', 'parent = "x"', "must be a table above it"),
    ],
)
def test_a_mistake_in_the_plan_is_named_as_such(planned, name, old, new, message):
    planned.edit(name, old, new)
    error = planned.error("run", "--plan=plan")
    assert re.search(message, error), error
    assert planned.tables() == set()


def test_a_type_that_is_too_narrow_is_a_problem_of_the_plan(planned):
    planned.edit("tables.sql", "ship__zip text", "ship__zip integer")
    [problem] = planned.problems("run", "--plan=plan")
    assert problem["remedy"] == "Make the column ship__zip of type text in tables.sql."
    assert planned.tables() == set()
