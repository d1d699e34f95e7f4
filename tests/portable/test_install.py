"""What the script makes, and that it survives a restore."""

import json

import pytest

from tests.portable.editions import PORTABLE

ID = "507f1f77bcf86cd799439011"
SIGNATURES = r"""
    SELECT oid::regprocedure::text, prorettype::regtype, provolatile, proisstrict,
           obj_description(oid)
    FROM pg_proc WHERE proname LIKE 'objectid\_%' AND proname NOT LIKE 'objectid\_internal\_%'"""


def test_functions_are_declared_as_the_extensions_are(portable, extension):
    ours, theirs = (set(each.psql(SIGNATURES).splitlines()) for each in (portable, extension))
    assert ours < theirs
    assert len(ours) == 10


@pytest.mark.parametrize("edition", ["portable", "extension"])
def test_it_refuses_to_stand_beside_another_edition(request, edition):
    with pytest.raises(RuntimeError, match='type "objectid" already exists\nHINT:.*convert.sql'):
        request.getfixturevalue(edition).install("portable")


def test_only_lower_case_hex_is_stored(portable):
    for text in ["", ID.upper(), ID[1:], ID + "0", ID[1:] + "\n", ID[2:] + "é"]:
        with pytest.raises(RuntimeError, match="23514.*objectid_is_24_lower_case_hex_digits"):
            portable.psql(f"\\set VERBOSITY verbose\nSELECT '{text}'::objectid")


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
