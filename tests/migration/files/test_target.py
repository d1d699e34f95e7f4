"""The user's own tables, the two editions, and what the program must never do to rows."""

import signal

import pytest
from bson import DatetimeMS

from tests.migration.program import CONNECTIONS, GATE, Migration, notes, oid, wait_for
from tests.portable.editions import owned_database
from tools.installation import private_installation
from tools.server import running_server

ORM_TABLES = """
    CREATE TABLE customers (
        id objectid PRIMARY KEY, "displayName" text NOT NULL, boss objectid REFERENCES customers,
        number int GENERATED ALWAYS AS IDENTITY, tier text NOT NULL DEFAULT 'basic',
        imported timestamptz DEFAULT now(),
        shout text GENERATED ALWAYS AS (upper("displayName")) STORED);
    CREATE TABLE a_orders (
        _id objectid, placed_at timestamptz,
        customer objectid REFERENCES customers ON DELETE CASCADE,
        ship__city text, PRIMARY KEY (_id, placed_at)) PARTITION BY RANGE (placed_at);
    CREATE TABLE old PARTITION OF a_orders FOR VALUES FROM (MINVALUE) TO ('2000-01-01');
    CREATE TABLE new PARTITION OF a_orders DEFAULT;
    CREATE TABLE a_orders__tags (parent_id objectid, position smallint, value text)"""


def test_tables_that_exist_are_used_as_they_are(each_edition, migration):
    migration.sql(ORM_TABLES)
    keys = migration.foreign_keys()
    customers = [
        {"_id": oid(1), "displayName": "a", "boss": oid(2), "number": 41, "shout": "A"},
        {"_id": oid(2), "displayName": "b", "tier": "gold", "imported": None, "number": 7},
        {"_id": oid(3), "displayName": "c"},
    ]
    orders = [
        {"_id": oid(4), "placedAt": DatetimeMS(0), "customer": oid(1), "tags": ["x", "y"]},
        {"_id": oid(5), "placedAt": DatetimeMS(10**12), "ship": {"city": "Osaka"}},
    ]
    migration.dump("customers", customers, {"boss": 1})
    migration.dump("aOrders", orders)
    assert "indexes were not made: boss" in notes(migration.run())
    assert migration.sql("SELECT tier, imported IS NULL, shout FROM customers ORDER BY id") == [
        ("basic", False, "A"),
        ("gold", True, "B"),
        ("basic", False, "C"),
    ]
    assert migration.sql("SELECT ship__city FROM new") == [("Osaka",)]
    assert migration.export("aOrders") == orders
    assert migration.foreign_keys() == keys
    insert = """INSERT INTO customers VALUES (objectid_generate(), 'd') RETURNING number"""
    assert migration.value(insert) == 42
    migration.sql("UPDATE customers SET tier = 'silver' WHERE number = 41")
    assert [each["path"] for each in migration.run("verify", status=1)["differences"]] == [
        "tier",
        "",
    ]


def test_without_the_library_it_installs_the_plain_sql_edition(tmp_path):
    with (
        private_installation(with_extension=False) as installation,
        running_server(installation) as server,
        owned_database(server) as database,
    ):
        migration = Migration(database, tmp_path)
        migration.dump("t", [{"_id": oid(1)}])
        assert migration.run("run", "--schema=shop")["installed"] == "the plain SQL edition"
        assert migration.run("run", "--schema=other")["installed"] is None
        assert migration.value("SELECT _id FROM shop.t") == str(oid(1))


def test_rows_that_it_did_not_write_are_never_harmed(migration):
    migration.dump("t", [{"_id": 1}])
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY); INSERT INTO t VALUES (2)")
    for options in [[], ["--restart"]]:
        assert "has rows that this migration did not write" in migration.error("run", *options)
    migration.sql("DROP TABLE t")
    migration.run("copy")
    migration.sql("DROP TABLE t; CREATE TABLE t (_id int PRIMARY KEY); INSERT INTO t VALUES (2)")
    assert "dropped or replaced" in migration.error("finish")
    assert "has rows" in migration.error("copy", "--restart")
    assert migration.sql("TABLE t") == [(2,)]


def test_restart_begins_again_but_not_after_finish(migration):
    migration.dump("t", [{"_id": 1, "lines": [{"n": 1}]}], {"lines.n": 1})
    assert "run copy first" in migration.error("finish")
    migration.run("copy")
    migration.sql("CREATE VIEW kept AS TABLE t")
    migration.dump("t", [{"_id": 2, "new": True}])
    assert "has changed since the migration began" in migration.error("finish")
    migration.run("run", "--restart")
    assert (migration.sql("TABLE t"), migration.sql("TABLE t__lines")) == ([(2, True)], [])

    migration.sql("INSERT INTO t VALUES (3)")
    for command in [["copy"], ["copy", "--restart"], ["run", "--restart"]]:
        assert "is finished" in migration.error(*command)
    migration.run("finish")
    assert migration.run(status=1)["differing_documents"] == 1
    migration.sql("DROP SCHEMA objectid_migrate CASCADE")
    assert migration.sql("TABLE kept") == [(2,), (3,)]
    assert len(migration.foreign_keys()) == 1


MANY = 40_000


@pytest.fixture
def slow(installation, tmp_path):
    """A migration that stops at a gate, on a server of its own."""
    with running_server(installation) as server, owned_database(server) as database:
        migration = Migration(database, tmp_path)
        migration.sql(f"""CREATE TABLE t (_id int PRIMARY KEY, n int); {GATE}
                          CREATE TABLE t__lines (root_id int, position int, n int)""")
        migration.dump("t", [{"_id": n, "n": n, "lines": [{"n": n}]} for n in range(MANY)])
        yield migration


def test_it_goes_on_after_a_kill_a_lost_connection_and_a_crash(slow):
    def copy_up_to(gate):
        slow.sql("UPDATE gate SET n = %s", gate)
        wait_for(lambda: slow.value("SELECT count(*) FROM t") == gate // 4000 * 4000)

    server, killed = slow.database.server, slow.start("run", "--jobs=2")
    copy_up_to(10_000)
    wait_for(lambda: slow.value(f"SELECT count(*) {CONNECTIONS} AND query ~ '^COPY'") == 2)
    killed.kill()

    running = slow.start("run", "--jobs=2")
    copy_up_to(20_000)
    server.psql(f"SELECT pg_terminate_backend(pid) {CONNECTIONS}")
    wait_for(lambda: running.said("trying again"))
    copy_up_to(30_000)
    server.stop(signal.SIGQUIT)
    server.start()
    slow.sql("UPDATE gate SET n = %s", MANY)
    assert running.wait()["collections"]["t"] | {"tables": 0} == {
        "tables": 0,
        "documents": MANY,
        "rows": 2 * MANY,
        "is_verified": True,
    }
    assert running.log.read_text().count("trying again") >= 2
    total = MANY * (MANY - 1) // 2
    assert slow.sql("SELECT count(*), sum(n) FROM t__lines") == [(MANY, total)]


def test_a_second_command_may_not_write(migration):
    migration.dump("t", [{"_id": 1}])
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY)")
    with migration.database.connect() as holder, holder.transaction():
        holder.execute("LOCK t")
        first = migration.start("copy")
        wait_for(lambda: migration.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        assert "another command is writing" in migration.error("copy")
    first.wait()


def test_a_run_whose_proof_fails_can_begin_again(migration):
    migration.sql("""
        CREATE TABLE t (_id int PRIMARY KEY);
        CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER swallow BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION swallow()""")
    migration.dump("t", [{"_id": 1}])
    failed = migration.start("run")
    assert failed.wait(status=1)["differing_documents"] == 1
    assert "may start" not in failed.log.read_text()
    migration.sql("DROP TRIGGER swallow ON t")
    migration.run("run", "--restart")


def test_finish_notices_a_file_that_came_later(migration):
    migration.dump("a", [{"_id": 1}])
    migration.run("copy")
    migration.dump("b", [{"_id": 1}])
    assert "other collections" in migration.error("finish")


def test_a_large_table_gets_its_primary_keys_after_its_rows(each_edition, migration):
    migration.dump("t", [{"_id": oid(n), "lines": [{"n": n}]} for n in range(10_000)])
    migration.run("copy")
    keys = """SELECT pg_get_constraintdef(oid) FROM pg_constraint
              WHERE conname LIKE 't%pkey' ORDER BY 1"""
    assert migration.sql(keys) == [("PRIMARY KEY (_id)",), ('PRIMARY KEY (root_id, "position")',)]
    migration.sql(f"INSERT INTO t__lines VALUES ('{oid(10_000)}', 1)")
    assert migration.run("verify", status=1)["differing_documents"] == 1


def test_the_statements_for_another_rehearsal_and_another_schema_run(migration):
    migration.sql('CREATE SCHEMA s; CREATE TABLE s."User" (id int); CREATE TABLE s.t (id int)')
    migration.dump("t", [{"_id": 1, "new": 1}])
    migration.dump("user", [{"_id": 1}])
    migration.sql(migration.problems("run", "--schema=s")[0]["sql"])
    server = migration.database.server
    del migration.environment["PGHOST"], migration.environment["PGPORT"]
    options = ["--schema=s", "-h", server.directory, "-p", str(server.port), "-U", "owner"]
    said = notes(migration.run("run", *options))
    assert "table User: no collection has this name" in said and "user is a keyword" in said
    migration.sql(migration.error("run", "--restart", *options).splitlines()[-1])
    migration.run("run", *options)
