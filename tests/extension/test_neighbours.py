"""Installing the extension changes nothing for queries that do not use it."""

import itertools

import psycopg
import pytest

VALUES = [
    "'a'",
    "NULL",
    *[
        f"'a'::{type}"
        for type in ["text", "varchar", "char(3)", "name", '"char"', "label", "bytea"]
    ],
    "'\"a\"'::jsonb",
]
ONE_VALUE = ["min({})", "max({})", "min(ARRAY[{}])", "{} IN ('a', 'b')", "{} = ANY ('{{a}}')"]
TWO_VALUES = [
    *[
        f"{{}} {operator} {{}}"
        for operator in ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"]
    ],
    *[
        f"{{}} {operator} {{}}"
        for operator in ["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE", "SIMILAR TO"]
    ],
    "{} LIKE ANY (ARRAY[{}])",
    "{} LIKE {} ESCAPE '!'",
    *["{} = ANY (ARRAY[{}])", "nullif({}, {})", "greatest({}, {})", "coalesce({}, {})"],
]


def outcome(db, expression):
    try:
        cursor = db.execute(f"SELECT {expression}")
    except psycopg.Error:
        return None
    return cursor.description[0].type_code, cursor.fetchone()


@pytest.mark.parametrize("schema", ["public", "pg_catalog"])
def test_no_working_string_expression_changes(db, schema):
    db.execute(f"ALTER EXTENSION objectid SET SCHEMA {schema}")
    expressions = [form.format(value) for form in ONE_VALUE for value in VALUES]
    expressions += [
        form.format(*pair) for form in TWO_VALUES for pair in itertools.product(VALUES, repeat=2)
    ]
    db.execute("CREATE DOMAIN label AS varchar(8)")
    installed = {expression: outcome(db, expression) for expression in expressions}
    db.execute("DROP EXTENSION objectid")
    working = {e: result for e in expressions if (result := outcome(db, e))}
    assert len(working) > 700
    assert {expression: installed[expression] for expression in working} == working


@pytest.mark.parametrize("operator", ["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"])
def test_an_untyped_parameter_of_a_pattern_is_still_text(db, operator):
    db.execute(f"PREPARE q AS SELECT $1 {operator} $2, $3 {operator} 'a'::varchar")
    types = db.execute("SELECT parameter_types::text FROM pg_prepared_statements WHERE name = 'q'")
    assert types.fetchone() == ("{text,text,text}",)


def test_there_is_no_shell_operator_and_only_patterns_cross_types(db):
    operators = db.execute(
        "SELECT oprname, oprcode::oid <> 0, oprleft = oprright FROM pg_operator"
        " WHERE oid >= 16384 ORDER BY 1"
    ).fetchall()
    names = ["!~~", "!~~*", "<", "<=", "<>", "=", ">", ">=", "~~", "~~*"]
    assert operators == [(name, True, "~~" not in name) for name in names]


def test_every_function_has_a_comment(db):
    described = db.execute(
        "SELECT proname, obj_description(oid, 'pg_proc') FROM pg_proc WHERE oid >= 16384"
    ).fetchall()
    assert described
    assert [name for name, comment in described if not comment] == []
