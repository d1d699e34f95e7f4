"""load: which key goes to which column, defaults, and later loads."""

import threading

import psycopg
import pytest

from tests.migration.moving import hex_id, oid
from tools.installation import PROJECT
from tools.memory import process_memory

NO_COLUMN = "no column takes this key"


def test_script_is_its_parts_joined():
    parts = sorted((PROJECT / "sql/migrate").glob("*.sql"))
    assert (PROJECT / "sql/migrate.sql").read_text() == "".join(part.read_text() for part in parts)


def test_script_runs_again_stays_in_its_schema_and_leaves_no_trace(mover):
    objects = """SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_proc UNION ALL
                 SELECT oid FROM pg_type UNION ALL SELECT oid FROM pg_namespace ORDER BY 1"""
    script = (PROJECT / "sql/migrate.sql").read_text()
    mover.stage({"_id": oid(1), "a": [1]})
    mover.propose()
    mover.run("DROP SCHEMA objectid_migrate CASCADE")
    before = mover.run(objects)
    mover.run(script)
    mover.run("CREATE VIEW v AS SELECT objectid_migrate.children(doc, 'a') AS doc FROM s")
    if mover.connection.info.server_version < 190000:  # Later servers refuse this setting.
        mover.run("SET LOCAL standard_conforming_strings = off")
    mover.run(script)
    assert mover.run("SELECT count(*) FROM v") == [(1,)]
    assert mover.load() == (1, 0, 0)
    mover.run("DROP SCHEMA objectid_migrate CASCADE")
    assert mover.run(objects) == before
    assert mover.run("TABLE t") == [(hex_id(1), [1])]


def test_key_goes_to_its_own_name_before_its_snake_case(mover):
    long = "Very" + "é" * 40
    mover.table(f"""_id int PRIMARY KEY, "userID" int, user_id int, http_server int, "{long}" int,
                    first_name int, product_ids int, "it's ""x"" %s" int""")
    keys = [
        "_id",
        "userID",
        "userId",
        "HTTPServer",
        long,
        "First name",
        "productIDs",
        'it\'s "x" %s',
    ]
    mover.stage({key: n for n, key in enumerate(keys)})
    mover.load()
    assert mover.run("TABLE t") == [tuple(range(len(keys)))]


def test_subdocuments_are_taken_apart(mover):
    mover.table("""_id int PRIMARY KEY, loc__lat float8, "loc.lon" float8, a__big_b__c int,
                   store__ref text, store__id objectid, kept jsonb, kept__x int""")
    store = {"$ref": "stores", "$id": oid(1)}
    mover.stage(
        {"_id": 1, "loc": {"lat": 1.5, "lon": 2}, "a": {"bigB": {"c": 3}}, "store": store},
        {"_id": 2, "loc": None, "a": {}, "kept": {"x": 4, "y": 5}},
    )
    mover.load()
    assert mover.run("TABLE t") == [
        (1, 1.5, 2, 3, "stores", hex_id(1), None, None),
        (2, None, None, None, None, None, {"x": 4, "y": 5}, 4),
    ]


@pytest.mark.parametrize("source", ["s", "v"])
def test_key_without_a_column_is_a_problem_until_ignored(mover, source):
    mover.run("CREATE VIEW v AS TABLE s")
    mover.table("_id int PRIMARY KEY, loc__lat int, profile jsonb, secret text DEFAULT 'unread'")
    malformed = {"$date": "never"}
    late = {"_id": 0, "__v": malformed, "loc": {"alt": 1}, "profile": {"a": 1, "pin": malformed}}
    mover.stage(*({"_id": n, "secret": malformed} for n in range(1, 200)), late)
    unread = ["secret", "profile.pin"]
    assert mover.refusal(unread, source) == [("__v", NO_COLUMN, 1), ("loc.alt", NO_COLUMN, 1)]
    assert mover.load([*unread, "__v", "loc.alt"], source=source) == (200, 0, 0)
    assert mover.run("TABLE t ORDER BY 1 LIMIT 1") == [(0, None, {"a": 1}, "unread")]


def test_key_that_appears_after_the_keys_were_listed_stops_the_load(mover):
    mover.table("_id int PRIMARY KEY")
    mover.run("""CREATE SEQUENCE reads; CREATE VIEW v AS SELECT CASE WHEN nextval('reads') > 2
                 THEN '{"_id": 1, "late": 1}'::jsonb ELSE '{"_id": 1}' END AS doc""")
    with pytest.raises(psycopg.DataError, match=f'"late".*{NO_COLUMN}'):
        mover.load(source="v")


def test_two_keys_for_one_column_and_what_is_no_document(mover):
    mover.table("_id int PRIMARY KEY, placed_at int, loc__lat int")
    mover.stage({"_id": 1, "placedAt": 1, "loc": [1]}, {"_id": 2, "placed_at": 2}, [3], "4")
    mover.run("INSERT INTO s VALUES (NULL)")
    assert mover.refusal() == [
        ("loc", "array is not a document", 1),
        ("placedAt", 'column placed_at also takes the key "placed_at"', 1),
        ("placed_at", 'column placed_at also takes the key "placedAt"', 1),
        *((None, f"{kind} is not a document", 1) for kind in ["NULL", "array", "number"]),
    ]
    for nothing in ["[]", "4", "null"]:
        mover.stage({"_id": 1}, nothing)
        assert len(mover.refusal()) == 1


def test_defaults_and_later_loads(mover):
    mover.run("CREATE DOMAIN score AS int NOT NULL DEFAULT 7")
    mover.table("""_id objectid PRIMARY KEY, note text, state text NOT NULL DEFAULT 'new',
                   score score, extra json, price numeric, n int GENERATED ALWAYS AS IDENTITY,
                   imported_at timestamptz DEFAULT clock_timestamp(),
                   seen date DEFAULT current_date,
                   made timestamptz GENERATED ALWAYS AS (objectid_timestamp(_id)) STORED""")
    first = {"_id": oid(1), "note": "a", "state": "paid", "score": 1, "extra": [1], "seen": None}
    second = {"_id": oid(2), "price": {"$numberDecimal": "1.0"}}
    mover.stage(first, second, {"_id": oid(3)})
    assert mover.load() == (3, 0, 0)
    mover.run("UPDATE t SET seen = seen - 1")
    before = mover.run("SELECT ctid::text, t::text FROM t")
    assert mover.load() == mover.load(delete_missing=True) == (0, 0, 0)
    assert mover.run("SELECT ctid::text, t::text FROM t") == before

    own = "SELECT n, imported_at, made FROM t ORDER BY _id LIMIT 2"
    before = mover.run(own)
    mover.stage({"_id": oid(1)}, second | {"price": {"$numberDecimal": "1.00"}}, {"_id": oid(4)})
    assert mover.load() == (1, 2, 0)
    assert mover.load(delete_missing=True) == (0, 0, 1)
    assert mover.run(own) == before
    assert mover.run("SELECT note, state, score, extra, price::text, n FROM t ORDER BY _id") == [
        (None, "new", 7, None, None, 1),
        (None, "new", 7, None, "1.00", 2),
        (None, "new", 7, None, None, 4),
    ]


def test_ignored_column_is_left_alone(mover):
    mover.table("_id int PRIMARY KEY, my_note text")
    mover.run("INSERT INTO t VALUES (1, 'mine')")
    mover.stage({"_id": 1, "myNote": "theirs"})
    assert mover.load(["myNote"]) == (0, 0, 0)


def test_generated_column_takes_no_key(mover):
    mover.table("_id int PRIMARY KEY, twice int GENERATED ALWAYS AS (_id * 2) STORED")
    mover.stage({"_id": 1, "twice": 3})
    assert mover.refusal() == [("twice", NO_COLUMN, 1)]


def test_unique_value_and_reference_can_move_between_rows(mover):
    mover.table("_id int PRIMARY KEY, email text UNIQUE, boss int REFERENCES t")
    mover.stage({"_id": 1, "email": "a"}, {"_id": 2, "email": "b", "boss": 1})
    mover.load()
    mover.stage({"_id": 2, "email": "a", "boss": 3}, {"_id": 3, "email": "b"})
    assert mover.load(delete_missing=True) == (1, 1, 1)


def test_rows_that_cannot_be_matched_load_only_once(mover):
    mover.stage({"n": 1}, {"n": 1})
    for columns, key, problem in [
        ("n int", None, "the table has rows, and no key to match them by"),
        ("n int, _id serial PRIMARY KEY", "_id", "is missing, so no row can be matched"),
    ]:
        mover.table(columns)
        assert mover.load() == (2, 0, 0)
        assert mover.refusal() == [(key, problem, 2)]


def test_repeated_key_is_refused_in_any_load(mover):
    mover.table("_id objectid PRIMARY KEY")
    for _ in range(2):
        mover.stage({"_id": oid(1)}, {"_id": hex_id(1)})
        assert mover.refusal() == [
            ("_id", 'duplicate key value violates unique constraint "t_pkey"', 2)
        ]
        mover.stage({"_id": oid(1)})
        mover.load()


def test_empty_source_and_swapped_arguments(mover):
    mover.table("_id int PRIMARY KEY")
    assert mover.load() == (0, 0, 0)
    with pytest.raises(psycopg.DataError, match="source s is empty"):
        mover.load(delete_missing=True)
    with pytest.raises(psycopg.errors.UndefinedColumn, match='source t has no column "doc"'):
        mover.load(source="t")


def test_partitioned_target_in_another_schema_with_a_trigger(mover):
    mover.run("""
        CREATE SCHEMA "a b"; CREATE TABLE "a b"."t.%" (_id int PRIMARY KEY, r text, found text)
            PARTITION BY HASH (_id);
        CREATE TABLE p PARTITION OF "a b"."t.%" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE TABLE log (n int);
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO log VALUES (NEW._id); RETURN NEW; END';
        CREATE TRIGGER log AFTER INSERT OR UPDATE ON p FOR EACH ROW EXECUTE FUNCTION log()""")
    for value, counts in [("x", (1, 0, 0)), ("y", (0, 1, 0))]:
        mover.stage({"_id": 1, "r": value, "found": value})
        assert mover.run("""SELECT * FROM objectid_migrate.load('"a b"."t.%"', 's')""") == [counts]
    assert mover.run("TABLE log") == [(1,), (1,)]


def test_memory_does_not_grow_with_the_source(mover):
    def peak_after(documents):
        mover.run(f"""
            DELETE FROM s;
            INSERT INTO s
            SELECT jsonb_build_object('_id', n, 'tags', ARRAY[n], 'name', md5(n::text))
            FROM generate_series(1, {documents}) AS n""")
        mover.propose()
        assert mover.load() == (documents, 0, 0)
        assert mover.load() == (0, 0, 0)
        return process_memory(mover.connection.info.backend_pid, "VmPeak")

    mover.run("SET LOCAL work_mem = '64kB'")
    before = peak_after(5000)
    assert peak_after(30_000) - before < 4 << 20


@pytest.mark.parametrize("call", ["load('t', 'v')", "problems('t', 'v')", "propose('v', 'x')"])
def test_call_can_be_cancelled(mover, call):
    mover.table("_id bigint PRIMARY KEY")
    mover.run("""CREATE VIEW v AS
                 SELECT jsonb_build_object('_id', generate_series(1, 1e12::bigint)) AS doc""")
    cancel = threading.Timer(0.2, mover.connection.cancel)
    cancel.start()
    with pytest.raises(psycopg.errors.QueryCanceled):
        mover.run(f"SELECT objectid_migrate.{call}")
    cancel.join()
