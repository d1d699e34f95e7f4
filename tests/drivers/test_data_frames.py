"""Clients that move whole tables in the binary format."""

from importlib.resources import files

import adbc_driver_postgresql.dbapi
import connectorx
import duckdb
import pyarrow
import pytest

from tests.drivers.clients import POST


@pytest.fixture
def uri(tcp_server):
    tcp_server.psql("CREATE DATABASE frames")
    tcp_server.psql("CREATE EXTENSION objectid; CREATE TABLE posts (id objectid)", "frames")
    yield f"postgresql://postgres:{tcp_server.password}@127.0.0.1:{tcp_server.port}/frames"
    tcp_server.psql("DROP DATABASE frames (FORCE)")


def test_adbc_stores_a_string_of_12_bytes_as_an_id_unless_it_goes_through_text(tcp_server, uri):
    strings = pyarrow.table({"id": ["not an id :("]})
    with adbc_driver_postgresql.dbapi.connect(uri, autocommit=True) as db, db.cursor() as cursor:
        cursor.adbc_ingest("posts", strings, mode="append")
        cursor.adbc_ingest("staged", strings)
    assert tcp_server.psql("TABLE posts", "frames") == b"not an id :(".hex()
    with pytest.raises(RuntimeError, match="invalid input syntax for type objectid"):
        tcp_server.psql("INSERT INTO posts TABLE staged", "frames")


def test_connectorx_reads_ids_only_as_text(tcp_server, uri):
    tcp_server.psql(f"INSERT INTO posts VALUES ('{POST}')", "frames")
    # A Rust panic is no Exception.
    with pytest.raises(BaseException, match="not implemented: objectid"):
        connectorx.read_sql(uri, "SELECT id FROM posts", return_type="arrow")
    table = connectorx.read_sql(uri, "SELECT id::text FROM posts", return_type="arrow")
    assert table.to_pydict() == {"id": [POST]}


def test_duckdb_matches_a_prefix_only_with_its_filters_kept_local(tcp_server, uri):
    tcp_server.psql(f"INSERT INTO posts VALUES ('{POST}'), (objectid_generate())", "frames")
    # DuckDB would download its extension. It checks the signature of this copy too.
    (extension,) = files("duckdb_extension_postgres_scanner").glob("**/*.duckdb_extension")
    by_prefix = f"SELECT id FROM frames.posts WHERE id LIKE '{POST[:4]}%'"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.load_extension(str(extension))
        db.execute(f"ATTACH '{uri}' AS frames (TYPE postgres)")
        with pytest.raises(duckdb.Error, match="invalid input syntax for type objectid"):
            db.execute(by_prefix)
        db.execute("SET pg_experimental_filter_pushdown = false")
        assert db.execute(by_prefix).fetchall() == [(POST,)]
