"""The user's foreign keys are set aside during the copy, and are never lost."""

import pytest

from tests.migration.program import notes

GIVE_UP = "TRUNCATE app.orders, app.customers; DROP SCHEMA objectid_migrate CASCADE"
IN_APP = "--schema=app"


@pytest.fixture
def copied(migration):
    """Returns what `described` gave before the copy."""
    migration.sql(r"""
        CREATE SCHEMA app;
        CREATE TABLE app.customers (_id int PRIMARY KEY);
        CREATE TABLE app.orders (
            _id int PRIMARY KEY, customer int CONSTRAINT "a'b" REFERENCES app.customers DEFERRABLE);
        CREATE TABLE outside (customer int REFERENCES app.customers, "order" int);
        ALTER TABLE outside ADD FOREIGN KEY ("order") REFERENCES app.orders NOT VALID;
        COMMENT ON TABLE app.orders IS 'Ours';
        COMMENT ON CONSTRAINT "a'b" ON app.orders IS 'it''s \ theirs'""")
    before = described(migration)
    migration.dump("customers", [{"_id": 1}])
    migration.dump("orders", [{"_id": 2, "customer": 1}])
    migration.run("copy", IN_APP)
    assert migration.foreign_keys() == set()
    return before


def described(migration):
    return migration.sql("""
        SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid), obj_description(oid),
            obj_description(conrelid), obj_description(confrelid)
        FROM pg_constraint WHERE contype = 'f' ORDER BY 1, 2""")


def test_they_return_after_a_restart(migration, copied):
    migration.sql("INSERT INTO outside VALUES (1)")
    migration.run("run", IN_APP, "--restart")
    assert described(migration) == copied


def test_a_new_migration_finds_those_of_one_that_was_given_up(migration, copied):
    migration.sql(GIVE_UP)
    migration.run("run", IN_APP)
    assert described(migration) == copied


def test_each_stays_with_the_table_that_owns_it(migration, copied):
    migration.sql(f"{GIVE_UP}; DROP TABLE app.customers")
    migration.sql("CREATE TABLE app.customers (_id int PRIMARY KEY)")
    migration.run("run", IN_APP)
    assert described(migration)[0] == copied[0]


def test_the_sql_in_the_comments_leaves_all_as_it_was(migration, copied):
    migration.sql(GIVE_UP)
    for table in ["app.orders", "app.customers"]:
        comment = migration.value(f"SELECT obj_description('{table}'::regclass)")
        migration.sql(comment.split("finish:")[1])
    assert described(migration) == copied


def test_a_comment_never_replaces_a_newer_one(migration, copied):
    migration.sql(GIVE_UP)
    newer = "FOREIGN KEY (customer) REFERENCES app.customers(_id) ON DELETE CASCADE"
    migration.sql(f"""ALTER TABLE app.orders ADD CONSTRAINT "a'b" {newer}""")
    assert "the comment of app.orders has foreign keys" in migration.error("run", IN_APP)
    assert migration.foreign_keys() == {f"app.orders: {newer}"}


def test_one_that_the_data_violates_is_named(migration):
    migration.sql("CREATE TABLE t (_id int PRIMARY KEY, boss int REFERENCES t)")
    migration.dump("t", [{"_id": 1, "boss": 2}])
    [note] = migration.run("copy")["notes"]
    assert "FOREIGN KEY (boss) REFERENCES public.t(_id);" in note["sql"]
    assert "t_boss_fkey is left NOT VALID" in notes(migration.run())
