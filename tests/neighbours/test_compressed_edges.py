"""Conditions on the id in compressed chunks, which need the Community edition."""

from tests.neighbours import edges
from tests.neighbours.edges import IDS, LAYOUTS, SameRowsAtEdges

NEIGHBOUR = "timescaledb"


def create(server):
    """Two rows come late, so their chunks are read in two parts."""
    edges.create(server)
    late = f"id IN ('{IDS[7]}', '{IDS[27]}')"
    for table in LAYOUTS:
        server.psql(f"""
            DELETE FROM {table} WHERE {late};
            ALTER TABLE {table} SET (timescaledb.compress, timescaledb.compress_orderby = 'id');
            SELECT compress_chunk(chunk) FROM show_chunks('{table}') chunk;
            INSERT INTO {table} SELECT * FROM plain WHERE {late};
        """)


class TestCompressed(SameRowsAtEdges):
    pass


def test_every_chunk_is_compressed(db):
    states = db.execute("SELECT DISTINCT is_compressed FROM timescaledb_information.chunks")
    assert states.fetchall() == [(True,)]
