"""For a limit in an end bucket of a histogram, the planner probes the btrees that it is shown."""

import pytest

T = "objectid_timestamp(id)"
QUERIES = [
    f"SELECT score FROM posts WHERE (score, {T}) < (9990, now()) ORDER BY score DESC, {T} DESC",
    f"SELECT score FROM posts WHERE name LIKE 'ff%' ORDER BY name, {T}",
    f"SELECT score FROM posts WHERE (id, score) < (objectid_min(now()), 5) ORDER BY {T} DESC",
    f"""SELECT score FROM posts JOIN likes ON post = id
        WHERE {T} > now() - interval '1 hour' OR {T} = ANY (ARRAY(SELECT now())) ORDER BY {T}""",
]


@pytest.mark.parametrize("query", QUERIES)
def test_a_sort_by_time_beside_such_a_limit(db, query):
    db.execute("""
        BEGIN;
        CREATE TABLE posts (id objectid PRIMARY KEY, score int, name text COLLATE "C");
        INSERT INTO posts SELECT objectid_generate(now() - n * interval '10 min'), n, md5(n::text)
        FROM generate_series(1, 10000) n;
        CREATE INDEX ON posts (score, id);
        CREATE INDEX ON posts (name, id);
        CREATE TABLE likes AS SELECT id AS post FROM posts LIMIT 10;
        ANALYZE posts, likes
    """)
    found = db.execute(f"{query} LIMIT 20").fetchall()
    db.execute("SET objectid.enable_time_bounds = off")
    assert found == db.execute(f"{query} LIMIT 20").fetchall() != []
