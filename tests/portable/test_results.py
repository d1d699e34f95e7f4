"""Each function gives the extension's result, or its SQLSTATE, for the same generated argument."""

import random
import re

import pytest
from bson import json_util

from tests.portable import inputs
from tests.portable.editions import LOCALES, owned_database
from tests.support.documents import MODES, random_value

SET_UP = """
    SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = -10;
    CREATE FUNCTION pg_temp.outcome(argument text, OUT result text, OUT state text, OUT error text)
    LANGUAGE plpgsql AS $$
    BEGIN
        result := {call};
    EXCEPTION WHEN OTHERS THEN
        state := SQLSTATE; error := SQLERRM;
    END $$"""
OUTCOMES = """SELECT result, state, error
              FROM unnest(%s::text[]) WITH ORDINALITY AS a (argument, n), pg_temp.outcome(argument)
              ORDER BY n"""


def document(rng):
    return json_util.dumps(random_value(rng, depth=3)[0], json_options=rng.choice(MODES))


REFUSALS = {"22P02", "22023"}
CASES = {
    "objectid_try_parse(argument)": (inputs.id_text, 2000, set()),
    "objectid_is_valid(argument)": (inputs.id_text, 500, set()),
    "objectid_try_parse(argument::jsonb)": (inputs.as_json(inputs.reference), 1000, set()),
    "objectid_from_text(argument)": (inputs.id_text, 300, {"22P02"}),
    "objectid_from_jsonb(argument::jsonb)": (inputs.as_json(inputs.reference), 1000, REFUSALS),
    "objectid_array_from_jsonb(argument::jsonb)": (
        inputs.as_json(inputs.references),
        500,
        REFUSALS,
    ),
    "objectid_timestamp(argument::objectid)": (inputs.hex_id, 500, set()),
    "objectid_to_ejson(argument::objectid)": (inputs.hex_id, 100, set()),
    "objectid_min(argument::timestamptz)": (inputs.time, 500, {"22008"}),
    "objectid_max(argument::timestamptz)": (inputs.time, 500, {"22008"}),
    "objectid_timestamp(objectid_generate(argument::timestamptz))": (inputs.time, 500, {"22008"}),
    "objectid_plain_json(argument::jsonb)": (
        inputs.as_json(inputs.nested_wrapper),
        4000,
        {"22P02", "22003", "22008"},
    ),
    "objectid_plain_json(objectid_plain_json(argument::jsonb))": (document, 100, set()),
}


@pytest.fixture(scope="module")
def reference(server):
    with owned_database(server) as database:
        yield database.install("extension")


# Turkish has its own idea of case, and ICU of white space and digits.
@pytest.fixture(scope="module", params=["glibc en_US", "ICU Turkish"])
def edition(request, bare_server):
    with owned_database(bare_server, LOCALES[request.param]) as database:
        yield database.install("portable")


def outcomes(database, call, arguments):
    """Each result, SQLSTATE, and path that the error names."""
    with database.connect() as connection:
        connection.execute(SET_UP.format(call=call))
        found = connection.execute(OUTCOMES, [arguments]).fetchall()
    return [
        (result, state, re.findall(r" at (\$.*)", error or "")) for result, state, error in found
    ]


@pytest.mark.parametrize("call", CASES)
def test_same_outcomes(request, reference, edition, call):
    make, count, states = CASES[call]
    rng = random.Random(request.node.name)
    arguments = [None, *(make(rng) for _ in range(count))]
    expected, found = (outcomes(database, call, arguments) for database in (reference, edition))
    different = [
        case for case in zip(arguments, expected, found, strict=True) if case[1] != case[2]
    ]
    assert different[:10] == []
    assert {state for _, state, _ in expected} == {None, *states}
    assert sum(result is not None for result, _, _ in expected) > count / 10


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a": ', "}")])
def test_documents_nest_deeper_than_mongodb_allows(portable, opening, closing):
    given, plain = (opening * 200 + value + closing * 200 for value in ['{"$numberInt": "1"}', "1"])
    assert portable.psql(f"SELECT objectid_plain_json('{given}')") == plain
