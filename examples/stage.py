"""Usage: python3 stage.py FILE TABLE

Replaces the documents in TABLE (doc jsonb) by those of a JSON or CSV export, or changes nothing.
It makes the table if need be. psql does the writing, so the PG* variables name the database.
"""

from __future__ import annotations

import csv
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, TextIO

Document = dict[str, Any]

BEGIN = r"""
    BEGIN;
    SET client_min_messages = warning;
    CREATE TABLE IF NOT EXISTS :"table" (doc jsonb NOT NULL);
    TRUNCATE :"table";
    -- JSON has neither of these characters, so COPY leaves its quotes and backslashes alone.
    COPY :"table" (doc) FROM STDIN (FORMAT csv, QUOTE e'\x01', DELIMITER e'\x02');
"""
COMMIT = '\\.\nANALYZE :"table";\nCOMMIT;\n'
BETWEEN_DOCUMENTS = re.compile(r"[\s,]*")
SHELL_VALUE = re.compile(r"(new )?(ObjectId|ISODate|Date|Number\w+|Long|BinData|UUID|Timestamp)\(")
NUL = re.compile(r"(?<!\\)(\\\\)*\\u0000")
NOT_UTF_8 = (
    "this is not UTF-8. PowerShell's > writes UTF-16: export with --out, or convert the file with"
    " iconv -f UTF-16 -t UTF-8. Excel's CSV needs -f WINDOWS-1252."
)
CHUNK = 1 << 20
DECIMAL_DIGITS = 34
# MongoDB's largest document, 16 MB, can be many times as long in JSON.
LONGEST_DOCUMENT = 256 << 20


def without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    document = dict(pairs)
    if len(document) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f'the key "{max(keys, key=keys.count)}" occurs twice')
    return document


def double(digits: str) -> Document:
    """jsonb would forget that 5.9E+17 is a double, and the sign of -0.0."""
    if re.fullmatch(r"-?[0-9]{16,}\.[0-9]+", digits):
        return {"$numberDecimal": digits}  # A long that gained a point, which a double would round.
    return {"$numberDouble": digits}


def integer(digits: str) -> int | Document:
    """Marks a long that no double may stand for."""
    return {"$numberLong": digits} if 2**53 < abs(int(digits)) < 2**63 else int(digits)


JSON = json.JSONDecoder(
    object_pairs_hook=without_repeats, parse_int=integer, parse_float=double, parse_constant=double
)


def json_documents(file: TextIO) -> Iterator[Document]:
    """One after another or in an array, on any number of lines, and never all in memory."""
    text, place, line, in_array = "", 0, 1, False
    while True:
        between = BETWEEN_DOCUMENTS.match(text, place)
        place = between.end() if between else place
        if text.startswith("]" if in_array else "[", place):
            place, in_array = place + 1, not in_array
            continue
        try:
            document, place = JSON.raw_decode(text, place)
        except json.JSONDecodeError as error:
            # The document may only be cut short by the end of what has been read.
            unread = len(text) - place
            if unread < LONGEST_DOCUMENT and (more := file.read(max(CHUNK, unread))):
                text, place, line = text[place:] + more, 0, line + text.count("\n", 0, place)
                continue
            if not unread and not in_array:
                return
            raise ValueError(f"line {line + error.lineno - 1}: {cause(error)}") from None
        if not isinstance(document, dict):
            raise ValueError(f"{json.dumps(document)[:60]} is not a document")
        yield document


def cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 60]
    if SHELL_VALUE.match(rest) or re.match(r"_id\s*:", rest):
        return "this is the shell's format. Import it with mongoimport --legacy, and export that"
    if "\0" in rest:
        return NOT_UTF_8
    return f"{error.msg}, at {rest!r}" if rest.strip() else "the file ends too soon"


def number(cell: str) -> Any:
    """mongoexport writes a double with its fewest digits and an e, and a decimal with an E."""
    if cell.lstrip("-").isdigit() and cell != "-0":
        return integer(cell)
    if "E" not in cell and Decimal(repr(float(cell))) == Decimal(cell):
        return double(cell)
    if len(Decimal(cell).as_tuple().digits) > DECIMAL_DIGITS:
        raise ValueError("no BSON number has so many digits")
    return {"$numberDecimal": cell}


def reference_or_json(cell: str) -> Any:
    return JSON.decode(cell) if cell[0] in "[{" else {"$oid": cell.removeprefix("ObjectId(")[:24]}


# CSV has no types. A column is read in one of these ways only if all its cells can be, as
# mongoexport, Compass or Excel writes them. Any other stays strings.
CELLS: dict[str, Callable[[str], Any]] = {
    r"ObjectId\([0-9a-f]{24}\)|[0-9a-f]{24}|\[.*\]|\{.*\}": reference_or_json,
    r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?([eE][+-][0-9]{1,3})?": number,
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{8}\.[0-9]{3}Z": lambda cell: {"$date": cell},
    r"true|false|TRUE|FALSE": lambda cell: cell.lower() == "true",
}


def can_read(pattern: str, cell: str) -> bool:
    with suppress(ValueError):
        return bool(re.fullmatch(pattern, cell)) and CELLS[pattern](cell) is not None
    return False


def csv_keys(header: list[str]) -> list[str]:
    if len(header) == 1 and re.search(r"[;\t|]", header[0]):
        raise ValueError("the fields must be separated by commas")
    for place, name in enumerate(header, 1):
        if not name.strip():
            raise ValueError(f"field {place} has no name. The first line must name every field")
        # Kept, the space would hide "_id ", and every row would get a new id.
        if name != name.strip():
            raise ValueError(f'remove the spaces around "{name}", and any that pad the cells')
    # The column loc__lat takes the field loc.lat.
    return [name.replace(".", "__") for name in header]


def csv_rows(file: TextIO) -> Iterator[Document]:
    file.seek(0)
    reader = csv.reader(file, strict=True)
    header: list[str] = []
    try:
        for row in reader:
            if not "".join(row).strip():
                continue
            if not header:
                header = csv_keys(row)
            elif len(row) != len(header):
                raise ValueError(f"{len(row)} fields, but the first line names {len(header)}")
            else:
                yield without_repeats([(key, row[n]) for n, key in enumerate(header)])
    except UnicodeError:
        raise
    except (csv.Error, ValueError) as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def csv_documents(file: TextIO) -> Iterator[Document]:
    csv.field_size_limit(LONGEST_DOCUMENT)
    ways: dict[str, list[str]] = {}
    for row in csv_rows(file):
        for key, cell in row.items():
            ways[key] = [way for way in ways.get(key, CELLS) if not cell or can_read(way, cell)]
    read = {key: CELLS[found[0]] if found else str for key, found in ways.items()}
    for row in csv_rows(file):
        yield {key: read[key](cell) if cell else None for key, cell in row.items()}


def write(path: str, output: Callable[[str], object]) -> int:
    is_csv, count = path.lower().endswith(".csv"), 0
    with open(path, encoding="utf-8-sig", newline="" if is_csv else None) as file:
        for count, document in enumerate((csv_documents if is_csv else json_documents)(file), 1):
            line = json.dumps(document)
            if "\\u0000" in line and NUL.search(line):
                raise ValueError(f"document {count} has a NUL, which text cannot hold: {line[:60]}")
            output(line + "\n")
    return count


def main(path: str, table: str) -> str | None:
    """Returns what went wrong. Without the COMMIT, psql's transaction is undone."""
    command = ["psql", "-Xq", "--set=ON_ERROR_STOP=1", f"--set=table={table}"]
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as psql:
            assert psql.stdin
            psql.stdin.write(BEGIN)
            count = write(path, psql.stdin.write)
            psql.stdin.write(COMMIT)
    except UnicodeError:
        return f"{path}: {NOT_UTF_8}"
    except BrokenPipeError:
        pass  # psql has said why.
    except (OSError, ValueError) as error:
        return f"{path}: {error}"
    if psql.returncode:
        return f"{path} was not staged."
    print(f"Staged {count} documents in {table}.")
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
