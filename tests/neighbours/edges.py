"""Generated conditions on ids at the edges of chunks and within one second.

Each statement runs on a hypertable and on a plain table with the same rows.
"""

import random
from collections import Counter

import psycopg
import pytest

from tests.support.seeds import seeds

MIDNIGHT = 0x67CE2B80  # 2025-03-10
SECONDS = [MIDNIGHT + offset for offset in [-86400, -1, 0, 1, 2, 43200, 86400]]
TAILS = ["0" * 16, *(f"616263646500000{n}" for n in [2, 4, 6]), "f" * 16]
IDS = [f"{second:08x}{tail}" for second in SECONDS for tail in TAILS]
OPERATORS = ["<", "<=", ">", ">=", "<", ">", "=", "<>"]


def by_id(interval, function="objectid_timestamp"):
    return f"by_range('id', interval '{interval}', partition_func => '{function}')"


# The type of each hypertable's id, and its dimensions.
LAYOUTS = {
    "daily": ("objectid", by_id("1 day")),
    "recipe_of_0_2_0": ("objectid", by_id("1 day 0.000001 seconds")),
    "each_second": ("objectid", by_id("1 second")),
    "odd_interval": ("objectid", by_id("1.5 seconds")),
    "each_microsecond": ("objectid", by_id("1 microsecond")),
    "ends_just_after_a_second": ("objectid", by_id(f"{MIDNIGHT}.000001 seconds")),
    "hashed_id": ("objectid", "by_range('sensor', 2)", "by_hash('id', 3)"),
    "hashed_sensor": ("objectid", by_id("1 day"), "by_hash('sensor', 2)"),
    "coarser_function": ("objectid", by_id("1 day", "day_of")),
    "of_a_domain": ("reading_id", by_id("1 day", "time_of")),
}

STATEMENTS = [
    "SELECT * FROM {table} r WHERE {condition}",
    "SELECT count(*), min(id), max(id) FROM {table} r WHERE {condition}",
    "SELECT * FROM {table} r WHERE {condition} ORDER BY id LIMIT 3",
    "SELECT * FROM {table} r WHERE {condition} ORDER BY id DESC LIMIT 3",
    "SELECT * FROM (SELECT * FROM {table} OFFSET 0) r WHERE {condition}",
    "SELECT * FROM (TABLE {table} UNION ALL TABLE plain) r WHERE {condition}",
    "SELECT * FROM (SELECT id, count(*) FROM {table} GROUP BY id) r WHERE {condition}",
    "WITH c AS MATERIALIZED (SELECT * FROM {table} r WHERE {condition}) TABLE c",
    "SELECT * FROM {table}_rows() r WHERE {condition}",
    "SELECT * FROM {table}_barrier r WHERE {condition}",
    # TimescaleDB copies a condition from one side of a join to the other.
    "SELECT h.* FROM plain r JOIN {table} h ON h.id = r.id WHERE {condition}",
    "SELECT h.* FROM {table} h JOIN plain r ON h.id = r.id AND {condition}",
    "SELECT h.* FROM {table} r JOIN {table} h ON h.id = r.id WHERE {condition}",
    "SELECT * FROM {table} h WHERE id IN (SELECT id FROM plain r WHERE {condition})",
    "SELECT * FROM plain p LEFT JOIN {table} r ON r.id = p.id AND {condition}",
    "SELECT * FROM plain WHERE id NOT IN (SELECT id FROM {table} r WHERE {condition})",
    "SELECT (SELECT count(*) FROM {table} r WHERE r.id > p.id AND {condition}) FROM plain p",
    "UPDATE {table} r SET value = -1 WHERE {condition}",
    "UPDATE {table} h SET value = -1 FROM plain r WHERE h.id = r.id AND {condition}",
    "DELETE FROM {table} r WHERE {condition}",
    "DELETE FROM {table} h USING plain r WHERE h.id = r.id AND {condition}",
    "MERGE INTO plain p USING {table} r ON p.id = r.id AND {condition} WHEN MATCHED THEN DELETE",
]
# TimescaleDB refuses these once a chunk is compressed.
UNCOMPRESSED_STATEMENTS = [
    "SELECT * FROM {table} r WHERE {condition} FOR UPDATE",
    "MERGE INTO {table} r USING plain p ON p.id = r.id AND {condition} WHEN MATCHED THEN DELETE",
]


def create(server):
    script = f"""
        CREATE EXTENSION objectid;
        CREATE EXTENSION timescaledb;
        CREATE ROLE reader;
        CREATE DOMAIN reading_id AS objectid;
        CREATE FUNCTION time_of(reading_id) RETURNS timestamptz IMMUTABLE
            RETURN objectid_timestamp($1);
        CREATE FUNCTION day_of(objectid) RETURNS timestamptz IMMUTABLE
            RETURN date_trunc('day', objectid_timestamp($1), 'UTC');
        CREATE TABLE plain AS SELECT id, n::int % 3 AS sensor, 0 AS value
        FROM unnest('{{{",".join(IDS)}}}'::objectid[]) WITH ORDINALITY ids(id, n);
        CREATE TABLE expected AS TABLE plain;
    """
    for table, (id_type, first, *others) in LAYOUTS.items():
        script += f"""
            CREATE TABLE {table} (id {id_type}, sensor int, value int, PRIMARY KEY (id, sensor));
            SELECT create_hypertable('{table}', {first}, create_default_indexes => false);
            {"".join(f"SELECT add_dimension('{table}', {other});" for other in others)}
            INSERT INTO {table} TABLE plain;
        """
    for table in ["expected", *LAYOUTS]:
        script += f"""
            CREATE FUNCTION {table}_rows() RETURNS SETOF {table} STABLE LANGUAGE sql
                AS 'TABLE {table}';
            CREATE VIEW {table}_barrier WITH (security_barrier) AS TABLE {table};
            GRANT SELECT ON {table} TO reader;
        """
    server.psql(script + "ANALYZE")


class Conditions:
    """A condition's limits are mostly of one second, where TimescaleDB cannot tell them apart."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.second = MIDNIGHT

    def id(self):
        second = self.second if self.random.random() < 0.7 else self.random.choice(SECONDS)
        return f"{second:08x}{self.random.choice([*TAILS, '6162636465000003'])}"

    def limit(self):
        literal = f"'{self.id()}'::objectid"
        others = [
            f"(SELECT {literal})",
            f"{literal}::reading_id",
            f"objectid_min(objectid_timestamp({literal}))",
            f"CASE WHEN now() > 'epoch' THEN {literal} END",
        ]
        return self.random.choice([literal] * 8 + others)

    def array(self, lengths):
        items = [self.id() for _ in range(self.random.choice(lengths))]
        items += ["NULL"] * (self.random.random() < 0.15)
        return f"'{{{','.join(items)}}}'::{self.random.choice(['objectid'] * 4 + ['reading_id'])}[]"

    def comparison(self):
        operator = self.random.choice(OPERATORS)
        plain = f"r.id {operator} {self.limit()}"
        others = [
            f"{self.limit()} {operator} r.id",
            f"NOT r.id {operator} {self.limit()}",
            # An empty array here fails an assertion in TimescaleDB, whatever the column's type.
            f"r.id {operator} ANY ({self.array([1, 1, 2, 3])})",
            f"r.id {operator} ALL ({self.array([0, 1, 1, 2, 3])})",
            f"r.id BETWEEN {self.limit()} AND {self.limit()}",
            f"(r.id, 1) {operator} ({self.limit()}, 1)",
            f"({plain} OR r.id = {self.limit()})",
            f"objectid_timestamp(r.id) {operator} to_timestamp({self.second})",
            f"r.id::text {operator} '{self.id()}'",
        ]
        return self.random.choice([plain] * 6 + others)

    def next(self):
        self.second = self.random.choice([MIDNIGHT, *SECONDS])
        return " AND ".join(self.comparison() for _ in range(self.random.choice([1, 1, 2, 2, 3])))


def outcome(db, statement, table):
    """The rows of a query; for a change, which is undone, its count and the rows that it leaves."""
    with db.transaction(force_rollback=True):
        result = db.execute(statement.replace("{table}", table))
        if result.description is None:
            return result.rowcount, Counter(db.execute(f"TABLE {table}"))
        return result.fetchall() if "ORDER BY" in statement else Counter(result)


def is_right(db, statement, table):
    return outcome(db, statement, table) == outcome(db, statement, "expected")


WITHIN_A_SECOND = f"r.id > '{IDS[11]}' AND r.id <= '{IDS[13]}'"


class SameRowsAtEdges:
    statements = STATEMENTS

    @pytest.mark.parametrize("seed", seeds(1))
    @pytest.mark.parametrize("table", LAYOUTS)
    def test_generated_statements(self, db, table, seed):
        conditions = Conditions(f"{table} {seed}")
        statements = [s.replace("{condition}", conditions.next()) for s in self.statements * 4]
        assert [s for s in statements if not is_right(db, s, table)] == []

    @pytest.mark.parametrize("table", LAYOUTS)
    def test_each_id_around_an_edge_splits_the_rows(self, db, table):
        counts = [
            f"(SELECT count(*) FROM {{table}} WHERE id {operator} '{id}')"
            for id in IDS[9:16]
            for operator in ["<", "<=", "=", ">=", ">"]
        ]
        assert is_right(db, f"SELECT {', '.join(counts)}", table)

    @pytest.mark.parametrize("mode", ["force_custom_plan", "force_generic_plan"])
    @pytest.mark.parametrize("table", ["daily", "recipe_of_0_2_0"])
    def test_batches_with_parameters_change_each_row_once(self, db, table, mode):
        update = f"UPDATE {table} SET value = value + 1 WHERE id > %s AND id <= %s"
        with db.transaction(force_rollback=True):
            db.execute(f"SET LOCAL plan_cache_mode = {mode}")
            for limits in zip(IDS[:-2:2], IDS[2::2], strict=True):
                assert db.execute(update, limits, prepare=True).rowcount == 2
            assert db.execute(f"SELECT FROM {table} WHERE value = 1").rowcount == len(IDS) - 1

    def test_every_id_equals_all_of_an_empty_array(self, db):
        assert db.execute("SELECT FROM hashed_id WHERE id = ALL ('{}')").rowcount == len(IDS)

    def test_with_time_bounds_off(self, db):
        with db.transaction(force_rollback=True):
            db.execute("SET LOCAL objectid.enable_time_bounds = off")
            assert db.execute(f"SELECT FROM daily r WHERE {WITHIN_A_SECOND}").rowcount == 2

    @pytest.mark.parametrize("table", ["daily", "coarser_function"])
    @pytest.mark.parametrize(
        "statement",
        [
            f"SELECT FROM {{table}} r WHERE {WITHIN_A_SECOND}",
            f"UPDATE {{table}} r SET value = 0 WHERE {WITHIN_A_SECOND}",
            f"DELETE FROM {{table}} r WHERE {WITHIN_A_SECOND}",
            # A stored constant is not parsed, so these load the library in the midst of planning.
            "TABLE stored_view",
            "SELECT FROM stored_function()",
        ],
        ids=["select", "update", "delete", "view", "function"],
    )
    def test_a_connections_first_query(self, db, table, statement):
        query = f"""SELECT 1 FROM {table} r
            WHERE r.id > ALL ('{{{IDS[11]}}}') AND r.id < ANY ('{{{IDS[14]}}}')"""
        db.execute(f"""
            CREATE OR REPLACE VIEW stored_view AS {query};
            CREATE OR REPLACE FUNCTION stored_function() RETURNS SETOF int STABLE
            BEGIN ATOMIC {query}; END
        """)
        # With a value for this setting, TimescaleDB seems to be loaded before it is.
        for options in ["", "-c timescaledb.enable_constraint_exclusion=on"]:
            with psycopg.connect(db.info.dsn, options=options) as new:
                assert new.execute(statement.format(table=table)).rowcount == 2
                new.rollback()

    @pytest.mark.parametrize(
        "source",
        [
            f"each_second r WHERE {WITHIN_A_SECOND}",
            f"each_second r WHERE id = '{IDS[12]}'",
            f"each_second r WHERE id IN ('{IDS[11]}', '{IDS[12]}')",
            f"each_second h JOIN plain r ON h.id = r.id WHERE {WITHIN_A_SECOND}",
        ],
        ids=["range", "equality", "list", "join"],
    )
    def test_other_chunks_are_not_even_opened(self, db, source):
        locked = "SELECT FROM show_chunks('each_second') chunk WHERE chunk::oid = ANY (%s)"
        with db.transaction(force_rollback=True):
            assert db.execute(f"SELECT FROM {source}").rowcount > 0
            locks = db.execute("SELECT array_agg(relation) FROM pg_locks").fetchone()
            assert db.execute(locked, locks).rowcount == 1

    def test_a_chunk_checks_only_the_written_conditions(self, db):
        lines = db.execute(f"EXPLAIN SELECT * FROM daily r WHERE id < '{IDS[12]}'").fetchall()
        assert f"(id < '{IDS[12]}'" in str(lines)
        assert "(id <= " not in str(lines)
