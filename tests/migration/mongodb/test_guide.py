"""The README's command and docs/migration.md, on the demo's shop in a real MongoDB."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import gridfs
import pytest

from tests.migration.mongodb.checks import assert_moved, documents, tool, writing
from tests.migration.program import PROGRAM, wait_for
from tests.support.manual import Guide, blocks, edited, rows, visible_lines
from tools.installation import PROJECT, fetch


@pytest.fixture
def guide(live, mongo):
    tool("mongorestore", f"--uri={live.source}", PROJECT / "examples/demo/shop")
    path = f"{PROGRAM.parent}:{fetch('mongodb')}:{live.environment['PATH']}"
    environment = live.environment | {"PATH": path, "MONGODB_URI": live.source}
    return Guide("docs/migration.md", live.folder, environment)


def shown(guide, heading):
    texts = [b.text for b in guide.blocks if (b.heading, b.language) == (heading, "text")]
    return visible_lines("".join(texts))


def test_the_readme(guide, live):
    command, output = blocks("README.md")[:2]
    command = edited(
        command, "mongodb://localhost/shop -d shop", f"{live.source} -d {live.database.name}"
    )
    assert guide.run(command) == output.text


def test_one_command_and_the_way_back(guide, mongo):
    before = {name: documents(mongo[name]) for name in mongo.list_collection_names()}
    assert visible_lines(guide.follow("One command")) == shown(guide, "One command")
    assert visible_lines(guide.follow("Drop `created_at`?"))[-1].strip() == "0"
    mongo.orders.delete_many({})
    guide.follow("The way back")
    assert {name: documents(mongo[name]) for name in before} == before


def test_edit_the_plan(guide, live):
    guide.follow("Edit the plan")
    assert {"city": "text", "total": "numeric(10,2)"}.items() < live.columns("orders").items()
    assert list(live.columns("customers")) == ["_id", "email"]
    table = guide.text.split("| File | Has |")[1].split("\n\n")[0]
    assert all(path.name in table for path in (live.folder / "plan").glob("[!.]*"))


def test_your_own_tables(guide, live):
    guide.follow("Your own tables")
    assert live.sql("SELECT count(loyalty_points), count(imported_at) FROM customers") == [
        (100, 100)
    ]


def test_problems_and_repairs(guide, live, mongo):
    mongo.customers.update_one({}, {"$set": {"name": "a\0"}})
    refused, repaired = map(guide.run, guide.commands("Problems and repairs"))
    assert visible_lines(refused) == shown(guide, "Problems and repairs")
    assert "1 value with a NUL character" in repaired


def test_the_live_cut_over(guide, live, mongo):
    copy, follow, verify, finish = guide.commands("The live cut-over")
    # One shell keeps $follower. It waits where a person would, and where the application stops.
    script = f"""exec 2>log; {copy.text} {follow.text}
                 until grep -q Following log; do sleep 0.1; done; {verify.text} touch verified
                 until test -e stopped; do sleep 0.1; done; {finish.text}"""
    with ThreadPoolExecutor() as pool:
        steps = pool.submit(guide.run, copy._replace(text=script))
        try:
            with writing(lambda n: mongo.customers.update_one({}, {"$set": {"loyaltyPoints": n}})):
                wait_for(lambda: (live.folder / "verified").exists() or steps.done())
        finally:
            (live.folder / "stopped").touch()
    assert steps.result().endswith("The application may start.\n")
    assert_moved(live, mongo)


def test_csv(guide, live, mongo):
    guide.follow("CSV")
    expected = [(str(each["_id"]), each["email"]) for each in mongo.customers.find().sort("_id")]
    assert live.sql("SELECT _id::text, email FROM contacts ORDER BY 1") == expected


def test_gridfs(guide, live, mongo):
    content = bytes(range(256)) * 3000
    gridfs.GridFS(mongo).put(content, filename="a.bin")
    live.run()
    assert rows(guide.follow("GridFS")) == [["a.bin", "768000", hashlib.md5(content).hexdigest()]]
