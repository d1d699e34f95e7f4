"""A stable operand is run about as often as it is for a column."""

from itertools import product

import pytest

from tests.support.orders import create_months

CONDITIONS = [
    "{} = moment()",
    "{} >= moment()",
    "{} BETWEEN moment() AND moment() + interval '1 day'",
    "{}::date = moment()::date",
    "{} <@ tstzrange(moment(), NULL)",
    "{} IN (moment(), '2025-07-01')",
    "({} = moment() OR note = '')",
]
BY_ANOTHER_INDEX = "AND n = 1632"
CASES = list(product(CONDITIONS, [BY_ANOTHER_INDEX, "", "ORDER BY {} LIMIT 1"]))
# Alone, an unknown list scans, and is then computed for each row as any filter is.
CASES += [("{} = ANY (moments())", BY_ANOTHER_INDEX)]


@pytest.fixture(scope="module")
def counted(connect, new_database):
    """The functions read a table, and so count their own calls."""
    with connect(new_database()) as db:
        db.execute("""
            CREATE EXTENSION objectid;
            CREATE TABLE whole AS
            SELECT objectid_from_parts(at, 'abcde', n) AS id, at, n, NULL AS note
            FROM generate_series(0, 8000) n, to_timestamp(1735689600 + n * 3600) at;
            CREATE TABLE one AS SELECT timestamptz '2025-03-10' AS at;
            CREATE FUNCTION moment() RETURNS timestamptz STABLE LANGUAGE sql AS 'TABLE one';
            CREATE FUNCTION moments() RETURNS timestamptz[] STABLE LANGUAGE sql
                AS 'SELECT ARRAY[at] FROM one'
        """)
        create_months(db, "by_id", "whole")
        create_months(db, "by_column", "whole", key="at", bound="")
        db.execute("ALTER TABLE whole ADD PRIMARY KEY (id)")
        for table in ["whole", "by_id", "by_column"]:
            db.execute(
                f"CREATE INDEX ON {table} (n); CREATE INDEX ON {table} (at); ANALYZE {table}"
            )
        yield db


def calls(db, query):
    scans = "SELECT pg_stat_get_xact_numscans('one'::regclass)"
    with db.transaction():
        [(before,)] = db.execute(scans)
        db.execute(query)
        return db.execute(scans).fetchone()[0] - before


@pytest.mark.parametrize(("condition", "rest"), CASES)
@pytest.mark.parametrize("tables", [("whole", "whole"), ("by_id", "by_column")], ids=str)
def test_at_most_three_times_as_often(counted, tables, condition, rest):
    ours, columns = (
        calls(counted, f"SELECT * FROM {table} WHERE {condition} {rest}".replace("{}", time))
        for table, time in zip(tables, ["objectid_timestamp(id)", "at"], strict=True)
    )
    assert 0 < ours <= 3 * columns
