"""What a connection that has an earlier library sees, once its parallel workers load this one."""

import random
import re

import psycopg

from tests.planner.steps import ZONE, random_steps
from tests.support.orders import create_months, create_orders
from tests.support.plans import nodes, plan

T = "objectid_timestamp(id)"
TIMES = "ARRAY[" + ", ".join(f"date '2025-01-10' + {n * 13}" for n in range(20)) + "]"
CONDITIONS = [
    f"date_trunc('month', {T}) >= '2025-08-01'",
    f"{T}::date BETWEEN '2025-03-01' AND '2025-04-30'",
    f"extract(epoch FROM {T}) < 1746057600",
    f"extract(epoch FROM date '2026-01-01' - {T})::int / 86400 BETWEEN 100 AND 150",
    f"(extract(epoch FROM {T} - date '2025-01-01') / 86400)::numeric(6, 2) < 40",
    f"{T} = ANY ({TIMES}::timestamptz[])",
    f"{T} = ANY (ARRAY(SELECT unnest({TIMES})::timestamptz))",
]
SETTINGS = """
    SET TimeZone = 'Europe/Berlin'; SET enable_seqscan = off; SET jit = off;
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET cpu_operator_cost = 1;
    SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0
"""


def answers(db):
    """Of parallel plans, with the connection itself taking part and without."""
    found = {}
    for takes_part in ["on", "off"]:
        db.execute(f"SET parallel_leader_participation = {takes_part}")
        for table in ["orders", "monthly"]:
            for condition in CONDITIONS:
                query = f"SELECT count(*), sum(hashtext(id::text)) FROM {table} WHERE {condition}"
                is_parallel = "Workers Planned" in str(plan(db, query))
                try:
                    found[takes_part, query] = is_parallel, db.execute(query).fetchone()
                except psycopg.Error as error:
                    found[takes_part, query] = is_parallel, str(error)
    return found


def bounds_in_plans(db):
    """Queries for the values of the bounds that the library writes for all kinds of step."""
    rng, conditions = random.Random(0), list(CONDITIONS[:-1])
    for _ in range(600):
        chain = random_steps(rng)[0].replace(ZONE, "'America/St_Johns'")
        time = f"timestamptz '2025-{rng.choice(['03-09', '06-01', '11-02'])} {rng.randrange(9)}:00'"
        operator = rng.choice(["<", "<=", "=", ">=", ">"])
        conditions.append(f"{chain.format(T)} {operator} {chain.format(time)}")
    plans = (plan(db, f"SELECT FROM orders WHERE {condition}") for condition in conditions)
    searches = [node.get("Index Cond", "") for top in plans for node in nodes(top)]
    return [
        f"SELECT ROW({re.sub(r'[(]id [<>]= ', '(', search).replace(' AND ', ', ')})::text"
        for search in searches
        if "_bound(" in search
    ]


def before_and_after(server, install):
    """Its answers and its bounds before `install` is called; its answers and a worker's after."""
    server.psql("CREATE DATABASE open")
    with psycopg.connect(server.dsn("open"), autocommit=True, prepare_threshold=None) as db:
        db.execute("CREATE EXTENSION objectid SCHEMA pg_catalog")
        create_orders(db)
        create_months(db, "monthly", "orders")
        db.execute(SETTINGS)
        bounds = bounds_in_plans(db)
        before = answers(db), {query: db.execute(query).fetchone() for query in bounds}
        install()
        with psycopg.connect(server.dsn("open"), autocommit=True) as new:
            new.execute(SETTINGS)
            return before, (answers(db), {query: new.execute(query).fetchone() for query in bounds})
