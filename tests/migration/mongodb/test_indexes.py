"""A carried index accepts and refuses what MongoDB's does, and the others are named."""

from functools import partial

import psycopg
import pytest
from bson import DatetimeMS
from pymongo.errors import DuplicateKeyError

from tests.migration.program import notes, oid

FIRST = {"_id": 0, "a": "x", "b": 1}
PROBES = [{"a": "x"}, {"a": "X"}, {"a": "x", "b": 1}, {"a": "x", "b": 2}, {"a": "x", "b": 2}]
PROBES += [{}, {}, {"b": 1}, {"b": 1}, {"b": 9}, {"a": "é", "b": 9}, {"a": "E", "b": 9}]
UNIQUE = {
    "plain": ("a", {}),
    "compound": ([("a", 1), ("b", -1)], {}),
    "sparse": ("a", {"sparse": True}),
    "sparse_compound": (["a", "b"], {"sparse": True}),
    "greater": ("a", {"partialFilterExpression": {"b": {"$gt": 1}}}),
    "exists": ("b", {"partialFilterExpression": {"a": {"$exists": True}}}),
    "typed": ("a", {"partialFilterExpression": {"a": {"$type": "string"}}}),
    "either": (
        "b",
        {"partialFilterExpression": {"$or": [{"a": {"$in": ["x", "it's"]}}, {"b": 9}]}},
    ),
    "any_case": ("a", {"collation": {"locale": "en", "strength": 2}}),
    "any_accent": ("a", {"collation": {"locale": "en_US", "strength": 1}}),
}


def is_taken(write):
    try:
        write()
    except (DuplicateKeyError, psycopg.IntegrityError):
        return False
    return True


def test_unique_indexes_refuse_the_same(live, mongo):
    for name, (key, options) in UNIQUE.items():
        mongo[name].insert_one(FIRST)
        mongo[name].create_index(key, unique=True, **options)
    assert live.run()["notes"] == []
    for name in UNIQUE:
        for id, probe in enumerate(PROBES, 1):
            insert = [
                f'INSERT INTO "{name}" VALUES (%s, %s, %s)',
                id,
                probe.get("a"),
                probe.get("b"),
            ]
            expected = is_taken(partial(mongo[name].insert_one, {"_id": id} | probe))
            assert is_taken(partial(live.sql, *insert)) == expected, (name, probe)


@pytest.mark.parametrize(("path", "wrap"), [("all", str), ("all.sku", lambda sku: {"sku": sku})])
def test_a_document_may_repeat_a_unique_element_but_two_may_not_share_it(
    each_edition, live, mongo, path, wrap
):
    mongo.t.create_index(path, unique=True)
    mongo.t.insert_one({"_id": oid(0), "all": [wrap("a"), wrap("a")]})
    live.run()
    for id, skus in enumerate(["bb", "ca", "cd", "d"], 1):
        insert = """WITH root AS (INSERT INTO t VALUES (%s) RETURNING _id)
                    INSERT INTO t__all SELECT _id, n, sku
                    FROM root, unnest(%s::text[]) WITH ORDINALITY AS u (sku, n)"""
        expected = is_taken(
            partial(mongo.t.insert_one, {"_id": oid(id), "all": list(map(wrap, skus))})
        )
        assert is_taken(partial(live.sql, insert, str(oid(id)), list(skus))) == expected


def test_other_indexes_are_carried_or_named_with_sql_that_runs(each_edition, live, mongo):
    mongo.create_collection("t", validator={"n": {"$gt": 0}})
    fields = {
        "n": 1,
        "at": DatetimeMS(2**42),
        "ids": [oid(1)],
        "lines": [{"sku": "a"}],
        "title": "a",
    }
    fields |= {
        "long": "".join(str(n**7) for n in range(900)),
        "map": {"7": 1, "it's": 2},
        "spot": [1.0, 2.0],
    }
    mongo.t.insert_one(fields | {"mixed": oid(1)})
    mongo.t.insert_one({"n": 2, "mixed": str(oid(1)), "long": "b"})
    for key in [
        [("n", -1), ("lines.sku", 1)],
        "ids",
        "long",
        "map.it's",
        [("title", "hashed")],
        "absent",
    ]:
        mongo.t.create_index(key)
    mongo.t.create_index("at", expireAfterSeconds=60)
    mongo.t.create_index([("long", -1)], unique=True)
    mongo.t.create_index("mixed", unique=True)
    for key in [[("title", "text")], [("spot", "2dsphere")], "$**"]:
        mongo.t.create_index(key)
    report = live.run()
    query = """SELECT substring(indexdef FROM 'ON public.(.*)') FROM pg_indexes
               WHERE indexname !~ 'pkey' AND schemaname = 'public'"""
    assert {definition for (definition,) in live.sql(query)} == {
        "t USING btree (n DESC)",
        "t__lines USING btree (sku)",
        "t USING gin (ids)",
        "t USING hash (long)",
        "t USING btree (md5(long)) NULLS NOT DISTINCT",
        "t USING btree (NULLIF((map -> 'it''s'::text), 'null'::jsonb))",
        "t USING btree (title)",
        "t USING btree (at)",
        "t USING btree (mixed)",
    }
    for text in [
        "TTL",
        "no text index",
        "no 2dsphere",
        "holds absent",
        "holds $**",
        "validator",
        "not unique",
    ]:
        assert text in notes(report)
    live.sql("DELETE FROM t WHERE n = 2")
    statements = [note["sql"] for note in report["notes"] if note["sql"]]
    assert len(statements) == 3
    live.sql("".join(statements))
