"""Random writers, and a program that is killed at random moments. No write may be lost."""

import random
import time
from contextlib import suppress

import pytest
from pymongo.errors import DuplicateKeyError

from tests.migration.mongodb.checks import writing
from tests.migration.program import oid
from tests.support.seeds import seeds

IDS = 60
# All in one statement, so it sees each document whole or not at all.
TORN = """SELECT count(*) FROM users
          WHERE line_count <> (SELECT count(*) FROM users__lines WHERE root_id = users._id)"""


def writer(mongo, rng):
    users = mongo.users

    def id():
        return oid(rng.randrange(IDS))

    def line():
        return {"qty": rng.randrange(9), "taxes": [{"rate": n} for n in range(rng.randrange(3))]}

    def user():
        lines = [line() for _ in range(rng.randrange(4))]
        return {"email": rng.randbytes(6).hex(), "lineCount": len(lines), "lines": lines}

    def swap(session=None):
        pair = list(users.find({"_id": {"$in": [id(), id()]}}, session=session))
        if len(pair) == 2:
            moves = [(0, rng.randbytes(6).hex()), (1, pair[0]["email"]), (0, pair[1]["email"])]
            for place, email in moves:
                users.update_one(
                    {"_id": pair[place]["_id"]}, {"$set": {"email": email}}, session=session
                )

    def transaction():
        def work(session):
            swap(session)
            mongo.log.insert_one({"n": rng.randrange(9)}, session=session)

        with mongo.client.start_session() as session:
            session.with_transaction(work)

    def push():
        change = {"$push": {"lines": {"$each": [line()], "$position": 0}}, "$inc": {"lineCount": 1}}
        users.update_one({"_id": id()}, change)

    def pop():
        change = {"$pop": {"lines": -1}, "$inc": {"lineCount": -1}}
        users.update_one({"_id": id(), "lineCount": {"$gt": 0}}, change)

    writes = [
        lambda: users.insert_one({"_id": id()} | user()),
        lambda: users.replace_one({"_id": id()}, user(), upsert=True),
        lambda: users.delete_one({"_id": id()}),
        lambda: users.update_one({"_id": id()}, {"$set": {f"extra.key{rng.randrange(40)}": 1}}),
        lambda: users.update_one({"_id": id()}, {"$push": {f"list{rng.randrange(3)}": {"n": 1}}}),
        lambda: mongo[f"new{rng.randrange(3)}"].insert_one({"n": rng.randrange(9)}),
        *[push, pop, swap, swap, transaction],
    ]

    def write(_number):
        with suppress(DuplicateKeyError):
            rng.choice(writes)()
        time.sleep(0.002)

    return write


def rows_of(document, table, key=()):
    """The rows that a document must have, as (table, key, the columns that are not NULL)."""
    columns = {}
    for name, value in document.items():
        if isinstance(value, list):
            for position, element in enumerate(value, 1):
                yield from rows_of(
                    element, f"{table}__{name}", (*(key or [str(document["_id"])]), position)
                )
        elif isinstance(value, dict):
            columns |= {f"{name}__{inner}": each for inner, each in value.items()}
        elif name != "_id":
            columns[name.replace("lineCount", "line_count")] = value
    yield table, key or (str(document["_id"]),), sorted(columns.items())


def rows_in(migration):
    for table in migration.tables():
        for (row,) in migration.sql(f"SELECT to_jsonb({table}) FROM {table}"):
            key = tuple(
                row.pop(name)
                for name in ["_id", "root_id", "lines_position", "position"]
                if name in row
            )
            yield (
                table,
                key,
                sorted((name, value) for name, value in row.items() if value is not None),
            )


@pytest.mark.parametrize("seed", seeds(3))
def test_no_write_is_lost(live, mongo, seed):
    rng = random.Random(seed)
    live.database.install(["extension", "portable"][seed % 2])
    mongo.users.create_index("email", unique=True)
    first = {"email": "", "lineCount": 1, "lines": [{"qty": 1, "taxes": [{"rate": 1}]}]}
    mongo.users.insert_many(first | {"_id": oid(n), "email": f"user{n}"} for n in range(IDS))
    mongo.log.insert_one({"n": 0})

    def interrupt(command, seconds):
        running = live.start(command)
        deadline = time.monotonic() + rng.random() * seconds
        with live.database.connect() as reader:
            while time.monotonic() < deadline:
                assert command == "copy" or reader.execute(TORN).fetchall() == [(0,)]
                time.sleep(0.001)
        assert running.process.poll() in {None, 0}, running.wait()
        running.kill()

    writers = [writer(mongo, random.Random(f"{seed} {place}")) for place in range(2)]
    with writing(writers[0]), writing(writers[1]):
        interrupt("copy", 0.5)
        live.run("copy")
        for _ in range(3):
            interrupt("follow", 0.8)
    interrupt("finish", 0.5)
    live.run("finish")

    names = mongo.list_collection_names()
    expected = [row for name in names for each in mongo[name].find() for row in rows_of(each, name)]
    assert sorted(rows_in(live)) == sorted(expected)
