"""Each form of SQL that cannot name its operator's schema, in each kind of object that takes it.

Every pair has a schema of its own, so that a restore can be judged pair by pair.
"""

import re
from collections import defaultdict

from tests.operations.shop import seeded_id
from tests.support.manual import table

AT_RISK, REWRITTEN = zip(*table("Does not restore"), strict=True)
NO_OPERATOR = "operator does not exist"
COLUMNS = "id objectid, parent objectid, n integer"
NODES = f"CREATE TABLE nodes ({COLUMNS})"
ROWS = f"""
    INSERT INTO nodes (id, parent, n)
    SELECT {seeded_id("nullif(n % 4, 0)")}, {seeded_id("nullif(n % 3, 0)")}, n % 8
    FROM generate_series(1, 24) n
"""
SOME_ID = f"'{'5' * 24}'::objectid"

# A restore that fails at one of these leaves out the table `nodes`.
IN_THE_TABLE = {
    "check": f"CREATE TABLE nodes ({COLUMNS}, CHECK ({{text}} <> ''))",
    "generated": f"CREATE TABLE nodes ({COLUMNS}, g text GENERATED ALWAYS AS ({{text}}) STORED)",
    "default": f"CREATE TABLE nodes ({COLUMNS}, d text DEFAULT {{of_constants}})",
    "partition key": f"""
        CREATE TABLE nodes ({COLUMNS}) PARTITION BY LIST (({{text}}));
        CREATE TABLE all_nodes PARTITION OF nodes DEFAULT
    """,
    "domain": """
        CREATE DOMAIN node_id AS objectid CHECK ({of_value} <> '');
        CREATE TABLE nodes (id objectid, parent objectid, n integer, root node_id)
    """,
}
ON_THE_TABLE = {
    "index": "CREATE INDEX ON nodes (({text}))",
    "partial index": "CREATE INDEX ON nodes (n) WHERE {text} <> ''",
    "exclusion": "ALTER TABLE nodes ADD EXCLUDE (id WITH =) WHERE ({text} = '')",
    "statistics": "CREATE STATISTICS spread ON ({text}) FROM nodes",
    "trigger": """
        CREATE TRIGGER changed BEFORE UPDATE ON nodes FOR EACH ROW WHEN ({of_new} <> '')
        EXECUTE FUNCTION suppress_redundant_updates_trigger()
    """,
}
# These take joins and subqueries too.
WITH_A_QUERY = {
    "view": "CREATE VIEW result AS {query}",
    "materialized view": "CREATE MATERIALIZED VIEW result AS {query}",
    "function": "CREATE FUNCTION result() RETURNS SETOF text BEGIN ATOMIC {query}; END",
    "policy": "CREATE POLICY visible ON nodes USING (EXISTS ({query}))",
    "rule": "CREATE RULE report AS ON DELETE TO nodes DO ALSO {query}",
}


def is_join(form):
    return "JOIN" in form


def is_expression(form):
    return not is_join(form) and "SELECT" not in form


def query(form):
    """Its one column tells apart any two forms that differ in meaning on these rows."""
    if is_join(form):
        return f"SELECT nodes.n::text AS value FROM nodes {form}"
    return f"SELECT concat(id, parent, n, {form}) AS value FROM nodes"


def _spellings(form):
    def with_columns(**columns):
        return re.sub(r"\b(id|parent|n)\b", lambda name: columns[name[0]], f"({form})::text")

    return {
        "query": query(form),
        "text": f"({form})::text",
        "of_new": with_columns(id="new.id", parent="new.parent", n="new.n"),
        "of_value": with_columns(id="VALUE", parent=SOME_ID, n="1"),
        "of_constants": with_columns(id=SOME_ID, parent=SOME_ID, n="1"),
    }


def pairs_of(forms):
    """Each pair's schema, with its kind and its form."""
    every_kind = IN_THE_TABLE | ON_THE_TABLE | WITH_A_QUERY
    return {
        f"{kind.replace(' ', '_')}_{number}": (kind, form)
        for number, form in enumerate(forms)
        for kind in (every_kind if is_expression(form) else WITH_A_QUERY)
    }


PAIRS = pairs_of(AT_RISK)


def script(pairs=PAIRS):
    statements = []
    for schema, (kind, form) in pairs.items():
        spellings = _spellings(form)
        statements += [
            f"CREATE SCHEMA {schema}",
            f"SET search_path = {schema}, public",
            IN_THE_TABLE.get(kind, NODES).format(**spellings),
            ROWS,
            "CREATE TABLE other AS SELECT parent AS id FROM nodes" if is_join(form) else "",
            (ON_THE_TABLE | WITH_A_QUERY).get(kind, "").format(**spellings),
        ]
    return ";\n".join([*statements, "RESET search_path;"])


def contents(server, database):
    """The definitions and rows of each pair's schema, as the database's own pg_dump writes them."""
    dump = server.run("pg_dump", database).split("--\n-- PostgreSQL database dump complete")[0]
    parts = re.split(r"(?m)^-- (?:Data for )?Name: .*; Schema: (\S+); Owner: .*$", dump)
    found = defaultdict(str)
    for schema, text in zip(parts[1::2], parts[2::2], strict=True):
        found[schema] += re.sub(r"(?m)^SET default_.*|\s+", "", text)
    return {schema: found[schema] for schema in PAIRS}


def results(server, database, pairs=PAIRS):
    """What each view, materialized view and function returns."""
    sources = {"view": "result", "materialized view": "result", "function": "result()"}
    selects = [
        f"SELECT '{schema}', array_agg(value ORDER BY value) FROM {schema}.{sources[kind]} r(value)"
        for schema, (kind, _) in pairs.items()
        if kind in sources
    ]
    return server.psql(";".join(selects), database).splitlines()
