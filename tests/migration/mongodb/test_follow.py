"""What can happen to a database while it is followed."""

import signal
from datetime import datetime

import pytest
from bson import DatetimeMS, Decimal128
from pymongo import UpdateOne

from tests.migration.mongodb.checks import assert_moved, each_version, writing
from tests.migration.program import CONNECTIONS, GATE, Migration, notes, oid, wait_for
from tests.portable.editions import owned_database
from tools.mongodb import deployment
from tools.server import running_server


@each_version
def test_new_keys_arrays_and_collections_arrive(each_edition, live, mongo):
    mongo.t.insert_one({"_id": oid(1), "Price $": 1, "lines": [{"n": 1}]})
    live.run("copy")
    following = live.start("follow")
    mongo.t.insert_one(
        {"_id": oid(2), "Price %": 2, "a": {"b": True}, "lines": [{"taxes": [{"n": 3}]}]}
    )
    mongo.later.insert_one({"_id": "x", "all": [{"n": 1}]})
    mongo.create_collection("empty")
    wait_for(lambda: len(live.tables()) == 6)
    assert following.said("lag ")
    assert following.said("New in t: ALTER TABLE t ADD a__b boolean;\n")
    assert following.said("New in t: CREATE TABLE t__lines__taxes\n")
    assert "another command is writing" in live.error("finish")
    assert following.stop()["changes"] == 2
    mongo.t.create_index("a.b")
    mongo.create_collection("last")
    report = live.run("finish")
    assert live.sql("SELECT price, price_2, a__b FROM t ORDER BY _id") == [
        (1, None, None),
        (None, 2, True),
    ]
    assert len(live.foreign_keys()) == 3
    [index] = report["notes"]
    live.sql(index["sql"])
    assert_moved(live, mongo)
    assert "is finished" in live.error("follow")
    live.run("finish")
    mongo.t.insert_one({"_id": oid(3)})
    assert "was written to after the last changes" in live.error("finish")


@each_version
@pytest.mark.parametrize("is_following", [False, True])
def test_drops_renames_and_out_are_followed(live, mongo, is_following):
    for name in ["dropped", "renamed", "replaced", "back", "again"]:
        mongo[name].insert_many([{"_id": 1, "all": [{"n": 1}]}, {"_id": 2, "of": name}])
    mongo.create_collection("capped", capped=True, size=4096, max=3)
    live.run("copy")
    following = live.start("follow") if is_following else None
    for name in ["renamed", "back"]:
        mongo[name].update_one({"_id": 1}, {"$set": {"n": 1}})
        mongo[name].rename(f"{name}_away")
    mongo.back_away.rename("back")
    mongo.dropped.drop()
    mongo.again.drop()
    mongo.again.insert_one({"_id": 3})
    mongo.back.aggregate([{"$match": {"_id": 2}}, {"$out": "replaced"}])
    for id in range(9):
        mongo.capped.insert_one({"_id": oid(id)})
    if following:
        wait_for(lambda: live.value("SELECT count(*) FROM capped"))
        following.stop()
    live.run("finish")
    assert {name for name in live.tables() if "__" not in name} == set(
        mongo.list_collection_names()
    )
    assert_moved(live, mongo)


def test_an_index_whose_field_comes_later_is_named_with_its_statement(live, mongo):
    mongo.t.insert_one({"_id": 1})
    mongo.t.create_index("email", unique=True, sparse=True)
    mongo.t.create_index("never")
    assert "no column holds email. It is unique" in notes(live.run("copy"))
    mongo.t.insert_one({"_id": 2, "email": "a"})
    email, never = live.run("finish")["notes"]
    assert email["sql"] == "CREATE UNIQUE INDEX IF NOT EXISTS t_email_key ON t (email);"
    assert never["text"] == "index never_1: no column holds never"


def test_data_that_the_plan_could_not_foresee_arrives(live, mongo):
    mongo.create_collection("empty")
    mongo.t.insert_one({"_id": 1, "prefs": {"theme": "dark"}})
    mongo.t.create_index("nick", unique=True, sparse=True)
    live.run("copy")
    mongo.empty.insert_one({"_id": "no id"})
    mongo.t.insert_one({"_id": 2, "prefs": {"2024": 1}, "nick": "a"})
    [index] = live.run("finish")["notes"]
    assert index["sql"].endswith("ON t (nick);")
    assert_moved(live, mongo)


def test_a_collection_that_is_made_again_keeps_its_mapping(live, mongo):
    mongo.people.insert_one({"_id": 1})
    live.run("plan", "--plan=plan")
    live.edit("tables.sql", "people", "users")
    live.edit("mapping.toml", "tables.people", "tables.users")
    live.run("copy", "--plan=plan")
    mongo.other.insert_one({"_id": 1})
    mongo.people.drop()
    live.run("copy")
    assert live.sql("TABLE users") == []
    mongo.people.insert_one({"_id": 2})
    live.run("finish")
    assert (live.tables(), live.sql("TABLE users")) == ({"users", "other"}, [(2,)])


def test_a_dropped_database_is_followed(live, mongo):
    mongo.old.insert_one({"_id": 1})
    live.run("copy")
    mongo.client.drop_database(mongo)
    mongo.new.insert_one({"_id": 2})
    live.run("finish")
    assert (live.tables(), live.sql("TABLE new")) == ({"new"}, [(2,)])


def test_the_string_of_an_id_never_touches_its_rows(live, mongo):
    mongo.t.insert_one({"_id": oid(1), "name": "real"})
    live.run("copy")
    mongo.t.insert_many(
        [{"_id": str(oid(1)), "name": "twin"}, {"_id": str(oid(2)), "name": "alone"}]
    )
    [problem] = live.problems("follow")
    assert problem["cause"] == "documents would have the same key"
    assert live.value("SELECT name FROM t ORDER BY _id LIMIT 1") == "real"
    mongo.t.delete_one({"_id": str(oid(1))})
    mongo.t.insert_one({"_id": oid(2), "name": "gone at once"})
    mongo.t.delete_one({"_id": oid(2)})
    live.run("finish")
    assert live.sql("SELECT name FROM t ORDER BY _id") == [("real",), ("alone",)]


def test_a_read_that_returns_another_spelling_of_the_id(live, mongo):
    mongo.create_collection("words", collation={"locale": "en", "strength": 2})
    mongo.words.insert_one({"_id": "b"})
    mongo.numbers.insert_many([{"_id": 3}, {"_id": "x"}])
    live.run("copy")
    for name, old, new in [("words", "b", "B"), ("numbers", 3, 3.0)]:
        mongo[name].delete_one({"_id": old})
        mongo[name].insert_one({"_id": new})
    live.run("finish")
    assert_moved(live, mongo)


MISFITS = [
    (1, 0.5),
    (0.1 + 0.2, Decimal128("0.1")),
    (oid(7), "no id"),
    ([oid(7)], 5),
    (DatetimeMS(1), "soon"),
    ([DatetimeMS(1)], ["soon"]),
    (b"\1", True),
    ({"a": 1}, "flat"),
    ([{"a": 1}], {"a": 1}),
    ([{"a": 1}], [{"a": 2}, "flat", [3]]),
]


def test_a_value_that_no_longer_fits_stops_it_with_the_mending_statement(each_edition, live, mongo):
    old, new = ({f"k{n}": pair[side] for n, pair in enumerate(MISFITS)} for side in [0, 1])
    mongo.t.insert_one({"_id": 1} | old)
    live.run("copy")
    mongo.t.insert_one({"_id": 2, "text": "a\0"} | new)
    mongo.t.insert_one({"_id": 3})
    problems = live.problems("follow")
    assert {problem["path"] for problem in problems} == {*new, "text"}
    assert live.problems("finish") == problems
    for statement in {problem["sql"] for problem in problems} - {None}:
        live.sql(statement)
    assert live.run("finish", "--repair=nul")["repaired"] == {"nul": 1}
    live.run("verify")
    mongo.t.update_one({"_id": 2}, {"$set": {"text": "a\ufffd"}})
    assert_moved(live, mongo)


def test_tables_of_the_user_are_never_altered(live, mongo):
    live.sql("CREATE TABLE t (_id int PRIMARY KEY)")
    mongo.t.insert_one({"_id": 1})
    live.run("copy")
    for name in ["t", "later"]:
        mongo[name].insert_one({"_id": 2, "newKey": 1})
        [problem] = live.problems("finish")
        live.sql(problem["sql"])
        live.run("copy")
    live.run("finish")
    assert_moved(live, mongo)


def test_unique_values_pass_between_documents_whose_events_are_far_apart(live, mongo):
    mongo.users.create_index("email", unique=True)
    mongo.users.insert_many({"_id": n, "email": str(n)} for n in range(3))
    live.run("copy")
    mongo.users.update_one({"_id": 0}, {"$set": {"email": "spare"}})
    mongo.users.insert_many({"_id": n, "email": str(n)} for n in range(3, 12_000))
    moves = [(1, "0"), (2, "1"), (0, "2")]
    mongo.users.bulk_write([UpdateOne({"_id": id}, {"$set": {"email": to}}) for id, to in moves])
    live.run("finish")
    assert live.sql("SELECT _id, email FROM users WHERE _id < 3 ORDER BY 2") == moves


@pytest.mark.parametrize(("count", "padding"), [(5500, 0), (400, 100_000)])
def test_a_chain_of_unique_values_that_is_longer_than_a_batch(live, mongo, count, padding):
    mongo.t.create_index("place", unique=True)
    mongo.t.insert_many({"_id": n, "place": n, "pad": "x" * padding} for n in range(count))
    live.run("copy")
    moves = [(count - 1, -1), *((n, n + 1) for n in reversed(range(count - 1))), (count - 1, 0)]
    mongo.t.bulk_write([UpdateOne({"_id": id}, {"$set": {"place": to}}) for id, to in moves])
    live.run("finish")
    assert live.value(f"SELECT count(*) FROM t WHERE place = (_id + 1) % {count}") == count


def test_a_duplicate_that_stays_is_a_problem(live, mongo):
    mongo.users.create_index("email", unique=True)
    mongo.users.insert_one({"_id": 1, "email": "a"})
    live.run("copy")
    mongo.users.drop_indexes()
    mongo.users.insert_one({"_id": 2, "email": "a"})
    assert [problem["id"] for problem in live.problems("finish")] == ["2"]
    live.sql("DROP INDEX users_email_key")
    live.run("finish")
    assert_moved(live, mongo)


def test_writes_and_swaps_during_the_copy(live, mongo):
    """The first and the last document swap, so that the copy sees one value in both."""
    last = 30_000
    mongo.t.create_index("u", unique=True)
    mongo.t.insert_many({"_id": n, "u": n, "n": n, "pad": "x" * 3000} for n in range(last + 1))
    live.run("plan", "--plan=plan")
    live.edit("tables.sql", "(u) NULLS NOT DISTINCT;", f"(u); {GATE}")
    copying = live.start("copy", "--jobs=1", "--plan=plan")
    wait_for(lambda: "t" in live.tables() and live.value("SELECT count(*) FROM t"))
    mongo.t.bulk_write(
        [UpdateOne({"_id": id}, {"$set": {"u": u}}) for id, u in [(0, -1), (last, 0)]]
    )
    mongo.t.update_one({"_id": last - 1}, {"$set": {"new": [{"n": 1}]}})
    mongo.t.delete_one({"_id": 1})
    live.sql("UPDATE gate SET n = 99999")
    copying.wait()
    assert_moved(live, mongo)


@each_version
def test_a_time_series_is_named_and_copied_again(live, mongo):
    def readings(*values):
        return [
            {"_id": oid(1), "at": datetime(2024, 1, 1), "v": v, "all": [{"n": v}]} for v in values
        ]

    mongo.create_collection("readings", timeseries={"timeField": "at"})
    mongo.readings.insert_many(readings(1, 1, 2))
    assert "finish copies it again" in notes(live.run("copy"))
    mongo.readings.insert_many(readings(3))
    live.run()
    assert live.sql("SELECT v FROM readings ORDER BY v") == [(1,), (1,), (2,), (3,)]
    live.sql("UPDATE readings SET v = 2 WHERE ctid = (SELECT min(ctid) FROM readings WHERE v = 1)")
    live.run("verify", status=1)


def test_a_lost_row_of_a_time_series_is_found_though_its_twin_is_there(live, mongo):
    mongo.create_collection("t", timeseries={"timeField": "at"})
    documents = [{"_id": oid(n), "at": DatetimeMS(1000 * n)} for n in range(6000)]
    mongo.t.insert_many(documents)
    mongo.t.insert_one(documents[3500])
    live.run()
    live.sql(f"DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t WHERE _id = '{oid(3500)}')")
    assert live.run("verify", status=1)["differing_documents"] == 1


def test_verify_beside_follow_finds_the_real_difference_and_no_other(live, mongo):
    mongo.t.insert_many({"_id": n, "n": 0, "all": [{"n": 0}]} for n in range(3000))
    live.run("copy")
    following = live.start("follow")
    wait_for(lambda: following.said("Following"))

    def write(number):
        mongo.t.update_one({"_id": 0}, {"$set": {"n": number % 2}})
        mongo.t.update_one({"_id": number % 2000}, {"$push": {"all": {f"k{number // 500}": 1}}})
        mongo.t.insert_one({"_id": -number})
        mongo.t.delete_one({"_id": 50 - number} if number > 50 else {"_id": "none"})

    with writing(write):
        verifying = live.start("verify")
        wait_for(lambda: live.value(f"SELECT count(*) {CONNECTIONS}") > 2)
        live.sql(f"SELECT pg_terminate_backend(pid) {CONNECTIONS}")
        verifying.wait()
        live.sql("UPDATE t SET n = 1 WHERE _id = 2500; INSERT INTO t VALUES (9999)")
        assert [each["id"] for each in live.run("verify", status=1)["differences"]] == [
            "2500",
            "9999",
        ]
        following.stop()
        assert "still being written to" in live.error("finish")


def test_follow_rides_out_a_restart_of_postgresql(installation, tmp_path, mongodb_uri, mongo):
    with running_server(installation) as server, owned_database(server) as database:
        live = Migration(database, tmp_path)
        live.source = f"{mongodb_uri}/shop"
        mongo.t.insert_one({"_id": 0})
        live.run("copy")
        following = live.start("follow")
        with writing(lambda number: mongo.t.insert_one({"_id": number})):
            wait_for(lambda: live.value("SELECT count(*) FROM t") > 10)
            server.stop(signal.SIGQUIT)
            wait_for(lambda: following.said("trying again"))
            server.start()
        wait_for(lambda: live.value("SELECT count(*) FROM t") == mongo.t.count_documents({}))
        following.stop()


def test_an_oplog_that_has_rolled_over_is_an_error_that_says_to_restart(migration):
    with deployment() as nodes:
        [node] = nodes.replica_set("small", "--oplogSize=1", "--syncdelay=1")
        client, migration.source = node.connect(), f"mongodb://{node.address}/shop"
        client.shop.t.insert_one({"_id": 1})
        migration.run("copy")
        client.shop.t.insert_one({"_id": 2})

        def has_rolled_over():
            client.other.t.insert_one({"pad": "x" * 200_000})
            return not client.local["oplog.rs"].find_one({"ns": "shop.t"})

        wait_for(has_rolled_over)
        for command in ["follow", "finish", "copy"]:
            assert "run copy --restart" in migration.error(command)
        migration.run("run", "--restart")
        assert migration.sql("TABLE t") == [(1,), (2,)]
