"""Generated documents go through MongoDB and its tools. Each value is exact, or is refused."""

import json
import math
import random
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest

from tests.migration import samples
from tests.migration.moving import Mover
from tests.migration.samples import TIMES, TYPES
from tests.support.seeds import seeds
from tools.installation import PROJECT

MONGOEXPORT = 'mongoexport --uri="$MONGODB_URI" --collection=samples'
EXPORTS = {
    "relaxed": MONGOEXPORT,
    "canonical": f"{MONGOEXPORT} --jsonFormat=canonical",
    "bsondump": 'mongodump --uri="$MONGODB_URI" --collection=samples --out=- | bsondump',
}
KEYS = [
    "it's",
    'a "b"',
    "a.b",
    "a b",
    "aB",
    "a_b",
    "A_B",
    "a__b",
    "a",
    "%s %1$I {v}",
    "\\",
    "",
    "$",
]
KEYS += ["xmin", "select", "--\n", "é" * 40, "é" * 40 + "x", "n" * 63, "n" * 64, "id", "Position"]
KEYS += ["doc", "x1", "東京", "?"]


@pytest.fixture
def staged(edition, environment, tmp_path):
    """Stages the collection `samples` in the table `staged`, and yields a Mover."""
    with edition.connect() as connection:

        def stage(export):
            file = tmp_path / "samples.json"
            command = ["bash", "-eo", "pipefail", "-c", EXPORTS[export]]
            file.write_bytes(subprocess.check_output(command, env=environment))
            command = [sys.executable, PROJECT / "examples/stage.py", file, "staged"]
            subprocess.run(command, env=edition.environment, check=True)
            connection.execute("BEGIN; SET LOCAL TimeZone = 'Asia/Kathmandu'")
            connection.execute("SET LOCAL DateStyle = 'SQL, DMY'")
            return Mover(connection)

        yield stage
        connection.execute("ROLLBACK; DROP TABLE staged")


def read(column, type):
    """SQL for the column in a form that Python compares exactly."""
    if type.endswith("[]"):
        elements = f"ARRAY(SELECT {read('e', type[:-2])} FROM unnest({column}) AS e)"
        return f"CASE WHEN {column} IS NOT NULL THEN {elements} END"
    if type in TIMES:
        return f"extract(epoch FROM {column}) * 1000"
    cast = {"real": "float8", "positive": "numeric", "json": "jsonb"}
    cast |= dict.fromkeys(["objectid", "mood", "inet", "time"], "text")
    return f"{column}::{cast[type]}" if type in cast else column


def same(found, expected):
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(same, found, expected))
    if isinstance(expected, float):
        return repr(found) == repr(expected)
    if isinstance(expected, Decimal):
        return math.isnan(found) if expected.is_nan() else Decimal(found) == expected
    return found == expected


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("export", EXPORTS)
def test_every_pair_of_value_and_type_is_exact_or_a_problem(staged, mongo, export, seed):
    values = samples.values(seed)
    mongo.samples.insert_many(samples.document({"_id": n, "v": v}) for n, v in enumerate(values))
    mover = staged(export)
    mover.run(samples.CREATE_TYPES)
    columns = {f"c{n}": type for n, type in enumerate(TYPES)}
    mover.table(", ".join(["_id int PRIMARY KEY", *map(" ".join, columns.items())]))
    staged_values = (
        "SELECT (doc->'v')::text, objectid_plain_json(doc->'v') FROM staged ORDER BY ctid"
    )
    spellings, plain = zip(*mover.run(staged_values), strict=True)
    expected = [
        samples.fits(value)
        | {"jsonb": as_json, "json": as_json}
        | ({"jsonb[]": as_json} if isinstance(value, list) else {})
        for value, as_json in zip(values, plain, strict=True)
    ]

    def stage(*, fitting):
        """Each document has its value under the keys of all the types that fit, or do not."""
        keys = [[c for c in columns if (columns[c] in fits) == fitting] for fits in expected]
        fields = [
            "".join(f', "{key}": {spellings[n]}' for key in keys[n]) for n in range(len(keys))
        ]
        mover.stage(*(f'{{"_id": {n}{text}}}' for n, text in enumerate(fields)))
        return Counter(key for each in keys for key in each)

    stage(fitting=True)
    assert mover.problems() == []
    assert mover.load() == (len(values), 0, 0)
    assert mover.load() == (0, 0, 0)
    rows = mover.run(f"SELECT {', '.join(read(*c) for c in columns.items())} FROM t ORDER BY _id")
    assert [
        (value, type, found)
        for value, fits, row in zip(values, expected, rows, strict=True)
        for type, found in zip(TYPES, row, strict=True)
        if not same(found, fits.get(type))
    ] == []

    misfits, refused = stage(fitting=False), Counter()
    for key, _, documents, _ in mover.problems():
        refused[key] += documents
    assert {columns[c]: refused[c] - misfits[c] for c in columns if refused[c] != misfits[c]} == {}


@pytest.mark.parametrize("seed", seeds(2))
def test_whatever_is_proposed_loads_with_every_value_in_a_column_of_its_own(staged, mongo, seed):
    rng, values = random.Random(seed), samples.values(seed)
    keys = KEYS + [f"mixed{n}" for n in range(30)]
    # Neighbours in the list are of one type, and so give the narrow columns.
    pools = {
        key: values[(first := rng.randrange(len(values))) : first + 3]
        + rng.sample(values, rng.choice([0, 0, 1]))
        for key in keys
    }
    documents = [
        {key: rng.choice(pool) for key, pool in pools.items() if rng.random() < 0.8}
        for _ in range(30)
    ]
    # These say which column each key got.
    alone = [
        {key: next((v for v in pool if samples.fits(v).get("text", 1) is not None), None)}
        for key, pool in pools.items()
    ]
    everything = enumerate(alone + documents)
    mongo.samples.insert_many(samples.document({"_id": n} | fields) for n, fields in everything)
    mover = staged(rng.choice(list(EXPORTS)))
    mover.propose("staged")
    assert mover.load(source="staged") == (len(alone) + len(documents), 0, 0)

    aliases = {"timestamp with time zone": "timestamptz", "double precision": "float8"}
    types = {}
    for name, type in list(mover.columns().items()):
        element = type.removesuffix("[]")
        if name != "_id":
            types['"' + name.replace('"', '""') + '"'] = (
                aliases.get(element, element) + type[len(element) :]
            )
    assert len(types) == len(keys)
    rows = mover.run(f"SELECT {', '.join(read(*c) for c in types.items())} FROM t ORDER BY _id")
    plain = [
        doc for (doc,) in mover.run("SELECT objectid_plain_json(doc) FROM staged ORDER BY ctid")
    ]
    for key, marker in zip(keys, rows, strict=False):
        [place] = [n for n, found in enumerate(marker) if found is not None]
        type = list(types.values())[place]
        for fields, row, as_json in list(
            zip(documents, rows[len(keys) :], plain[len(keys) :], strict=True)
        ):
            value = fields.get(key)
            if type == "jsonb":
                expected = as_json.get(key)
            elif type.endswith("[]") and isinstance(value, list):
                expected = [samples.fits(element)[type[:-2]] for element in value]
            else:
                expected = samples.fits(value).get(type)
            assert same(row[place], expected), (key, type, json.dumps(as_json.get(key)))
