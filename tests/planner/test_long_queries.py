"""Queries with thousands of conditions. `make bench` has their planning times."""

import psycopg
import pytest

from tests.support.plans import nodes, plan
from tools.memory import process_memory

T = "objectid_timestamp(id)"


def anded(count):
    return " AND ".join(f"{T} >= now() - interval '{n} s'" for n in range(count))


def two_ors(count):
    def arms(shift):
        starts = (1735689600 + n * 600 + shift for n in range(count))
        return " OR ".join(
            f"{T} BETWEEN to_timestamp({s}) AND to_timestamp({s + 300})" for s in starts
        )

    return f"({arms(0)}) AND ({arms(7)})"


@pytest.mark.parametrize("conditions", [anded, two_ors])
def test_memory_grows_no_faster_than_the_query(connect, shop_database, conditions):
    def growth(count):
        with connect(shop_database) as db:
            plan(db, f"SELECT FROM orders WHERE {conditions(2)}")
            before = process_memory(db.info.backend_pid, "VmSize")
            plan(db, f"SELECT FROM orders WHERE {conditions(count)}")
            return process_memory(db.info.backend_pid, "VmPeak") - before

    assert growth(1200) < 8 * growth(300) + 2**23


@pytest.mark.parametrize("timeout", [5, 20, 50, 100])
def test_planning_can_be_cancelled_and_the_connection_goes_on(connect, shop_database, timeout):
    with connect(shop_database) as db:
        db.execute(f"PREPARE q AS SELECT pg_sleep(9), count(*) FROM monthly WHERE {two_ors(3000)}")
        db.execute(f"SET statement_timeout = {timeout}")
        with pytest.raises(psycopg.errors.QueryCanceled):
            db.execute("EXECUTE q")
        db.execute("RESET statement_timeout")
        assert db.execute(f"SELECT FROM monthly WHERE {T} = '2025-03-10'").rowcount == 1


def test_each_member_of_a_union_has_one_copy_of_the_bounds(shop):
    union = " UNION ALL ".join(["TABLE orders", "TABLE monthly"] * 15)
    query = f"SELECT * FROM ({union}) u WHERE {T} >= '2025-12-31 20:00'"
    scans = [node for node in nodes(plan(shop, query)) if "Relation Name" in node]
    assert [(scan["Index Cond"].count("id >="), scan.get("Filter")) for scan in scans] == [
        (1, None)
    ] * 30


def test_a_scan_without_an_index_checks_only_what_was_written(shop):
    shop.execute("CREATE TABLE t AS TABLE orders; ANALYZE t")
    query = f"SELECT * FROM t WHERE {T}::date = '2025-03-10' OR {T} <@ tstzrange(now(), NULL)"
    ours = plan(shop, query)["Filter"]
    shop.execute("SET objectid.enable_time_bounds = off")
    assert ours == plan(shop, query)["Filter"]
