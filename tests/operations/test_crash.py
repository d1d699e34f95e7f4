import os
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg

from tests.operations import shop
from tests.support.manual import examples, run_sql, visible_lines

(AMCHECK,) = examples("Crashes")
WRITERS, KILLS, ROWS_BEFORE_A_KILL = 4, 3, 1000
INSERT = """
    WITH new AS (INSERT INTO orders SELECT FROM generate_series(1, 20) RETURNING id),
         copies AS (INSERT INTO indexed SELECT id, id, id, id, id, id, id FROM new)
    SELECT id FROM new
"""


def insert_until_killed(dsn, committed):
    with suppress(psycopg.OperationalError), psycopg.connect(dsn, autocommit=True) as connection:
        while True:
            committed += [id for (id,) in connection.execute(INSERT)]


def kill(server):
    """SIGKILL for every process, with the postmaster stopped so that it cannot tidy up."""
    with psycopg.connect(server.dsn(), autocommit=True) as connection:
        server.process.send_signal(signal.SIGSTOP)
        try:
            pids = connection.execute("SELECT pid FROM pg_stat_activity").fetchall()
            for child in [os.pidfd_open(pid) for (pid,) in pids]:
                signal.pidfd_send_signal(child, signal.SIGKILL)
                select.select([child], [], [])
                os.close(child)
        finally:
            server.stop(signal.SIGKILL)


def committed_before_a_kill(server):
    batches = [[] for _ in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(insert_until_killed, server.dsn(), batch) for batch in batches]
        try:
            shop.wait_until(lambda: min(map(len, batches)) >= ROWS_BEFORE_A_KILL)
        finally:
            kill(server)
    for writer in writers:
        writer.result()  # An id that collided raises here.
    return [id for batch in batches for id in batch]


def test_killed_server_loses_no_committed_row_and_repeats_no_id(own_server):
    server = own_server
    shop.create(server)
    committed = server.psql("SELECT id FROM orders").split()
    for _ in range(KILLS):
        committed += committed_before_a_kill(server)
        server.start()
        assert set(server.psql("SELECT id FROM orders").split()) >= set(committed)
        assert len(set(committed)) == len(committed)
        heap_report = visible_lines(run_sql(server, AMCHECK))
        assert heap_report[2].strip() == "bt_index_parent_check", heap_report
    assert server.log.read_text().count("automatic recovery in progress") == KILLS
    shop.check_usable(server)
    last = committed[-1]
    for column in shop.INDEXED_COLUMNS:
        query = f"SET enable_seqscan = off; SELECT {column} FROM indexed WHERE {column} = '{last}'"
        assert server.psql(query) == last
