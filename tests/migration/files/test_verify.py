"""verify finds every kind of change to the rows, also in tables that were filled in another way."""

import pytest
from bson import DatetimeMS, Decimal128, Int64, json_util

from tests.migration.program import notes, oid
from tests.support.manual import blocks

ORDER = {
    "at": DatetimeMS(1500),
    "total": Decimal128("19.90"),
    "big": Int64(2**53 + 1),
    "ratio": 0.1,
    "tags": ["a", "b"],
    "extra": [{"by": oid(9), "n": 7, "no": None}, 1],
    "ship": {"city": "Quito"},
    "lines": [{"qty": 1, "taxes": [{"rate": 5}]}, {"qty": 2}],
}
FIRST = f"'{oid(1)}'"
CHANGES = {
    "UPDATE t SET ship__city = 'Quito '": ("ship.city", '"Quito"', '"Quito "'),
    "UPDATE t SET ship__city = NULL": ("ship.city", '"Quito"', None),
    "UPDATE t SET at = at + '1 microsecond'": (
        "at",
        '{"$date": "1970-01-01T00:00:01.500Z"}',
        '"1970-01-01T00:00:01.500001Z"',
    ),
    "UPDATE t SET total = 19.91": (
        "total",
        '{"$numberDecimal": "19.90"}',
        '{"$numberDecimal": "19.91"}',
    ),
    "UPDATE t SET big = big::float8": (
        "big",
        '{"$numberLong": "9007199254740993"}',
        '{"$numberLong": "9007199254740992"}',
    ),
    "UPDATE t SET ratio = ratio::real": (
        "ratio",
        '{"$numberDouble": "0.1"}',
        '{"$numberDouble": "0.10000000149011612"}',
    ),
    "UPDATE t SET tags = '{a}'": ("tags.1", '"b"', None),
    """UPDATE t SET extra = jsonb_set(extra, '{0,n}', '"7"')""": ("extra.0.n", "7", '"7"'),
    "UPDATE t SET extra = jsonb_set(extra, '{0,x}', '1')": ("extra.0.x", None, "1"),
    "UPDATE t__lines__taxes SET rate = 6": ("lines.0.taxes.0.rate", "5", "6"),
    "DELETE FROM t__lines WHERE position = 2": ("lines.1", '{"qty": 2}', None),
    f"INSERT INTO t__lines VALUES ({FIRST}, 3)": ("lines.2", None, "{}"),
    "UPDATE t__lines SET position = 5 WHERE qty = 2": (
        "lines",
        None,
        "a row of t__lines with position 5",
    ),
    f"INSERT INTO t__lines__taxes VALUES ({FIRST}, 9, 1)": (
        "lines.taxes",
        None,
        "a row of t__lines__taxes with lines_position 9, position 1",
    ),
}


def found(migration, *options):
    differences = migration.run("verify", *options, status=1)["differences"]
    return [(json_util.loads(d["id"]), d["path"], d["source"], d["rows"]) for d in differences]


def test_each_change_is_shown_with_its_id_path_and_both_values(each_edition, migration):
    migration.dump("t", [{"_id": oid(1)} | ORDER])
    for change, expected in CHANGES.items():
        migration.run("copy", "--restart")
        migration.sql(change)
        assert found(migration) == [(oid(1), *expected)], change


def test_missing_and_surplus_rows(each_edition, migration):
    migration.dump("t", [{"_id": oid(n), "lines": [{"n": n}]} for n in [1, 2]])
    migration.run("copy")
    migration.run("verify")
    migration.sql(f"""UPDATE t SET _id = '{oid(3)}' WHERE _id = {FIRST};
                      DELETE FROM t__lines WHERE root_id = {FIRST};
                      INSERT INTO t__lines VALUES ('{oid(4)}', 1, 0)""")
    assert [(id, source is None, rows) for id, _, source, rows in found(migration)] == [
        (oid(1), False, None),
        (oid(3), True, "a row of t"),
        (oid(4), True, "a row of t__lines"),
    ]


@pytest.fixture
def by_hand(migration):
    """Tables as the guide of version 0.3.0 filled them."""
    migration.database.install("extension")
    migration.sql(f"""
        CREATE TABLE orders (_id objectid PRIMARY KEY, placed_at timestamptz, shipping jsonb);
        CREATE TABLE order_lines (parent_id objectid, position bigint, qty bigint);
        INSERT INTO orders VALUES ({FIRST}, 'epoch', '{{"to": "{oid(9)}"}}');
        INSERT INTO order_lines VALUES ({FIRST}, 1, 27)""")
    return migration


def test_tables_of_another_tool_are_matched_by_name(by_hand):
    order = {"_id": oid(1), "placedAt": DatetimeMS(0), "shipping": {"to": oid(9)}}
    by_hand.dump("orders", [order])
    by_hand.run("verify")
    by_hand.dump("orders", [order | {"lost": 1}])
    by_hand.dump("users", [{"_id": 1}])
    differences = by_hand.run("verify", status=1)["differences"]
    assert {(each["path"], each["rows"]) for each in differences} == {
        ("lost", None),
        ("", "no table"),
    }
    assert by_hand.value("SELECT to_regnamespace('objectid_migrate')") is None


def test_the_changelogs_mapping_is_a_plan_for_verify(by_hand):
    order = {"_id": oid(1), "placedAt": DatetimeMS(0), "shipping": {"to": oid(9)}}
    by_hand.dump("orders", [order | {"lines": [{"qty": 27.0}]}])
    by_hand.dump("users", [{"_id": 1}])
    (by_hand.folder / "plan").mkdir()
    [mapping] = [block.text for block in blocks("CHANGELOG.md") if block.language == "toml"]
    (by_hand.folder / "plan/mapping.toml").write_text(mapping)
    report = by_hand.run("verify", "--plan=plan")
    assert [note["collection"] for note in report["uncompared"]] == ["users"]
    assert "apart from what was not compared" in report["next"]
    by_hand.sql("UPDATE order_lines SET qty = 28")
    assert [path for _, path, _, _ in found(by_hand, "--plan=plan")] == ["lines.0.qty"]


def test_export_writes_what_the_application_added_and_names_what_it_cannot(migration):
    migration.dump(
        "t", [{"_id": oid(1), "at": DatetimeMS(0), "n": 1, "__v": 0, "m": {str(oid(1)): oid(2)}}]
    )
    migration.run()
    migration.sql(f"""ALTER TABLE t ADD mine text, DROP __v; CREATE TABLE own (n int);
        INSERT INTO t VALUES ('{oid(2)}', '1970-01-01 00:00:00.0015Z', 2 ^ 40,
                              '{{"{oid(3)}": "{oid(4)}"}}')""")
    assert migration.export("t")[1] == {
        "_id": oid(2),
        "at": DatetimeMS(1),
        "n": 2**40,
        "m": {str(oid(3)): oid(4)},
    }
    report = migration.run("export", "back")
    for text in ["1 time had a fraction", "column mine", "__v is left out", "own: this table"]:
        assert text in notes(report)
    assert "is not an empty folder" in migration.error("export", "back")
