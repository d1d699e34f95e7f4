import pytest


@pytest.mark.parametrize(
    ("prefix", "aborts"), [("left(md5(n::text), 16)", False), ("repeat('6', 16)", True)]
)
def test_abbreviation_is_given_up_only_when_the_first_eight_bytes_repeat(db, prefix, aborts):
    db.execute(
        f"CREATE TABLE t AS SELECT ({prefix} || right(md5(n::text), 8))::objectid AS id"
        " FROM generate_series(1, 50000) AS n"
    )
    messages = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary))
    db.execute("SET work_mem = '64MB'; SET trace_sort = on; SET client_min_messages = log")
    ids = [id for (id,) in db.execute("SELECT id FROM t ORDER BY id")]
    assert ids == sorted(ids)
    assert any("objectid: aborting abbreviation" in message for message in messages) == aborts
