"""propose, children and foreign_keys."""

import psycopg
import pytest

from tests.migration.moving import hex_id, oid

DATE, DOUBLE = {"$date": "2024-03-01T10:00:00Z"}, {"$numberDouble": "0.5"}
UUID = {"$binary": {"base64": "ABEiM0RVRneImaq7zN3u/w==", "subType": "04"}}
TYPES = [
    ("objectid", [oid(1), hex_id(2), {"$ref": "a", "$id": oid(3)}, None]),
    ("text", [oid(1), "n/a"]),
    ("text", [hex_id(1)]),
    ("text", [1, ""]),
    ("timestamp with time zone", [DATE, {"$undefined": True}]),
    ("bigint", [1, {"$numberInt": "2"}, {"$numberLong": "3"}]),
    ("double precision", [1, 0.1, DOUBLE]),
    ("numeric", [DOUBLE, {"$numberLong": str(2**53 + 1)}]),
    ("numeric", [{"$numberDecimal": "1"}]),
    ("boolean", [True]),
    ("uuid", [UUID]),
    ("bytea", [UUID, {"$binary": "AA==", "$type": "00"}]),
    ("objectid[]", [[oid(1), None], [], None]),
    ("double precision[]", [[1], [0.5]]),
    ("jsonb", [[1], 1]),
    ("jsonb", [[[1]]]),
    ("jsonb", [{"$ref": "a", "$id": 1}]),
    ("jsonb", [DATE, "soon"]),
    ("jsonb", [None]),
]


def test_each_key_gets_the_narrowest_type_that_takes_all_its_values(mover):
    mover.stage(*({f"k{n:02}": v} for n, (_, values) in enumerate(TYPES) for v in values))
    proposal = mover.propose()
    assert list(mover.columns().values()) == ["objectid", *(type for type, _ in TYPES)]
    assert "    k01 text,  -- mixed: 1 id, 1 string\n    k02 text,\n" in proposal
    assert mover.problems() == []


@pytest.mark.parametrize(
    ("ids", "definition"),
    [
        ([], "objectid PRIMARY KEY DEFAULT objectid_generate()\n"),
        ([1, "a", oid(1)], "text PRIMARY KEY  --"),
        ([1, "1"], "jsonb PRIMARY KEY  --"),
        ([{"a": 1}, {"a": 2}], "jsonb PRIMARY KEY\n"),
        ([oid(1), hex_id(1)], "jsonb  -- mixed: 1 id, 1 string; no key"),
        ([1, None], "bigint  -- no key"),
    ],
)
def test_id_is_the_key_wherever_it_can_be(mover, ids, definition):
    mover.stage(*({"_id": id} for id in ids))
    assert f"_id {definition}" in mover.propose()
    assert mover.load() == (len(ids), 0, 0)


def test_too_many_keys_are_refused(mover):
    mover.stage({f"k{n}": "" for n in range(1600)})
    with pytest.raises(psycopg.errors.TooManyColumns, match="more keys than"):
        mover.propose()


def test_children(mover):
    def children(value):
        mover.stage({"_id": oid(1), "a": value}, {"_id": oid(2)})
        return [row for (row,) in mover.run("SELECT objectid_migrate.children(doc, 'a') FROM s")]

    added = [{"parent_id": oid(1), "position": n} for n in range(1, 6)]
    assert children([{"x": 1}, oid(3), None, [1], {"position": "left"}]) == [
        {"x": 1} | added[0],
        {"value": oid(3)} | added[1],
        {"value": None} | added[2],
        {"value": [1]} | added[3],
        {"own_position": "left"} | added[4],
    ]
    assert children(None) == children([]) == children({"$undefined": True}) == []
    with pytest.raises(psycopg.DataError, match=f"{hex_id(1)}.*: string is not an array"):
        children("one")


def test_child_table_is_keyed_by_its_place_and_a_tree_by_its_id(mover):
    lines = [{"_id": oid(9), "qty": 1}, {"_id": oid(9), "qty": 2}]
    mover.stage({"_id": oid(1), "parent_id": oid(2), "position": 1, "lines": lines})
    assert "objectid PRIMARY KEY" in mover.propose()
    mover.run("""CREATE VIEW u AS SELECT objectid_migrate.children(doc, 'lines') AS doc FROM s;
                 CREATE VIEW v AS TABLE u""")
    assert 'PRIMARY KEY (parent_id, "position")' in mover.propose("v")
    assert mover.load(source="v") == (2, 0, 0)
    mover.stage({"_id": oid(1), "lines": lines[1:]})
    assert mover.load(source="v", delete_missing=True) == (0, 1, 1)
    assert mover.run("TABLE t") == [(hex_id(1), 1, hex_id(9), 2)]


def test_children_of_mixed_ids_stay_apart(mover):
    mover.stage({"_id": 1, "a": [1]}, {"_id": "1", "a": [2]})
    mover.run("CREATE VIEW v AS SELECT objectid_migrate.children(doc, 'a') AS doc FROM s")
    assert "PRIMARY KEY" in mover.propose("v")
    assert mover.load(source="v") == (2, 0, 0)


def test_foreign_keys(mover):
    query = "SELECT * FROM objectid_migrate.foreign_keys()"
    assert mover.run(query) == []
    a, b, c, d, nobody = (f"'{hex_id(n)}'" for n in range(5))
    mover.run(f"""
        CREATE TABLE profiles (_id objectid PRIMARY KEY);
        CREATE TABLE "Users%" (_id objectid PRIMARY KEY, boss objectid);
        CREATE TABLE orders (
            _id objectid PRIMARY KEY, "it's" objectid, likes objectid[],
            lost objectid, unset objectid);
        INSERT INTO profiles VALUES ({a});
        INSERT INTO "Users%" VALUES ({a}, NULL), ({b}, {a});
        INSERT INTO orders VALUES ({c}, {b}, ARRAY[{a}, {b}, NULL, {nobody}], {nobody}),
                                  ({d}, {nobody}, NULL, NULL)""")
    users, add = '"Users%"', 'ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES "Users%"{};'.format
    found = mover.run(query)
    assert found == [
        (users, "boss", users, 1, 0, add(users, "boss", "")),
        ("orders", "it's", users, 1, 1, add("orders", '"it\'s"', " NOT VALID")),
        ("orders", "likes", users, 2, 1, None),
        ("orders", "lost", None, 0, 1, None),
        ("orders", "unset", None, 0, 0, None),
        ("profiles", "_id", users, 1, 0, add("profiles", "_id", "")),
    ]
    mover.run("".join(row[-1] or "" for row in found))
    assert mover.run(query) == [row for row in found if row[-1] is None]
