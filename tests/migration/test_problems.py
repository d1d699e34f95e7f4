"""problems lists every cause at once, with its count and a document, and leaves nothing behind."""

import json

import psycopg
import pytest

from tests.migration.moving import hex_id, oid

REQUIRED = "is null or missing, but the column is NOT NULL"


def test_every_cause_is_listed_at_once(mover):
    mover.run("""CREATE TABLE shops (id int PRIMARY KEY); INSERT INTO shops VALUES (1);
                 CREATE DOMAIN positive AS int CHECK (VALUE > 0)""")
    mover.table("""_id int PRIMARY KEY, name text NOT NULL, born date, qty positive, at timestamptz,
                   low int CHECK (low < 5), high int CHECK (high > low), email text UNIQUE,
                   shop int REFERENCES shops, boss int REFERENCES t, tags int[]""")
    good = [{"_id": n, "name": "x", "shop": 1, "boss": 99} for n in range(10, 100)]
    noon = {"$date": "2024-03-01T12:00:00Z"}
    mover.stage(
        *good,
        {"_id": 1, "born": noon, "qty": 0, "at": {"$date": "never"}, "low": 6, "high": 6},
        {"_id": 2, "name": [], "born": noon, "email": "a", "shop": 2, "tags": [1, "x"], "new": 1},
        {"_id": 3, "name": None, "email": "a", "boss": 4, "at": "2024-02-30T00:00Z"},
    )
    assert mover.refusal() == [
        ("at", "date/time field value out of range", 1),
        ("at", "invalid $date value", 1),
        ("born", "date does not fit date: it needs to be midnight UTC", 2),
        ("boss", 'violates foreign key constraint "t_boss_fkey"', 1),
        ("email", 'duplicate key value violates unique constraint "t_email_key"', 2),
        ("high, low", 'violates check constraint "t_check"', 1),
        ("low", 'violates check constraint "t_low_check"', 1),
        ("name", "array does not fit text", 1),
        ("name", REQUIRED, 2),
        ("new", "no column takes this key", 1),
        ("qty", 'value for domain positive violates check constraint "positive_check"', 1),
        ("shop", 'violates foreign key constraint "t_shop_fkey"', 1),
        ("tags", "array of number, string does not fit integer[]", 1),
    ]
    for key, _, _, such_as in mover.problems():
        [(found,)] = mover.run("SELECT doc FROM s WHERE doc @> %s", such_as)
        assert found["_id"] < 10, key
    assert mover.run("SELECT relname FROM pg_class WHERE relpersistence = 't'") == []


@pytest.mark.parametrize("has_rows", [False, True])
@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("CREATE UNIQUE INDEX ON t (abs(n))", "duplicate key value violates unique constraint"),
        ("ALTER TABLE t ADD EXCLUDE (abs(n) WITH =) INITIALLY IMMEDIATE", "exclusion constraint"),
        ("ALTER TABLE t ADD CHECK (1 / (n + 1) >= 0)", "division by zero"),
        ("ALTER TABLE t ADD CHECK (n > 0) NOT VALID", "violates check constraint"),
        ("ALTER TABLE t ADD g int GENERATED ALWAYS AS (n) STORED CHECK (g > 0)", "violates check"),
        (
            """CREATE FUNCTION no() RETURNS trigger LANGUAGE plpgsql
               AS $$BEGIN RAISE 'not so'; END$$;
               CREATE TRIGGER no BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.n < 0)
               EXECUTE FUNCTION no()""",
            "not so",
        ),
    ],
)
def test_whatever_else_refuses_a_row_is_named_with_its_document(mover, rule, problem, has_rows):
    mover.table("_id int PRIMARY KEY, n int, r int, found int")
    if has_rows:
        mover.run("INSERT INTO t VALUES (1, 1)")
    mover.run(rule)
    mover.stage(*({"_id": n, "n": n} for n in range(1, 50)), {"_id": 50, "n": -1})
    [(_, found, documents)] = mover.refusal()
    assert problem in found
    assert (documents, mover.problems()[0][3]) == (1, '{"_id": 50}')


def test_deferred_constraint_is_a_problem(mover):
    mover.table("_id int PRIMARY KEY, boss int REFERENCES t INITIALLY DEFERRED")
    mover.stage({"_id": 1, "boss": 2})
    assert mover.problems() == [
        ("boss", 'violates foreign key constraint "t_boss_fkey"', 1, '{"_id": 1}')
    ]


def test_good_documents_take_no_subtransaction_each(mover):
    """Each subtransaction that writes takes a transaction id, which the next row's xmin shows."""
    mover.table("_id int PRIMARY KEY, at timestamptz, n int UNIQUE")
    mover.run("CREATE TABLE marks ()")
    mark = "INSERT INTO marks DEFAULT VALUES RETURNING xmin::text::bigint"
    good = [{"_id": n} for n in range(1, 5000)]
    for bad in [[], [{"_id": 0, "at": {"$date": "never"}}]]:
        mover.stage(*good, *bad)
        [(before,)] = mover.run(mark)
        assert len(mover.problems()) == len(bad)
        assert mover.run(mark)[0][0] - before < 60
    assert mover.run("TABLE t") == []


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (
            {"_id": oid(1), "name": "x"},
            "document does not fit objectid: it needs jsonb, or a column for each field",
        ),
        (
            {"oid": hex_id(1)},
            "document does not fit objectid: it needs jsonb, or a column for each field",
        ),
        ("", "empty string does not fit objectid"),
        ("n/a", "string does not fit objectid: it needs an id of 24 hex digits"),
    ],
)
def test_what_is_no_id_is_named(mover, value, problem):
    mover.table("_id objectid PRIMARY KEY, a objectid")
    mover.stage({"_id": oid(2), "a": value})
    assert mover.refusal() == [("a", problem, 1)]
    assert json.loads(mover.problems()[0][3]) == {"_id": oid(2)}


@pytest.mark.parametrize(
    "wrapper",
    [
        {"$oid": hex_id(1), "": None},
        {"$oid": "z" * 24},
        {"$oid": int(hex_id(1))},
        {"$numberInt": "1", "": None},
        {"$numberInt": "2147483648"},
        {"$numberLong": "1.5"},
        {"$numberDouble": "1.5", "x": 1},
        {"$numberDecimal": "1" * 35},
        {"$date": {"$numberLong": "1"}, "": None},
        {"$date": {"$numberLong": "1", "": None}},
        {"$date": {"$numberLong": str(2**63 - 1)}},
        {"$date": "2024-03-01T23:59:60Z"},
        {"$binary": {"base64": "AA=="}},
    ],
    ids=json.dumps,
)
def test_malformed_wrapper_fits_nowhere(mover, wrapper):
    types = ["objectid", "text", "bigint", "numeric", "float8", "timestamptz", "bytea", "jsonb"]
    mover.table(", ".join(f"a{n} {type}, b{n} {type}[]" for n, type in enumerate(types)))
    mover.stage({key: wrapper if key < "b" else [wrapper] for key in mover.columns()})
    assert [key for key, _, _ in mover.refusal()] == sorted(mover.columns())


def test_error_that_no_document_causes_is_raised_as_it_is(mover):
    mover.table("_id int PRIMARY KEY")
    mover.stage({"_id": 1})
    mover.run("REVOKE INSERT ON t FROM current_user")
    for call in [mover.load, mover.problems]:
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="for table t"):
            call()
