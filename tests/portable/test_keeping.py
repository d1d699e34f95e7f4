"""An update or a conversion keeps everything, or changes nothing and names the obstacle."""

import re

import pytest

from tests.portable.test_changing import convert, schema
from tests.support.manual import StepFailed

ID = "507f1f77bcf86cd799439011"
TABLES = f"""
    CREATE TABLE orgs (id objectid PRIMARY KEY, sender text, doc jsonb, members objectid[]);
    CREATE TABLE notes (id objectid NOT NULL, org objectid REFERENCES orgs, n int NOT NULL)
        PARTITION BY RANGE (n);
    CREATE TABLE some_notes PARTITION OF notes DEFAULT;
    CREATE UNIQUE INDEX ON notes (id, n);
    CREATE INDEX ON notes (objectid_timestamp(id));
    INSERT INTO orgs VALUES ('{ID}');
    INSERT INTO notes VALUES ('{ID}', '{ID}', 1);
"""
KEPT = """
    ALTER INDEX some_notes_id_n_idx RENAME TO "it's %s";
    ALTER INDEX "it's %s" SET (fillfactor = 70);
    ALTER INDEX some_notes_objectid_timestamp_idx RENAME TO by_time;
    ALTER TABLE some_notes REPLICA IDENTITY USING INDEX "it's %s", CLUSTER ON by_time;
    CREATE PUBLICATION notes FOR TABLE notes;
    ALTER TABLE orgs ALTER members SET STORAGE EXTERNAL, ALTER members SET COMPRESSION pglz,
        ALTER id SET STATISTICS 7, ALTER id SET (n_distinct = -1),
        ADD CHECK (sender <> id::text), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    COMMENT ON COLUMN orgs.id IS 'the key';
    GRANT SELECT (id) ON orgs TO PUBLIC;
    CREATE INDEX ON orgs (objectid_plain_json(doc));
    CREATE TRIGGER same BEFORE UPDATE OF id ON orgs FOR EACH ROW WHEN (OLD.id = NEW.id)
        EXECUTE FUNCTION suppress_redundant_updates_trigger();
    CREATE TABLE replies (gone int, note objectid, n int, at int GENERATED ALWAYS AS IDENTITY,
        FOREIGN KEY (note, n) REFERENCES notes (id, n), EXCLUDE (note WITH =) WHERE (n > 0));
    ALTER TABLE replies DROP gone, ADD later objectid NOT NULL DEFAULT '507f1f77bcf86cd799439011';
    ALTER TABLE replies ADD CHECK (later > '000000000000000000000000'::objectid);
    ALTER TABLE replies RENAME note TO parent;
    CREATE UNLOGGED TABLE copies WITH (fillfactor = 50) AS TABLE orgs;
    CREATE TABLE by_hand (LIKE notes INCLUDING ALL);
    ALTER TABLE by_hand REPLICA IDENTITY FULL;
    ALTER TABLE notes ATTACH PARTITION by_hand FOR VALUES FROM (100) TO (200);
"""
# Each has the text that the error must name.
OBSTACLES = {
    "COMMENT ON INDEX some_notes_id_n_idx IS 'why'": "index some_notes_id_n_idx .*comment",
    "ALTER INDEX notes_objectid_timestamp_idx ALTER 1 SET STATISTICS 9": "statistics targets",
    "COMMENT ON CONSTRAINT notes_org_fkey ON some_notes IS 'why'": "notes_org_fkey on table some",
}
OBSTACLES_OF = {
    "0.2.0": {
        "CREATE INDEX guests ON orgs (id) WHERE sender <> id": "index guests",
        'ALTER TABLE orgs ADD other objectid COLLATE "POSIX"': "column other of table orgs",
    },
    "portable": {
        "CREATE INDEX own ON orgs (id) WHERE sender = id": "index own",
        f"ALTER DOMAIN objectid ADD CHECK (VALUE >= '{ID}') NOT VALID": "given a default or a",
        "CREATE FUNCTION f() RETURNS text AS 'SELECT public.objectid_generate()' LANGUAGE sql": (
            "name its schema: f"
        ),
        "REVOKE ALL ON FUNCTION objectid_min FROM PUBLIC": "function objectid_min",
    },
    "extension": {
        "ALTER TABLE orgs ADD CONSTRAINT short CHECK (id::bytea <> '')": "constraint short",
        "CREATE INDEX inside ON orgs (((doc -> 'by')::objectid))": "index inside",
        "CREATE INDEX hashed ON orgs USING gist (id)": "orgs",
        "CREATE TABLE own (); ALTER EXTENSION objectid ADD TABLE own": "table own would be lost",
    },
}
NEXT = {"0.2.0": "portable", "portable": "extension", "extension": "portable"}


def without_casts(statements):
    return [re.sub(r"::text|::(public.)?objectid|[()]", "", each) for each in statements]


@pytest.fixture
def change(page_for):
    def run(database, old):
        if old == "0.2.0":
            page_for(database).follow("Install")
        else:
            convert(page_for(database), NEXT[old])

    return run


@pytest.mark.parametrize("old", NEXT)
def test_settings_of_tables_and_partitions_are_kept(server, empty_database, change, old):
    database, fresh = (empty_database(server).install(each) for each in (old, NEXT[old]))
    for each in (database, fresh):
        each.psql(TABLES + KEPT)
    change(database, old)
    assert without_casts(schema(database)) == without_casts(schema(fresh))
    assert database.psql("UPDATE notes SET n = 2 RETURNING org") == ID
    assert server.psql("UPDATE orgs SET sender = 'guest' RETURNING id", database.name) == ID


@pytest.mark.parametrize(
    ("old", "obstacle", "name"),
    [(old, *each) for old in NEXT for each in (OBSTACLES | OBSTACLES_OF[old]).items()],
)
def test_what_would_change_is_named(server, empty_database, change, old, obstacle, name):
    database = empty_database(server).install(old)
    database.psql(TABLES + obstacle)
    before = database.dump()
    with pytest.raises(StepFailed, match=f"(?s)cannot replace .*{name}.*HINT"):
        change(database, old)
    assert database.dump() == before
