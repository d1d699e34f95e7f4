"""A panic becomes an SQL error, and nothing but a panic uses Rust's heap."""

import psycopg
import pytest

from tests.support.allocator import way_to_the_allocator


def test_a_panic_is_an_internal_error_and_the_connection_goes_on(db, server):
    db.execute("CREATE TABLE t (id objectid PRIMARY KEY DEFAULT objectid_generate())")
    db.execute("INSERT INTO t DEFAULT VALUES")
    query = "SELECT FROM t WHERE objectid_timestamp(id) > now() - interval '1 day'"
    for _ in range(3):
        with pytest.raises(psycopg.errors.InternalError_, match="objectid panicked: assertion"):
            # The planner's hook asserts that a bound is an id.
            db.execute(f"""
                UPDATE pg_proc SET prorettype = 'uuid'::regtype
                WHERE proname = 'objectid_lower_bound';
                {query}
            """)
        assert db.execute(query).rowcount == 1
    assert "panicked at src/pg/planner/nodes/makefuncs.rs" in server.log.read_text(errors="replace")


def test_only_a_panic_reaches_the_allocator(installation):
    """An error of the server's jumps over our frames, and would leak what they had allocated."""
    library = installation.copied("--pkglibdir") / "objectid.so"
    assert way_to_the_allocator(library) is None
    assert way_to_the_allocator(library, through_a_panic=True)
