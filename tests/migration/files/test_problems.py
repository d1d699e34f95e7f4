"""Problems are listed together, each with a remedy that works."""

import pytest
from bson import DatetimeMS, DBRef, Decimal128

from tests.migration.oracle import assert_same
from tests.migration.program import notes, oid, raw

FLAWED = [
    raw(("_id", 1), ("note", "a\0b"), ("name", b"p\xe8re")),
    raw(("_id", 2), ("note", "\0"), ("name", b"p\xe9re"), ("in", raw((b"k\xff", 1)))),
    raw(("_id", 3), ("at", DatetimeMS(2**62)), ("all", [1, DatetimeMS(-(2**62))])),
]


def listed(problems):
    return {(each["path"], each["cause"], each["count"], each["id"]) for each in problems}


def test_all_flaws_are_listed_before_any_row_and_repaired_on_request(each_edition, migration):
    migration.dump("t", FLAWED)
    expected = {
        ("note", "a NUL character", 2, "1"),
        ("name", "bytes that are not UTF-8", 2, "1"),
        ("in.k\ufffd", "bytes that are not UTF-8", 1, "2"),
        ("at", "a date beyond timestamptz", 1, "3"),
        ("all", "a date beyond timestamptz", 1, "3"),
    }
    assert listed(migration.problems("plan", "--plan=plan")) == expected
    assert listed(migration.problems()) == expected
    assert len(migration.problems("run", "--repair=nul,dates")) == 2
    assert migration.tables() == set()

    report = migration.run("run", "--repair=nul,utf8,dates")
    assert report["repaired"] == {"nul": 2, "utf8": 3, "dates": 2}
    assert migration.sql('SELECT note, name, at::text, "all" FROM t ORDER BY _id') == [
        ("a\ufffdb", "p\ufffdre", None, None),
        ("\ufffd", "p\ufffdre", None, None),
        (None, None, "infinity", [1, "-infinity"]),
    ]
    migration.run("verify")


def test_what_no_repair_can_decide_stays_a_problem(migration):
    twice = raw(("_id", "a"), ("role", "user"), ("role", "admin"))
    migration.dump("t", [twice, raw(("_id", b"\xe8")), {"_id": "b"}, {"_id": "b"}])
    assert listed(migration.problems("run", "--repair=nul,utf8,dates")) == {
        ("role", "a key that occurs twice", 1, '"a"'),
        ("_id", "bytes that are not UTF-8", 1, '"\ufffd"'),
        ("_id", "documents would have the same key", 1, '"b"'),
    }


@pytest.mark.parametrize(
    ("type", "ids"),
    [
        ("objectid", [oid(1), str(oid(1))]),
        ("objectid", [str(oid(1)).replace("66", "6A")]),
        ("bigint", [7, "7"]),
        ("bigint", ["7.0"]),
        ("text", [7, "7"]),
    ],
)
def test_keys_that_a_column_would_confuse_are_problems(migration, type, ids):
    migration.database.install("extension")
    migration.sql(f"CREATE TABLE t (id {type} PRIMARY KEY)")
    migration.dump("t", [{"_id": id} for id in ids])
    assert len(migration.problems()) == 1
    assert migration.value("SELECT count(*) FROM t") == 0


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("v integer", [1, 2**40]),
        ("v float8", [0.1 + 0.2, Decimal128("0.1")]),
        ("v varchar(3)", ["abc", "abcd"]),
        ("v date", [DatetimeMS(0), DatetimeMS(1)]),
        ("v timestamptz", [DatetimeMS(1), True]),
        ("v timestamptz[]", [[DatetimeMS(1), None], [], 1]),
        ("v objectid", [DBRef("a", oid(1)), DBRef("b", oid(1))]),
        ("v integer NOT NULL", [1, None]),
        ("w integer", [1]),
        ("v__a integer", [{"a": 1}, "text"]),
    ],
)
def test_the_statement_of_a_remedy_lets_the_documents_load(migration, column, values):
    migration.database.install("extension")
    migration.sql(f"CREATE TABLE t (_id int PRIMARY KEY, {column})")
    documents = [{"_id": n, "v": value} for n, value in enumerate(values)]
    migration.dump("t", documents)
    [problem] = migration.problems()
    migration.sql(problem["sql"])
    migration.run()
    assert_same(migration.export("t"), documents)


def test_rows_that_the_server_refuses_are_named_and_the_copy_goes_on(migration):
    migration.sql(
        "CREATE TABLE t (_id int PRIMARY KEY, n int CHECK (n % 3000 <> 2999), u int UNIQUE)"
    )
    migration.dump(
        "t", [{"_id": n, "n": n, "u": n} for n in range(9000)] + [{"_id": -1, "u": 8999 - 1}]
    )
    problems = migration.problems("run", "--jobs=2")
    assert {(each["count"], "check" in each["cause"]) for each in problems} == {
        (3, True),
        (1, False),
    }
    migration.sql("ALTER TABLE t DROP CONSTRAINT t_n_check, DROP CONSTRAINT t_u_key")
    assert migration.run()["collections"]["t"]["documents"] == 9001


def test_a_duplicate_in_the_next_batch_is_a_problem_and_no_deadlock(migration):
    documents = [{"_id": n, "u": n} for n in range(12_000)]
    documents[4000]["u"] = 3999
    migration.dump("t", documents, {"key": {"u": 1}, "unique": True})
    [problem] = migration.problems("run", "--jobs=3")
    assert problem["id"] in {"3999", "4000"}


def test_names_and_values_stay_text_on_the_terminal(migration):
    migration.dump(
        "t\x1b[2J", [{"_id": "\x1b[1m\u202e", "k\x07\n": {"n": 1, "x": 2}}], validator={"\x1b": 1}
    )
    result = migration.text("run", "dump")
    migration.sql("UPDATE t_2j SET k__n = 2")
    failed = migration.text("verify", "dump")
    assert (result.returncode, failed.returncode) == (0, 1)
    for output in [result.stdout, result.stderr, failed.stdout, failed.stderr]:
        assert "t\\u001b[2J" in output
        assert all(line.isprintable() for line in output.splitlines())
    assert "validator" in notes(migration.run("finish"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["mongodb://me:s3cret@/shop"],
        ["mongodb://me:s3cret/more@127.0.0.1:1/shop"],
        ["mongodb:/me:s3cret@127.0.0.1:1/shop"],
        ["dump", "postgresql://me:s3cret@127.0.0.1:1/shop"],
        ["dump", "-d", "postgresql://me:s3cret%zz@127.0.0.1:1/shop"],
        ["dump", "-d", "postgresql://me:s3cret@[::1/shop"],
        ["dump", "-d", "password=s3cret port=1 nonsense"],
        ["--help"],
    ],
)
def test_no_password_is_printed(migration, arguments):
    migration.dump("t", [])
    migration.environment |= {"MONGODB_URI": "mongodb://me:s3cret@127.0.0.1:1/shop"}
    result = migration.text("run", *arguments)
    assert result.returncode == (0 if "--help" in arguments else 2)
    assert result.stdout + result.stderr
    assert "s3cret" not in result.stdout + result.stderr
