"""Files as tools write them and people save them give the same rows, or a quick error."""

import codecs
import gzip
import json
import re
import shutil

import pytest
from bson import Binary, DatetimeMS, Decimal128, Int64, json_util

from tests.migration import samples
from tests.migration.oracle import assert_same
from tests.migration.program import encode, oid
from tests.support.documents import MODES
from tools.installation import PROJECT

DOCUMENTS = [
    {"_id": oid(1), "text": 'café "x" \\ \\u0000 ] \n\\.\n \x01\u2028', "list": [[1], {"a": None}]},
    {"_id": oid(2), "long": Int64(2**63 - 1)},
]


def as_json(value, **options):
    return json_util.dumps(value, ensure_ascii=False, **options)


LINES = "".join(as_json(each) + "\n" for each in DOCUMENTS)
SHAPES = {
    "lines": LINES,
    "pretty": "\n".join(as_json(each, indent="\t") for each in DOCUMENTS),
    "array": as_json(DOCUMENTS),
    "compass": "[" + ",\n".join(as_json(each, indent=2) for each in DOCUMENTS) + "]",
}


def write(migration, name, content):
    migration.source.mkdir(exist_ok=True)
    (migration.source / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_every_way_to_save_json_gives_the_same_documents(migration):
    encodings = [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
    ]
    files = [
        encoded(text.replace("\n", end))
        for text in SHAPES.values()
        for encoded in encodings
        for end in ["\n", "\r\n", "\r"]
    ]
    for place, content in enumerate(files):
        write(migration, f"c{place}.json", content)
    write(migration, "zipped.jsonl.gz", gzip.compress(LINES.encode()))
    write(migration, "README.txt", "Not a collection")
    assert len(migration.run()["collections"]) == len(files) + 1
    migration.run("export", "back")
    exported = {path.read_bytes() for path in (migration.folder / "back").glob("*.bson")}
    assert exported == {b"".join(map(encode, DOCUMENTS))}


def test_a_document_may_end_anywhere_in_a_chunk(migration):
    """The reader takes a megabyte at a time."""
    fields = {"n": -1.5e-7, "big": 2**40, "t": True, "z": None, "s": "é🦀", "at": DatetimeMS(1)}
    line = json_util.dumps({"_id": 1} | fields).encode()
    for cut in range(0, len(line), 2):
        write(migration, f"c{cut}.json", b" " * (2**20 - cut) + line)
    migration.run("plan", "--plan=plan")
    tables = re.findall(r"\((.*?)\);", (migration.folder / "plan/tables.sql").read_text(), re.S)
    assert len(tables) > 40 and len(set(tables)) == 1


@pytest.mark.parametrize("mode", MODES, ids=["canonical", "relaxed"])
def test_extended_json_gives_the_values_of_the_bson(migration, mode):
    values = [value for value in samples.values(2) if not isinstance(value, samples.Deprecated)]
    documents = [{"_id": n, f"v{n}": value} for n, value in enumerate(values)]
    write(migration, "t.json", "\n".join(json_util.dumps(d, json_options=mode) for d in documents))
    migration.source /= "t.json"
    migration.run()
    assert_same(migration.export("t"), documents)


def test_older_spellings_and_bare_numbers(migration):
    spellings = {
        '{"$date": 1500}': DatetimeMS(1500),
        '{"$date": "1970-01-01T01:00:01.5+0100"}': DatetimeMS(1500),
        '{"$binary": "AQ==", "$type": "80"}': Binary(b"\1", 0x80),
        '{"$type": 5, "$binary": "AQ=="}': Binary(b"\1", 5),
        f'{{"$uuid": "{samples.TOKEN}"}}': Binary.from_uuid(samples.TOKEN),
        f'{{"$oid": "{str(samples.ID).upper()}"}}': samples.ID,
        "9007199254740993.0": Decimal128("9007199254740993.0"),
        "123456789012345678901": Decimal128("123456789012345678901"),
        "-Infinity": float("-inf"),
        '{"$os": "x", "$uuid": "y"}': {"$os": "x", "$uuid": "y"},
    }
    fields = ", ".join(f'"k{n}": {text}' for n, text in enumerate(spellings))
    write(migration, "t.json", f'{{"_id": 1, {fields}}}')
    migration.run()
    assert migration.export("t") == [
        {"_id": 1} | {f"k{n}": v for n, v in enumerate(spellings.values())}
    ]


def test_documents_without_ids_are_numbered(migration):
    documents = [{"a": 1, "lines": [{"n": 1}]}, {"a": 1, "lines": [{"n": 1}]}, {"_id": 7, "a": 2}]
    write(migration, "t.json", json.dumps(documents))
    migration.run()
    assert migration.sql("SELECT document_number, a FROM t ORDER BY 1") == [(1, 1), (2, 1), (3, 2)]
    assert migration.export("t") == documents


WHOLE = b"".join(map(encode, DOCUMENTS))
DAMAGED = [
    ("t.json", LINES[:-3], "line 2: the file ends too soon"),
    ("t.json", SHAPES["array"][:-1], "line 1: the file ends too soon"),
    ("t.json", LINES + "exported 2 records", "line 3: .*exported 2"),
    ("t.json", "[1]", "line 1: 1 is not a document"),
    ("t.json", '[\n{ _id: ObjectId("1") }]', "line 2: this is the shell's format"),
    ("t.json", '{"_id": 1,\n"n": NumberLong(1)}', "line 2: this is the shell's format"),
    (
        "t.json",
        '{"_id": 1}\n{"_id": {"$oid": "xyz"}}',
        "line 2: .*xyz.* is not valid Extended JSON",
    ),
    ("t.json", '{"_id": {"$date": "2024-03-01"}}', "not valid Extended JSON"),
    ("t.json", '{"_id": 1e999}', "no BSON type holds the number 1e999"),
    ("t.json", '{"_id": "\\ud800"}', "line 1: "),
    ("t.json", '\n{"_id": "père"}'.encode("cp1252"), "line 2: this is not UTF-8"),
    ("t.json", '{"_id": 1}'.encode("utf-16-le"), "line 1: this is not UTF-8"),
    ("t.json", '{"a": ' * 100_000, "line 1: nested more than 200 levels"),
    ("t.json.gz", gzip.compress(LINES.encode())[:-9], "line [0-9]+: "),
    ("t.csv", "a,b\n1.10,TRUE\n", r"no types.*\\copy"),
    (
        "t.bson",
        WHOLE[:-1],
        f"document 2, at byte {len(encode(DOCUMENTS[0]))}: the file ends too soon",
    ),
    (
        "t.bson",
        WHOLE.replace(b"\2text", b"\x66text"),
        "document 1, at byte 0: it is not valid BSON",
    ),
    ("t.bson", b"\xff\xff\xff\x7f" + WHOLE, "larger than 64 MB"),
    ("t.metadata.json", "{}", "has no t.bson"),
]


@pytest.mark.parametrize(("name", "content", "message"), DAMAGED, ids=range(len(DAMAGED)))
def test_damaged_file_is_refused_with_its_name_and_the_place(migration, name, content, message):
    write(migration, name, content)
    error = migration.error()
    assert re.search(f"{name}.*{message}", error), error
    assert migration.tables() == set()


def test_an_early_error_does_not_wait_for_the_rest_of_the_file(migration):
    write(migration, "t.json", '{"_id": 1}\n{"_id": 2, "a": [1, 2}\n' + '{"_id": 3}\n' * 200_000)
    with (migration.source / "t.json").open("ab") as file:
        file.truncate(2**40)
    assert "line 2: " in migration.error()


def test_a_collection_that_a_dump_lacks_can_be_left_out(migration):
    migration.dump("t", [{"_id": 1}])
    migration.dump("readings", [], timeseries={"timeField": "at"})
    assert "time series" in migration.error()
    migration.run("run", "--exclude=readings")


def test_a_dump_is_found_in_its_parent_and_may_be_zipped(migration):
    shutil.copytree(PROJECT / "examples/demo/shop", migration.source / "shop")
    for path in list((migration.source / "shop").iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert migration.run()["collections"]["orders"]["rows"] == 3000
    (migration.source / "blog").mkdir()
    assert "several databases" in migration.error("verify")
