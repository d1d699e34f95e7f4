import pytest


@pytest.mark.parametrize(
    ("varying", "aborts"),
    [
        ("xxxxxxxx................", False),
        ("..................xxxxxx", False),
        ("..........xxxxxxxx......", True),
    ],
    ids=["seconds", "counter", "last random bytes"],
)
def test_abbreviation_is_given_up_only_when_its_keys_repeat(db, varying, aborts):
    start, length = varying.index("x") + 1, varying.count("x")
    db.execute(
        "CREATE TABLE t AS SELECT overlay(repeat('6', 24)"
        f" PLACING left(md5(n::text), {length}) FROM {start})::objectid AS id"
        " FROM generate_series(1, 50000) AS n"
    )
    messages = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    db.execute("SET work_mem = '64MB'; SET trace_sort = on; SET client_min_messages = log")
    ids = [id for (id,) in db.execute("SELECT id FROM t ORDER BY id")]
    assert ids == sorted(ids)
    assert any("objectid: aborting abbreviation" in message for message in messages) == aborts
