import psycopg
import pytest

H = "507f1f77bcf86cd799439011"


@pytest.mark.parametrize(
    ("encoding", "character"),
    [("LATIN1", "é"), ("WIN1251", "ж"), ("EUC_JP", "語"), ("UTF8", "🙂"), ("SQL_ASCII", "é")],
)
def test_errors_quote_values_in_any_server_encoding(server, new_database, encoding, character):
    dsn = server.dsn(new_database(f"ENCODING {encoding}"))
    with psycopg.connect(dsn, autocommit=True, client_encoding="UTF8") as db:
        db.execute("CREATE EXTENSION objectid")
        junk = "5" + character * 100
        row = db.execute("SELECT objectid_try_parse(%s), %s::text::objectid", [junk, H]).fetchone()
        assert row == (None, H)
        for cast in ["%s::objectid", "%s::text::objectid", "to_jsonb(%s::text)::objectid"]:
            for value in [junk, junk[:3], "5" + junk]:
                with pytest.raises(psycopg.errors.InvalidTextRepresentation) as raised:
                    db.execute(f"SELECT {cast}", [value])
                # SQL_ASCII does not say where a character ends, so none is quoted.
                quoted = "5..." if encoding == "SQL_ASCII" else value[:3]
                assert quoted in raised.value.diag.message_primary
                assert len(raised.value.diag.message_primary) < 120
                assert f"position {value.index(character) + 1}" in raised.value.diag.message_detail
