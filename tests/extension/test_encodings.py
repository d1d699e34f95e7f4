import json

import psycopg
import pytest

H = "507f1f77bcf86cd799439011"
CHARACTERS = {"LATIN1": "é", "WIN1251": "ж", "EUC_JP": "語", "UTF8": "🙂", "SQL_ASCII": "é"}


@pytest.fixture(params=CHARACTERS)
def encoding(request):
    return request.param


@pytest.fixture
def db(server, new_database, encoding):
    dsn = server.dsn(new_database(f"ENCODING {encoding}"))
    with psycopg.connect(dsn, autocommit=True, client_encoding="UTF8") as db:
        db.execute("CREATE EXTENSION objectid")
        yield db


def test_errors_quote_values_in_any_server_encoding(db, encoding):
    character = CHARACTERS[encoding]
    junk = "5" + character * 100
    row = db.execute("SELECT objectid_try_parse(%s), %s::text::objectid", [junk, H]).fetchone()
    assert row == (None, H)
    for source in ["%s", "%s::text", "to_jsonb(%s::text)", "to_json(%s::text)"]:
        for value in [junk, junk[:3], "5" + junk]:
            with pytest.raises(psycopg.errors.InvalidTextRepresentation) as raised:
                db.execute(f"SELECT {source}::objectid", [value])
            # SQL_ASCII does not say where a character ends, so none is quoted.
            quoted = "5..." if encoding == "SQL_ASCII" else value[:3]
            assert quoted in raised.value.diag.message_primary
            assert len(raised.value.diag.message_primary) < 120
            assert f"position {value.index(character) + 1}" in raised.value.diag.message_detail


def test_documents_keep_their_text_in_any_server_encoding(db, encoding):
    word = "a" + CHARACTERS[encoding]

    def plain(document):
        text = json.dumps(document, ensure_ascii=False)
        return db.execute("SELECT objectid_plain_json(%s::jsonb)", [text]).fetchone()[0]

    assert plain({word: [word, {"$oid": H}]}) == {word: [word, H]}
    quoted = '"a..."' if encoding == "SQL_ASCII" else f'"{word}"'
    for key in ["$oid", "$date", "$numberLong", "$numberDecimal", "$uuid"]:
        with pytest.raises(psycopg.errors.InvalidTextRepresentation) as raised:
            plain({word: {key: word}})
        assert raised.value.diag.message_primary == f"invalid {key} value at $.{quoted}"
        assert quoted in raised.value.diag.message_detail
