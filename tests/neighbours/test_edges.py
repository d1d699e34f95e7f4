"""Conditions on the id, while no chunk is compressed."""

import pytest

from tests.neighbours import edges
from tests.neighbours.edges import IDS, STATEMENTS, UNCOMPRESSED_STATEMENTS, SameRowsAtEdges

NEIGHBOUR = "timescaledb"
create = edges.create


class TestUncompressed(SameRowsAtEdges):
    statements = STATEMENTS + UNCOMPRESSED_STATEMENTS


@pytest.mark.parametrize("source", ["daily", "(TABLE daily UNION ALL TABLE daily) u"])
def test_a_row_policy_hides_the_rest_of_its_second(db, source):
    with db.transaction(force_rollback=True):
        db.execute(f"""
            CREATE POLICY newer ON daily USING (id >= '{IDS[12]}');
            ALTER TABLE daily ENABLE ROW LEVEL SECURITY;
            SET LOCAL ROLE reader
        """)
        assert {id for (id,) in db.execute(f"SELECT id FROM {source}")} == set(IDS[12:])
