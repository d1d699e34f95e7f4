"""Every operator class answers as a sequential scan does."""

import random

import pytest

ORDERED = ["=", "<", "<=", ">", ">="]
INDEXES = {
    "btree (id)": ORDERED,
    "hash (id)": ["="],
    "brin (id) WITH (pages_per_range = 1)": ORDERED,
    "brin (id objectid_minmax_multi_ops (values_per_range=8)) WITH (pages_per_range=2)": ORDERED,
    "brin (other objectid_minmax_multi_ops, id) WITH (pages_per_range = 2)": ORDERED,
    "brin (id objectid_bloom_ops) WITH (pages_per_range = 1)": ["="],
    "gist (id)": [*ORDERED, "<>"],
    "gist (other, id)": [*ORDERED, "<>"],
    "gin (id)": ORDERED,
    "gin (list, id) WITH (fastupdate = off)": ORDERED,
}
EDGES = ["0" * 24, "0" * 23 + "1", "7f" + "f" * 22, "80" + "0" * 22, "f" * 23 + "e", "f" * 24]


def seeded_ids(rng, count):
    """Spread ids, ids that differ only in late bytes, duplicates, the extremes and NULLs."""
    kinds = [
        lambda: rng.randbytes(12).hex(),
        lambda: "6500000001020304" + rng.randbytes(4).hex(),
        lambda: f"65000000010203040000{rng.randrange(30):04x}",
        lambda: rng.choice([*EDGES, None, None]),
    ]
    return [rng.choices(kinds, [8, 8, 3, 1])[0]() for _ in range(count)]


def insert(db, ids):
    db.execute(
        "INSERT INTO t (id, other, list) SELECT id, left(md5(left(id, 1)), 24), ARRAY[id]"
        " FROM unnest(%s::text[]) AS id",
        [ids],
    )


def assert_index_agrees(db, conditions):
    def answers(enabled):
        for scan in ["seqscan", "bitmapscan", "indexscan"]:
            db.execute(f"SET enable_{scan} = {scan in enabled}")
        for condition in conditions:
            query = f"SELECT count(*), sum(n), sum(objectid_hash(id)) FROM t WHERE {condition}"
            plan = str(db.execute(f"EXPLAIN {query}", prepare=False).fetchall())
            assert ("Index Cond" in plan) == ("seqscan" not in enabled), plan
            yield condition, db.execute(query, prepare=False).fetchone()

    expected = dict(answers(["seqscan"]))
    assert sum(count > 0 for count, *_ in expected.values()) > len(conditions) / 2
    assert dict(answers(["bitmapscan", "indexscan"])) == expected


@pytest.mark.parametrize(
    ("index", "id_type"),
    [(index, "objectid") for index in INDEXES]
    + [(index, "order_id") for index in INDEXES if index.startswith("brin")],
)
def test_index_agrees_with_a_sequential_scan(db, index, id_type):
    rng = random.Random(index)
    ids = seeded_ids(rng, 8000)
    probes = [*EDGES, *rng.sample([id for id in ids if id], 8), "6" * 24]
    conditions = [f"id {operator} '{id}'" for operator in INDEXES[index] for id in probes]
    if "<" in INDEXES[index]:
        pairs = zip(probes, probes[1:], strict=False)
        conditions += [f"id > '{min(pair)}' AND id <= '{max(pair)}'" for pair in pairs]
    if not index.startswith(("hash", "gin")):
        conditions += ["id IS NULL", "id IS NOT NULL"]
    if "list" in index:
        conditions += [f"list && '{{{id}}}' AND id >= '{id}'" for id in probes]

    db.execute("SET jit = off")
    db.execute("CREATE DOMAIN any_id AS objectid; CREATE DOMAIN order_id AS any_id")
    db.execute(f"CREATE TABLE t (n serial, id {id_type}, other {id_type}, list objectid[])")
    insert(db, sorted(ids[:3000], key=str))
    db.execute(f"CREATE INDEX ON t USING {index}")
    assert_index_agrees(db, conditions)

    insert(db, ids[3000:])
    db.execute("UPDATE t SET id = left(md5(n::text), 24) WHERE n % 7 = 0")
    db.execute("DELETE FROM t WHERE n % 5 = 0")
    assert_index_agrees(db, conditions)

    db.execute("VACUUM t")
    insert(db, ids[:1000])
    assert_index_agrees(db, conditions)


@pytest.mark.parametrize("operator_class", ["objectid_minmax_ops", "objectid_minmax_multi_ops"])
def test_brin_on_a_domain_merges_the_summaries_of_a_parallel_build(db, operator_class):
    """Servers before 17 build it in one process."""
    db.execute(f"""
        CREATE DOMAIN order_id AS objectid;
        CREATE TABLE t WITH (parallel_workers = 2) AS
        SELECT n, left(md5(n::text), 24)::order_id AS id FROM generate_series(1, 50000) n;
        SET maintenance_work_mem = '128MB';
        CREATE INDEX ON t USING brin (id {operator_class}) WITH (pages_per_range = 7);
    """)
    assert_index_agrees(db, [f"id = left(md5('{n}'), 24)" for n in range(1, 50000, 9000)])


@pytest.mark.parametrize("built_first", [True, False])
def test_gist_returns_ids_from_the_index_alone_and_reads_few_pages(db, built_first):
    ids = [id for id in seeded_ids(random.Random(1), 30_000) if id]
    db.execute("CREATE TABLE t (id objectid, other objectid, list objectid[])")
    steps = [lambda: db.execute("CREATE INDEX ON t USING gist (id)"), lambda: insert(db, ids)]
    for step in steps if built_first else reversed(steps):
        step()
    db.execute("VACUUM ANALYZE t")
    db.execute("SET enable_bitmapscan = off")
    wanted = sorted(id for id in ids if "30" < id < "31")
    query = f"SELECT id FROM t WHERE id BETWEEN '{wanted[0]}' AND '{wanted[-1]}'"
    assert sorted(id for (id,) in db.execute(query)) == wanted
    plan = db.execute(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT json) {query}").fetchone()[0][0]["Plan"]
    assert plan["Node Type"] == "Index Only Scan"
    assert plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 10


@pytest.mark.parametrize("operator_class", ["objectid_minmax_ops", "objectid_minmax_multi_ops"])
def test_time_queries_use_brin(db, operator_class):
    db.execute(
        "CREATE TABLE t AS SELECT objectid_min(time) AS id"
        " FROM generate_series(timestamptz '2025-01-01', '2025-02-01', '1 minute') AS time"
    )
    db.execute(f"CREATE INDEX ON t USING brin (id {operator_class}) WITH (pages_per_range = 2)")
    db.execute("ANALYZE t")
    hour = "tstzrange('2025-01-09 00:00', '2025-01-09 01:00')"
    query = f"SELECT * FROM t WHERE objectid_timestamp(id) <@ {hour}"
    plan = db.execute(f"EXPLAIN (ANALYZE, FORMAT json) {query}").fetchone()[0][0]["Plan"]
    assert (plan["Node Type"], plan["Actual Rows"]) == ("Bitmap Heap Scan", 60)
    # Two ranges of two pages at most. Pages are not counted, as the table may end in empty ones.
    assert plan["Rows Removed by Index Recheck"] < 4 * 185
