"""The README's command and docs/migration.md, on the demo's shop in a real MongoDB."""

import hashlib
import signal

import gridfs
import pytest

from tests.migration.mongodb.checks import assert_moved, documents, tool, writing
from tests.migration.program import PROGRAM, Running, wait_for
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
    command = edited(command, "mongodb://localhost/shop", live.source)
    live.database.server.psql("ALTER ROLE owner CREATEDB")
    assert guide.run(command) == output.text
    live.database.server.psql("ALTER ROLE owner NOCREATEDB; DROP DATABASE shop (FORCE)")


def test_one_command_and_the_way_back(guide, live, mongo):
    before = {name: documents(mongo[name]) for name in mongo.list_collection_names()}
    assert visible_lines(guide.follow("One command")) == shown(guide, "One command")
    assert visible_lines(guide.follow("Can the id replace a time column?"))[-1].strip() == "0"
    [back] = guide.commands("The way back")
    guide.run(edited(back, "mongodb://localhost/", live.source.removesuffix("shop")))
    assert {name: documents(mongo.client.shop_restored[name]) for name in before} == before
    mongo.client.drop_database("shop_restored")


def test_edit_the_plan(guide, live):
    guide.follow("Edit the plan")
    assert {"city": "text", "total": "numeric(10,2)"}.items() < live.columns("orders").items()
    table = guide.text.split("| File | Has |")[1].split("\n\n")[0]
    assert all(path.name in table for path in (live.folder / "plan").glob("[!.]*"))


def test_your_own_tables(guide, live):
    guide.follow("Your own tables")
    assert live.sql("SELECT count(loyalty_points), count(imported_at) FROM customers") == [
        (100, 100)
    ]


def test_a_mapping_names_only_what_differs(guide, live, mongo):
    mongo.customers.update_many({}, {"$set": {"__v": 0}})
    live.sql('CREATE TABLE "User" (id text PRIMARY KEY, email text, points int)')
    [mapping] = [block.text for block in guide.blocks if block.language == "toml"]
    (live.folder / "mapping.toml").write_text(mapping)
    live.run("run", "--plan=.")
    assert live.sql('SELECT count(email), count(points) FROM "User"') == [(100, 100)]
    live.sql("DROP SCHEMA objectid_migrate CASCADE")
    live.run("verify", "--plan=.")


def test_problems_and_repairs(guide, live, mongo):
    mongo.customers.update_one({}, {"$set": {"name": "a\0"}})
    refused, repairing = guide.commands("Problems and repairs")
    refused = guide.run(edited(refused, "run", "run || test $? = 1"))
    assert visible_lines(refused) == shown(guide, "Problems and repairs")
    repaired = guide.run(repairing)
    assert "1 value with a NUL character" in repaired


def test_the_live_cut_over(guide, live, mongo):
    copy, follow, verify, finish = guide.commands("The live cut-over")
    with writing(lambda n: mongo.customers.update_one({}, {"$set": {"loyaltyPoints": n}})):
        guide.run(copy)
        following = Running(
            follow.text.split() + ["--json"], guide.environment, live.folder / "log"
        )
        live.started.append(following)
        wait_for(lambda: following.said("Following"))
        assert "each matches its rows" in guide.run(verify)
    following.process.send_signal(signal.SIGINT)
    following.wait()
    assert guide.run(finish).endswith("The application may start.\n")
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
