"""Random documents, and when two that PyMongo has read are the same for a migration."""

import math
import struct
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import bson
from bson import Binary, Code, DatetimeMS, DBRef, Decimal128, Int64, ObjectId, Regex, Timestamp

from tests.migration.program import CODEC, encode
from tests.support.mongo_shop import AWKWARD_TEXT

KEYS = ["it's", 'a "b"', "a.b", "a b", "aB", "a_b", "A_B", "a__b", "a", "b", "%s %1$I {v}", "\\"]
KEYS += ["", "$", "xmin", "select", "--\n", "é" * 40, "é" * 40 + "x", "n" * 63, "n" * 64, "id"]
KEYS += ["position", "root_id", "value", "other_keys", "東京", "?", "7", "\x1b[2J", "$uuid", "_id"]


def makers(rng):
    """One for each kind of scalar."""

    def token():
        return uuid.UUID(bytes=rng.randbytes(16))

    def id():
        return ObjectId(b"\x66" + rng.randbytes(11))

    return [
        id,
        lambda: str(id()),
        lambda: rng.choice([*AWKWARD_TEXT, "", "7", "true", "NaN", "\\x00", str(token())]),
        lambda: rng.choice([True, False]),
        lambda: rng.randrange(-5, 5),
        lambda: Int64(rng.choice([rng.randrange(-(2**63), 2**63), 594778941308739600, 3])),
        lambda: rng.choice([27.0, 0.1, 5.947789413087396e17, 1e23, 5e-324, math.inf, math.nan]),
        lambda: struct.unpack("d", rng.randbytes(8))[0],
        lambda: Decimal128(f"{rng.randrange(10 ** rng.randrange(1, 35))}E{rng.randrange(-40, 40)}"),
        lambda: Decimal128(rng.choice(["19.90", "NaN", "-Infinity", "1E-6176", "9E+6111", "0.00"])),
        lambda: DatetimeMS(rng.randrange(-(10**13), 10**14)),
        lambda: Binary.from_uuid(token()),
        lambda: Binary(rng.randbytes(rng.randrange(20)), rng.choice([0, 0, 2, 0x80])),
        lambda: DBRef("users", id()),
        lambda: DBRef(rng.choice(["users", "teams"]), id(), rng.choice([None, "shop"])),
        lambda: rng.choice([Timestamp(1, 2), Regex("^a", "i"), bson.MinKey(), bson.MaxKey()]),
        lambda: rng.choice([Code("f"), Code("f", {"n": id()})]),
        lambda: None,
    ]


def random_maker(rng, depth):
    """Makes values that mostly have one shape, as those at one path do."""
    choice = rng.random()
    if choice < 0.15:
        usual, other = random_maker(rng, depth), random_maker(rng, depth - 1)
        return lambda: (usual if rng.random() < 0.8 else other)()
    if depth <= 0 or choice < 0.55:
        return rng.choice(makers(rng))
    element = record_maker(rng, depth - 1) if choice < 0.9 else random_maker(rng, depth - 1)
    if choice < 0.7:
        return element
    return lambda: [element() if rng.random() < 0.95 else None for _ in range(rng.randrange(4))]


def record_maker(rng, depth, count=4):
    fields = {key: random_maker(rng, depth) for key in rng.sample(KEYS, rng.randint(1, count))}
    return lambda: {
        key: make() if rng.random() < 0.9 else None
        for key, make in fields.items()
        if rng.random() < 0.8
    }


def random_documents(rng, count):
    make, kinds = record_maker(rng, 4, 12), rng.choice([[0], [0], [1], [2], [0, 1], [1, 2, 3, 4]])
    ids = [lambda n: ObjectId(f"66{n:022}"), str, int, lambda n: {"n": n}, lambda n: n + 0.5]
    return [make() | {"_id": ids[rng.choice(kinds)](n)} for n in range(count)]


def as_string(value):
    """What a value that JSON lacks is stored as."""
    match value:
        case Binary() if value.subtype == 4 and len(value) == 16:
            return str(value.as_uuid())
        case bytes():
            return f"\\x{value.hex()}"
        case DatetimeMS() if -62_135_596_800_000 <= int(value) < 253_402_300_800_000:
            time = datetime(1970, 1, 1) + timedelta(milliseconds=int(value))
            return time.isoformat(timespec="milliseconds") + "Z"
        case ObjectId():
            return str(value)
    return value


def canonical(value):
    """Takes away what tables cannot tell apart, as docs/migration.md lists it."""
    match value:
        case DBRef():
            return canonical(dict(value.as_doc()))
        case dict():
            fields = {key: canonical(each) for key, each in value.items()}
            return {key: each for key, each in fields.items() if each is not None} or None
        case list():
            return list(map(canonical, value)) or None
        case bool():
            return ("bool", value)
        case int() | float() | Decimal128():
            is_named = isinstance(value, float) and not 2**53 <= abs(value) < 2**63
            exact = value.to_decimal() if isinstance(value, Decimal128) else Decimal(value)
            number = Decimal(repr(value)) if is_named else exact
            return number if number.is_finite() else str(number).removeprefix("-" * number.is_nan())
        case Code():
            return ("code", str(value), canonical(value.scope))
    return as_string(value)


def assert_same(exported, documents):
    """Nothing but the form may differ, and not even that of an _id."""

    def by_id(each):
        found = {bson.encode({"_id": document["_id"]}): canonical(document) for document in each}
        assert len(found) == len(each)
        return found

    found = by_id(exported)
    expected = by_id([bson.decode(encode(document), CODEC) for document in documents])
    assert found.keys() == expected.keys()
    for id, document in expected.items():
        assert found[id] == document
