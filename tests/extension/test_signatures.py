"""Each Rust function takes and returns what its SQL declarations say. No compiler checks that."""

import re

from tools.installation import PROJECT

ID, STRING = {"objectid"}, {"text", "character", "bytea"}
# For each Rust type, the SQL types that it can stand for.
TYPES = {
    "()": {"void"},
    "bool": {"boolean"},
    "u16": {"smallint"},
    "i32": {"integer"},
    "i64": {"bigint"},
    "f64": {"double precision"},
    "Oid": {"oid"},
    "ObjectId": ID,
    "&ObjectId": ID,
    "Instant": {"timestamp with time zone"},
    "Timestamp": {"timestamp without time zone"},
    "Date": {"date"},
    "TimeRange": {"tstzrange"},
    "Uuid": {"uuid"},
    "Jsonb": {"jsonb"},
    "JsonText": {"json"},
    "Pattern": {"text"},
    "&CStr": {"cstring", "name"},
    "Cstring": {"cstring"},
    "&[u8]": STRING,
    "Varlena": {"bytea"},
}
STRUCTS = re.compile(
    r"&mut .*|&bool|&GISTENTRY|&Entry|Entries|PlannerInfo|List<Expr>|SupportRequest"
)
# What an index method passes as `internal` in these is an id or a key.
BEHIND_INTERNAL = {
    "objectid_brin_distance": [0, 1],
    "objectid_gin_compare_partial": [3],
}
FUNCTION = re.compile(r"^    fn (objectid_\w+)(?:<'\w>)?\((.*?)\)(?: -> (.+?))? \{$", re.M | re.S)
DECLARED = """
    SELECT prosrc, proargtypes::regtype[]::text[], prorettype::regtype::text, proisstrict
    FROM pg_proc WHERE probin ~ 'objectid$'
"""


def plain(rust_type):
    """Without lifetimes, lengths, and what only says that the value may be NULL or an error."""
    rust_type = re.sub(r"'\w |<'\w>|(?<=Cstring)<.*?>|(?<=Varlena)<.*?>", "", rust_type.strip())
    return re.sub(r"^(?:Result<|Option<)+(.*?)>+$", r"\1", rust_type)


def rust_signatures():
    # Only the scripts of earlier releases declare what is in previous.rs.
    files = (file for file in PROJECT.glob("src/pg/**/*.rs") if file.name != "previous.rs")
    source = "\n".join(file.read_text() for file in files)
    return {
        name: (
            [plain(t) for t in re.findall(r"\w+: ([^,]+)", arguments) if t != "Call"],
            plain(result or "()"),
        )
        for name, arguments, result in FUNCTION.findall(source)
    }


def fits(rust_type, sql_type):
    """A `Datum` is left to the function's own code, and `internal` can be any struct."""
    if rust_type == "Datum" or STRUCTS.fullmatch(rust_type):
        return rust_type == "Datum" or sql_type == "internal"
    return sql_type in TYPES[rust_type]


def mismatches(declarations):
    signatures, found = rust_signatures(), set()
    for symbol, sql_arguments, sql_result, is_strict in declarations:
        arguments, result = signatures[symbol]
        for position in BEHIND_INTERNAL.get(symbol, []):
            sql_arguments[position] = "objectid"
        # A function need not read its last arguments.
        pairs = [*zip(arguments, sql_arguments, strict=False), (result, sql_result)]
        if len(arguments) > len(sql_arguments) or not is_strict or not all(fits(*p) for p in pairs):
            found.add(symbol)
    return found


def test_every_declaration_fits_its_function(db):
    script = (PROJECT / "sql/objectid.sql").read_text()
    dropped_again = re.search(r"CREATE FUNCTION objectid_schema_was_omitted.*?;", script, re.S)[0]
    db.execute(dropped_again.replace("MODULE_PATHNAME", "$libdir/objectid"))
    declarations = db.execute(DECLARED).fetchall()
    assert {symbol for symbol, *_ in declarations} == set(rust_signatures())
    assert mismatches(declarations) == set()


def test_a_wrong_declaration_is_found(db):
    declare = "CREATE FUNCTION {} AS '$libdir/objectid', '{}' LANGUAGE c {}"
    wrong = {
        "objectid_min": ("a(date) RETURNS objectid", "STRICT"),
        "objectid_hash": ("b(objectid) RETURNS bigint", "STRICT"),
        "objectid_eq": ("c(objectid) RETURNS boolean", "STRICT"),
        "objectid_out": ("d(objectid) RETURNS cstring", ""),
    }
    for symbol, (signature, label) in wrong.items():
        db.execute(declare.format(signature, symbol, label))
    assert mismatches(db.execute(DECLARED).fetchall()) == set(wrong)
