"""examples/stage.py reads files as people save them, or says why not and changes nothing."""

import codecs
import json
import re
import subprocess
import sys

import psycopg
import pytest
from bson import Binary, DatetimeMS, Int64, ObjectId

from examples import stage as script
from tests.migration.moving import Mover, hex_id, oid
from tests.support.manual import edited
from tools.installation import PROJECT

DOCUMENTS = [
    {"_id": oid(1), "text": 'café "x" \\ \\u0000 ] \n\\.\n \x01\u2028', "list": [[1], {"a": None}]},
    {"_id": oid(2), "long": 2**63 - 1},
]
STAGED = [DOCUMENTS[0], {"_id": oid(2), "long": {"$numberLong": str(2**63 - 1)}}]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in DOCUMENTS)
SHAPES = {
    "lines": LINES,
    "pretty": "\n".join(json.dumps(each, indent="\t") for each in DOCUMENTS),
    "array": json.dumps(DOCUMENTS),
    "compass": "[" + ",\n".join(json.dumps(each, indent=2) for each in DOCUMENTS) + "]",
}


def read(path, content):
    path.write_bytes(content)
    lines = []
    script.write(str(path), lines.append)
    return list(map(json.loads, lines))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_to_save_json_gives_the_same_documents(tmp_path, monkeypatch, shape):
    for chunk in range(1, 60):
        monkeypatch.setattr(script, "CHUNK", chunk)
        for mark in [b"", codecs.BOM_UTF8]:
            for end in ["\n", "\r\n", "\r", "\n \r\n"]:
                content = mark + SHAPES[shape].replace("\n", end).encode()
                assert read(tmp_path / "f.json", content) == STAGED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.json", LINES[:-3], "line 2: the file ends too soon"),
        ("f.json", SHAPES["array"][:-1], "line 1: the file ends too soon"),
        ("f.json", LINES + "exported 2 records", "line 3: Expecting value, at 'exported 2"),
        ("f.json", "[1]", "1 is not a document"),
        ("f.json", '{"a": 1, "b": 2, "a": 3}', 'the key "a" occurs twice'),
        ("f.json", '{"_id": 7, "a": "\\u0000"}', 'document 1 has a NUL.*"_id": 7'),
        ("f.json", '[\n{ _id: ObjectId("1") }]', "line 2: this is the shell's format"),
        ("f.csv", "_id;name\n1;a\n", "line 1: the fields must be separated by commas"),
        ("f.csv", "Customers\n_id,name\n", "line 2: 2 fields, but the first line names 1"),
        ("f.csv", "Customers,\n_id,name\n", "line 1: field 2 has no name"),
        ("f.csv", "_id ,name\n1,a\n", 'line 1: remove the spaces around "_id "'),
        ("f.csv", "_id, name\n1, a\n", 'line 1: remove the spaces around " name"'),
        ("f.csv", '_id,name\n1,"a\n', "line 2: unexpected end of data"),
        ("f.csv", "a,a\n1,2\n", 'the key "a" occurs twice'),
    ],
)
def test_damaged_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path / name, content.encode())


def test_long_with_a_point_stays_exact(tmp_path):
    exact = [{"n": {"$numberDecimal": "9007199254740993.0"}}]
    assert read(tmp_path / "f.json", b'{"n": 9007199254740993.0}') == exact
    assert read(tmp_path / "f.csv", b"n\n  \n9007199254740993.0") == exact


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("0.1", {"$numberDouble": "0.1"}),
        ("1e+21", {"$numberDouble": "1e+21"}),
        ("1.2345E+03", {"$numberDecimal": "1.2345E+03"}),
        ("0.1234567890123456789", {"$numberDecimal": "0.1234567890123456789"}),
        ("1e+400", {"$numberDecimal": "1e+400"}),
        ("0." + "1" * 35, "0." + "1" * 35),
        ("TRUE", True),
    ],
)
def test_csv_cell_is_never_rounded(tmp_path, cell, value):
    assert read(tmp_path / "f.csv", f"n\n{cell}".encode()) == [{"n": value}]


def test_csv_column_has_a_type_only_if_all_its_cells_do(tmp_path):
    content = f"_id,zip,n,loc.lat,note\r\n\r\nObjectId({hex_id(1)}),1234,5,1.50,[1]\n"
    content += ",01234,,2,[x]\n,,,,\n"
    double = {"$numberDouble": "1.50"}
    assert read(tmp_path / "F.CSV", codecs.BOM_UTF8 + content.encode()) == [
        {"_id": oid(1), "zip": "1234", "n": 5, "loc__lat": double, "note": "[1]"},
        {"_id": None, "zip": "01234", "n": None, "loc__lat": 2, "note": "[x]"},
    ]


@pytest.fixture
def stage(database, tmp_path):
    def run(name, table='it\'s "a" table'):
        command = [sys.executable, PROJECT / "examples/stage.py", tmp_path / name, table]
        result = subprocess.run(command, env=database.environment, capture_output=True, text=True)
        assert bool(result.returncode) == bool(result.stderr)
        return result.stderr

    return run


def test_failure_keeps_the_earlier_documents_and_the_remedies_work(stage, guide, target, tmp_path):
    def staged():
        return [doc for (doc,) in target.execute('TABLE "it\'s ""a"" table"')]

    def shell(command):
        subprocess.run(command, shell=True, cwd=tmp_path, env=guide.environment, check=True)

    (tmp_path / "utf16").write_text(LINES, encoding="utf-16")
    [iconv] = re.findall(r"iconv -f UTF-16 -t UTF-8", stage("utf16"))
    shell(f"{iconv} utf16 > utf8")
    assert (stage("utf8"), staged()) == ("", STAGED)

    (tmp_path / "surrogate").write_text('{"a": "\\ud800"}\n' + LINES * 5000)
    assert "surrogate" in stage("surrogate").replace(str(tmp_path / "surrogate"), "")
    (tmp_path / "shell").write_text(
        f'{{"_id": 1}}\n{{\n"_id" : ObjectId("{hex_id(1)}"),\n"n" : NumberLong("{2**63 - 1}"),\n'
        '"at" : ISODate("1970-01-01T00:00:01.000Z") }\n'
    )
    [legacy] = re.findall(r"mongoimport --legacy", stage("shell"))
    assert staged() == STAGED
    collection = '--uri="$MONGODB_URI" --collection=c'
    shell(f"{legacy} {collection} shell && mongoexport {collection} --sort='{{_id: 1}}' --out=json")
    assert stage("json") == ""
    assert staged()[1] == {
        "_id": oid(1),
        "n": {"$numberLong": str(2**63 - 1)},
        "at": {"$date": "1970-01-01T00:00:01Z"},
    }


def test_csv_values_are_right_and_its_binaries_refused(guide, mongo, target):
    legacy_uuid = Binary(bytes(range(16, 32)), 3)
    fields = {"data": b"\1\2\xfe", "digits": b"\x12\x34", "guid": legacy_uuid, "ok": True}
    fields |= {"long": Int64(2**53 + 1), "double": 5.947789413087396e17, "at": DatetimeMS(1500)}
    mongo.customers.insert_one({"_id": ObjectId(hex_id(1)), "loc": {"lat": 0.1}, **fields})
    guide.follow("Migrating from MongoDB")
    [export] = guide.commands("CSV")
    guide.run(edited(export, "name,referrer,wishlist,store", ",".join([*fields, "loc.lat"])))
    mover = Mover(target)
    mover.table("""_id objectid, data bytea, digits bytea, guid uuid, ok boolean, long bigint,
                   double bigint, at timestamp, loc__lat float8""")
    binaries = ["data", "digits", "guid"]
    assert [key for key, _, _ in mover.refusal(source="customers_json")] == binaries
    with pytest.raises(psycopg.DataError, match="only a JSON export keeps"):
        mover.load(source="customers_json")
    mover.load(binaries, source="customers_json")
    assert mover.run("SELECT _id, ok, long, double, at::text, loc__lat FROM t") == [
        (hex_id(1), True, 2**53 + 1, 594778941308739584, "1970-01-01 00:00:01.5", 0.1)
    ]
