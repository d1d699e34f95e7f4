"""Only a few workers may hold large documents at once."""

import random
import time
from contextlib import suppress

from tests.migration.program import oid
from tools.memory import process_memory

MB = 1 << 20


def peak_memory(running):
    peak = 0
    while running.process.poll() is None:
        with suppress(KeyError, OSError):
            peak = process_memory(running.process.pid, "VmHWM")
        time.sleep(0.01)
    running.wait()
    return peak


def test_memory_does_not_grow_with_the_jobs(migration):
    data = random.Random(0).randbytes(15 * MB)
    migration.dump("t", ({"_id": n, "data": data} for n in range(16)))
    assert len(data) < peak_memory(migration.start("run", "--jobs=8")) < 200 * MB
    assert migration.value("SELECT count(*) FROM t") == 16


def test_verify_does_not_fetch_those_whose_ids_lie_between_a_batchs(migration):
    small = [{"_id": oid(20 * n)} for n in range(4000)]
    large = [{"_id": oid(400 * n + 1), "text": "x" * MB} for n in range(190)]
    migration.dump("t", small + large)
    migration.run("copy")
    assert MB < peak_memory(migration.start("verify", "--jobs=1")) < 150 * MB


def test_a_deadlock_between_two_batches_does_not_stop_those_that_wait_for_room(migration):
    sizes = enumerate([3, 10, 10, 10])
    migration.dump("t", [{"_id": n, "u": max(n, 1), "text": "x" * size * MB} for n, size in sizes])
    migration.sql("""
        CREATE TABLE t (_id int PRIMARY KEY, u int UNIQUE, text text);
        CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_sleep(1); RETURN NEW;
        END $$;
        CREATE TRIGGER late BEFORE INSERT ON t FOR EACH ROW WHEN (NEW._id = 0)
            EXECUTE FUNCTION late()""")
    [problem] = migration.problems("copy", "--jobs=4")
    assert (problem["id"], "t_u_key" in problem["cause"]) == ("1", True)
