"""What the script makes, and that it survives a restore."""

import ast
import json
import re

import pytest

from tests.portable.editions import PORTABLE
from tools.installation import output_of

ID = "507f1f77bcf86cd799439011"
SIGNATURES = r"""
    SELECT oid::regprocedure::text, prorettype::regtype, provolatile, proisstrict,
           obj_description(oid)
    FROM pg_proc WHERE proname LIKE 'objectid\_%' AND proname NOT LIKE 'objectid\_internal\_%'"""


def test_functions_are_declared_as_the_extensions_are(portable, extension):
    ours, theirs = (set(each.psql(SIGNATURES).splitlines()) for each in (portable, extension))
    assert ours < theirs
    assert len(ours) == 13


def test_it_leaves_the_extension_alone_even_where_errors_do_not_stop_psql(extension):
    before = extension.dump()
    with pytest.raises(RuntimeError, match='type "objectid" already exists\nHINT:.*convert.sql'):
        extension.install("portable")
    extension.run("psql", "-X", f"--file={PORTABLE}")
    assert extension.dump() == before


def test_it_never_makes_a_second_type(bare_server, empty_database):
    database = empty_database(bare_server)
    database.psql(f"CREATE SCHEMA ids; SET search_path = ids;\n\\i {PORTABLE}")
    before = database.dump()
    with pytest.raises(RuntimeError, match='"ids.objectid" already exists\nHINT:.*search_path'):
        database.install("portable")
    database.psql(f"SET search_path = public, ids;\n\\i {PORTABLE}")
    assert database.dump() == before


def through_javascript(script, directory):
    program = directory / "migration.js"
    program.write_text(f"process.stdout.write(`{script}`);")
    return output_of("node", program)


def through_python(script, _directory):
    return ast.literal_eval(f'"""{script}"""')


@pytest.mark.parametrize("pasted", [through_javascript, through_python])
def test_it_means_the_same_in_a_string_literal(portable, empty_database, pasted, tmp_path):
    database = empty_database(portable.server)
    with database.connect() as connection:
        connection.execute(pasted(PORTABLE.read_text(), tmp_path), prepare=True)
    assert database.dump() == portable.dump()
    binary = """objectid_plain_json('{"$binary": "AP8=", "$type": "00"}') #>> '{}'"""
    assert database.psql(f"SELECT encode(({binary})::bytea, 'hex')") == "00ff"


def test_it_has_nothing_that_a_runner_takes_for_a_parameter():
    """Knex binds ?, and SQLAlchemy binds :name."""
    assert re.findall(r"\?|(?<![:\w]):\w+", PORTABLE.read_text()) == []


def test_only_lower_case_hex_is_stored(portable):
    for text in [ID.upper(), ID[1:], ID + "0", ID[1:] + "\n", ID[2:] + "é"]:
        with pytest.raises(RuntimeError, match="23514.*objectid_is_24_lower_case_hex_digits"):
            portable.psql(f"\\set VERBOSITY verbose\nSELECT '{text}'::objectid")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"_id": {"$oid": ID}, "name": "x"}, "a_subdocument_so_take_its_id_field"),
        ({"_id": {"$oid": ID}, "a": 1}, "a_subdocument_so_take_its_id_field"),
        ({"oid": ID}, "an_object_so_take_the_key_that_has_the_id"),
        ("", "an_empty_string"),
        (f'"{ID}"', "in_quotes"),
    ],
)
def test_a_value_that_is_no_id_is_refused_with_its_cause(portable, value, cause):
    doc = f"objectid_plain_json('{json.dumps({'a': value})}')"
    with pytest.raises(RuntimeError, match=f'"objectid_cannot_be_{cause}"'):
        portable.psql(f"SELECT * FROM jsonb_to_record({doc}) AS r(a objectid)")
    if portable.server.installation.major >= 16:
        assert portable.psql(f"SELECT pg_input_is_valid({doc} ->> 'a', 'objectid')") == "f"


def test_a_bad_wrapper_is_named_with_its_cause(portable):
    message = r'at \$."at"\nDETAIL: .*time with a zone.*but found {"\$date": "2024-03-01"}'
    with pytest.raises(RuntimeError, match=message):
        portable.psql("""SELECT objectid_plain_json('{"at": {"$date": "2024-03-01"}}')""")


def test_it_works_from_any_schema_for_any_role_and_after_a_restore(bare_server, empty_database):
    original, restored = empty_database(bare_server), empty_database(bare_server)
    original.psql(f"""
        CREATE SCHEMA "My ids"; GRANT USAGE ON SCHEMA "My ids" TO PUBLIC;
        SET search_path = "My ids";
        \\i {PORTABLE}
        CREATE TABLE public.kept (
            id objectid DEFAULT objectid_generate(now()), doc jsonb,
            made timestamptz GENERATED ALWAYS AS (objectid_timestamp(id)) STORED,
            CHECK (objectid_try_parse(doc -> 'by') IS DISTINCT FROM id),
            CHECK (id <> ALL (objectid_array_from_jsonb(jsonb_build_array(doc -> 'by')))),
            CHECK (objectid_is_valid(doc ->> 'by') AND id > objectid_min('2020-01-01')));
        CREATE INDEX ON public.kept USING gin (objectid_plain_json(doc));
        GRANT INSERT ON public.kept TO PUBLIC""")
    doc = json.dumps({"by": {"$oid": ID}, "at": {"$date": {"$numberLong": "0"}}})
    insert = f"INSERT INTO public.kept (doc) VALUES ('{doc}')"
    bare_server.psql(f"CREATE ROLE clerk; SET ROLE clerk; {insert}", original.name)
    restored.psql(original.run("pg_dump"))
    assert restored.psql("TABLE kept") == original.psql("TABLE kept") != ""


def test_immutable_functions_run_in_parallel_workers(portable):
    force = (
        "debug_parallel_query" if portable.server.installation.major > 15 else "force_parallel_mode"
    )
    query = """SELECT objectid_plain_json(objectid_to_ejson(objectid_min(objectid_timestamp(
                   objectid_try_parse(doc))))) FROM docs;"""
    found = portable.psql(f"""
        CREATE TABLE docs AS SELECT '"{ID}"'::jsonb AS doc; SET {force} = on;
        EXPLAIN (ANALYZE) {query} {query}""")
    assert "Workers Launched: 1" in found
    assert found.endswith(f'"{ID[:8]:0<24}"')
