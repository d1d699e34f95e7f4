import psycopg
import pytest

from tests.support import listing
from tests.support.manual import examples, move_to

# The first and last id of each day, and one in between.
FILL = """
    INSERT INTO events (id)
    SELECT unnest(ARRAY[objectid_min(day), objectid_generate(day + '12 hours'),
                        objectid_max(day + '1 day - 1 second')])
    FROM generate_series(current_date - 9, current_date + 2, '1 day') day
"""
MISPLACED = """
    SELECT count(*) FROM events
    WHERE tableoid::regclass::text <> to_char(objectid_timestamp(id), '"events_p"YYYYMMDD')
"""
IDS = "SELECT id::text FROM events ORDER BY events.id"


@pytest.fixture
def db(edition_db):
    return edition_db


@pytest.fixture
def move_old_ids(server, db, edition):
    """Follows the recipe and loads twelve days of ids. Gives what runs the recipe's second part."""
    create, move = examples("pg_partman")
    if edition == "plain":
        create = create.replace("=> 'objectid_", "=> 'public.objectid_")
    db.execute("SET timezone = 'Asia/Kolkata'")
    db.execute(create)
    db.execute(FILL)
    return lambda: server.psql(f"SET timezone = 'Asia/Kolkata'; {move}", db.info.dbname)


def test_every_id_reaches_the_partition_of_its_day(db, move_old_ids):
    loaded = db.execute(IDS).fetchall()
    assert len(loaded) == 36
    assert db.execute(MISPLACED).fetchone() == (15,)  # pg_partman starts four days back.
    with pytest.raises(psycopg.errors.UndefinedFunction):
        db.execute("CALL partman.partition_data_proc('public.events')")
    move_old_ids()
    assert db.execute(MISPLACED).fetchone() == (0,)
    assert db.execute(IDS).fetchall() == loaded


def test_three_years_are_moved_whole(db, move_old_ids):
    db.execute("""
        INSERT INTO events SELECT objectid_generate(now() - day * interval '1 day')
        FROM generate_series(10, 1104) day
    """)
    loaded = db.execute(IDS).fetchall()
    move_old_ids()
    assert db.execute(MISPLACED).fetchone() == (0,)
    assert db.execute(IDS).fetchall() == loaded


@pytest.mark.parametrize("edition", ["extension"])
def test_with_a_start_partition_old_ids_need_no_move(db):
    start = "p_start_partition => (current_date - 9)::text, p_time_encoder"
    db.execute(examples("pg_partman")[0].replace("p_time_encoder", start))
    db.execute(FILL)
    assert db.execute(MISPLACED).fetchone() == (0,)


def test_maintenance_makes_new_partitions_and_drops_only_old_ids(db, move_old_ids):
    move_old_ids()
    kept = db.execute(IDS).fetchall()[12:]
    db.execute("UPDATE partman.part_config SET retention = '5 days', retention_keep_table = false")
    db.execute("CALL partman.run_maintenance_proc()")
    assert db.execute(IDS).fetchall() == kept
    db.execute("INSERT INTO events VALUES (objectid_generate(now() + '6 days'))")
    assert db.execute(MISPLACED).fetchone() == (0,)


@pytest.mark.parametrize("edition", ["extension"])
def test_time_condition_reads_one_partition(db, move_old_ids):
    query = """
        SELECT id FROM events WHERE objectid_timestamp(id) >= current_date
                                AND objectid_timestamp(id) < current_date + 1
    """
    assert len(db.execute(query).fetchall()) == 3
    plan = [line for (line,) in db.execute(f"EXPLAIN {query}")]
    assert len([line for line in plan if " on events_" in line and "pkey  " not in line]) == 1


@pytest.mark.parametrize(
    "history",
    [
        "ALTER EXTENSION objectid UPDATE",
        "ALTER EXTENSION objectid SET SCHEMA pg_catalog; ALTER EXTENSION objectid UPDATE",
        f"ALTER EXTENSION objectid UPDATE; {move_to('pg_catalog')}",
        f"ALTER EXTENSION objectid UPDATE; CREATE SCHEMA ids; {move_to('ids')}",
    ],
    ids=["updated", "broken and updated", "moved to pg_catalog", "moved elsewhere"],
)
def test_settings_that_name_the_schema_keep_working(server, new_database, history):
    listing.install_released_scripts(server.installation)
    database = new_database()
    create = examples("pg_partman")[0].replace("=> 'objectid_", "=> 'public.objectid_")
    server.psql(f"CREATE EXTENSION objectid VERSION '0.2.0'; {create} {FILL}; {history}", database)
    maintain = """
        SET search_path = public, ids;
        CALL partman.run_maintenance_proc();
        INSERT INTO events VALUES (objectid_generate(now() + '6 days'))
        RETURNING tableoid::regclass::text = to_char(now() + '6 days', '"events_p"YYYYMMDD')
    """
    assert server.psql(maintain, database) == "t"
