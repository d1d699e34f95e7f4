"""A real MongoDB, and what its own tools write and read."""

import gzip
import re

import pymongo
from bson import Binary, DatetimeMS, MaxKey, MinKey

from tests.migration.mongodb.checks import assert_moved, documents, each_version, tool
from tests.migration.oracle import assert_same
from tests.migration.program import GATE, Migration, notes, oid, raw, wait_for
from tests.portable.editions import owned_database
from tests.support import mongo_shop
from tools.mongodb import deployment
from tools.server import empty_server


@each_version
def test_one_command_moves_a_shop(each_edition, live, mongo):
    mongo_shop.fill(mongo)
    mongo.create_collection("empty")
    mongo.create_collection("cheap", viewOn="orders", pipeline=[{"$match": {"total": 1}}])
    report = live.run()
    assert (report["problems"], report["differences"]) == ([], [])
    assert "cheap: it is a view" in notes(report)
    assert live.tables() == {"customers", "orders", "orders__lines", "empty"}
    lines = [
        (str(order["_id"]), position, str(line["product"]), line["qty"])
        for order in mongo.orders.find().sort("_id")
        for position, line in enumerate(order.get("lines") or [], 1)
    ]
    assert live.sql("SELECT * FROM orders__lines ORDER BY 1, 2") == lines
    assert_moved(live, mongo)


def test_every_dump_and_export_holds_the_same(live, mongo):
    mongo_shop.fill(mongo)
    mongo["a/b c+é%"].insert_one({"_id": 1})
    mongo.create_collection("empty")
    mongo.create_collection("cheap", viewOn="orders", pipeline=[])
    expected = {
        name: counts["documents"] for name, counts in live.run("copy")["collections"].items()
    }
    uri, folder = f"--uri={live.source}", live.folder
    for option in [
        "--out=plain",
        "--out=zipped --gzip",
        "--archive=archive",
        "--archive=gz --gzip",
    ]:
        tool("mongodump", uri, *option.split(), cwd=folder)
    for live.source in ["plain/shop", "zipped", "archive", "gz"]:
        found = live.run("verify")["collections"]
        assert {name: counts["documents"] for name, counts in found.items()} == expected
    live.source = folder / "orders.json"
    exports = [["--jsonFormat=canonical"], ["--pretty"], ["--jsonArray"]]
    texts = [tool("mongoexport", uri, "--collection=orders", *options) for options in exports]
    for text in [*texts, tool("bsondump", folder / "plain/shop/orders.bson")]:
        live.source.write_bytes(text)
        assert live.run("verify", "--include=orders")["collections"]["orders"]["rows"] > 1000

    live.source = "archive"
    live.run("run", "--schema=archived")
    whole = (folder / "archive").read_bytes()
    middle = whole.index(b"plain", len(whole) // 2)
    for content, message in [
        (whole[: len(whole) // 2], "byte [0-9]+: the file ends too soon"),
        (whole[: whole.rindex(b"\xff\xff\xff\xff", 0, -4) + 4], "the file ends too soon"),
        (whole[:middle] + b"P" + whole[middle + 1 :], "checksum is wrong"),
        (gzip.compress(whole)[:-100], "could not unpack it beyond byte"),
    ]:
        (folder / "archive").write_bytes(content)
        assert re.match(f"archive: .*{message}", live.error("verify"))


@each_version
def test_the_way_back_restores_with_its_indexes(live, mongo):
    users = [{"_id": oid(n), "team": {"lead": oid(0)}} for n in range(3)] + [
        {"_id": oid(3), "nick": "d"}
    ]
    mongo["my users"].insert_many(users)
    mongo["my users"].create_index("nick", unique=True, sparse=True)
    live.run()
    live.run("export", "back")
    tool(
        "mongorestore",
        f"--uri={live.source.removesuffix('shop')}",
        "--db=back",
        "--stopOnError",
        live.folder / "back",
    )
    back = mongo.client.back["my users"]
    assert (documents(back), back.index_information()) == (
        users,
        mongo["my users"].index_information(),
    )
    mongo.client.drop_database("back")


def test_flaws_that_mongodb_stores_reach_the_report(live, mongo):
    mongo.t.insert_many([raw(("_id", 1), ("a", b"p\xe8re")), raw(("_id", 2), ("b", 1), ("b", 2))])
    assert [problem["path"] for problem in live.problems()] == ["a", "b"]


def test_uris(live, mongo):
    mongo.t.insert_one({"_id": 1})
    uri = live.source
    live.source = f"{uri}x"
    assert "no collection" in live.error()
    live.source = uri.removesuffix("shop")
    assert "names no database" in live.error()
    options = "uuidRepresentation=standard&readPreference=secondary&readPreferenceTags=dc:far"
    live.environment |= {"MONGODB_URI": f"{uri}?{options}&compressors=zstd,snappy,zlib"}
    assert "Verified 1 document" in live.text("run").stdout


def test_a_standalone_server_is_named_and_may_restart_during_the_copy(migration):
    ids = [
        MinKey(),
        *range(5000),
        *map(str, range(5000)),
        {"a": 1},
        Binary(b"1", 5),
        *map(oid, range(5000)),
    ]
    ids += [True, DatetimeMS(0), MaxKey()]
    with deployment() as nodes:
        [node] = nodes.start("mongod")
        shop = node.connect().shop
        shop.t.with_options(write_concern=pymongo.WriteConcern(j=True)).insert_many(
            {"_id": id, "n": 2 * n, "pad": "x" * 3000} for n, id in enumerate(ids)
        )
        migration.source = f"mongodb://{node.address}/shop"
        assert "has an oplog to follow" in migration.error("follow")
        migration.run("plan", "--plan=plan")
        migration.edit("tables.sql", ");", f"); {GATE}")
        running = migration.start("copy", "--jobs=1", "--plan=plan")
        wait_for(lambda: "t" in migration.tables() and migration.value("SELECT count(*) FROM t"))
        node.kill()
        node.start()
        migration.sql("UPDATE gate SET n = 99999")
        assert "no oplog" in running.wait()["next"]
        assert running.said("trying again")
        assert_same(migration.export("t"), documents(shop.t))

        shop.t.update_one({"_id": 7}, {"$set": {"pad": "late"}})
        assert migration.run("finish", status=1)["differences"][0]["id"] == "7"


def test_passwords_and_tls_on_both_sides(installation, tmp_path):
    with deployment() as nodes, empty_server(installation) as server:
        key, certificate = server.directory / "key", server.directory / "certificate"
        request = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        )
        server.run(
            "/usr/bin/openssl", *request.split(), "-keyout", key, "-out", certificate, as_owner=True
        )
        both, secret = tmp_path / "both.pem", tmp_path / "members"
        both.write_text(key.read_text() + certificate.read_text())
        secret.write_text("a" * 40)
        secret.chmod(0o600)
        options = [
            f"--tlsCertificateKeyFile={both}",
            f"--tlsCAFile={certificate}",
            "--tlsMode=preferTLS",
        ]
        options += ["--tlsAllowConnectionsWithoutCertificates", f"--keyFile={secret}"]
        [node] = nodes.replica_set("secure", *options)
        node.connect().admin.command("createUser", "root", pwd="root", roles=["root"])
        admin = pymongo.MongoClient(f"mongodb://root:root@{node.address}")
        admin.shop.command("createUser", "reader", pwd="m0ngo/secret", roles=["read"])
        admin.shop.t.insert_one({"_id": oid(1)})
        admin.admin.command("setParameter", 1, tlsMode="requireTLS")

        server.initdb()
        server.start(
            {
                "listen_addresses": "127.0.0.1",
                "ssl": "on",
                "ssl_key_file": str(key),
                "ssl_cert_file": str(certificate),
            }
        )
        with owned_database(server) as database:
            server.psql("ALTER ROLE owner PASSWORD 'pg secret'")
            (tmp_path / "pgpass").write_text("127.0.0.1:*:*:owner:pg secret\n")
            (tmp_path / "pgpass").chmod(0o600)
            migration = Migration(database, tmp_path)
            del migration.environment["PGPASSWORD"]
            migration.environment |= {
                "PGPASSFILE": str(tmp_path / "pgpass"),
                "PGCHANNELBINDING": "require",
            }
            target = f"postgresql://127.0.0.1/{database.name}?sslmode=verify-full&sslrootcert={certificate}"

            migration.source = (
                f"mongodb://reader:wr0ng@{node.address}/shop?tls=true&tlsCAFile={certificate}"
            )
            assert "uthentication failed" in migration.error("copy", "-d", target)
            migration.source = migration.source.replace("wr0ng", "m0ngo%2Fsecret")
            assert "certificate" in migration.error(
                "copy", "-d", target.replace(str(certificate), "system")
            )
            migration.run("copy", "-d", target)
            admin.shop.t.insert_one({"_id": oid(2)})
            assert migration.run("run", "-d", target)["collections"]["t"]["documents"] == 2
            said = "".join(running.log.read_text() for running in migration.started)
            assert "secret" not in said + database.dump()
