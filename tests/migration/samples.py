"""Values of every BSON type, and what Python says each must be in each type of column."""

import math
import random
import struct
import sys
import uuid
from dataclasses import dataclass
from decimal import Decimal, localcontext

import bson
from bson import Binary, Code, DatetimeMS, DBRef, Decimal128, Int64, ObjectId, Regex, Timestamp
from bson.raw_bson import RawBSONDocument

from tests.support.mongo_shop import AWKWARD_TEXT, EDGE_IDS

DAY = 86_400_000
ID, TOKEN = ObjectId("507f1f77bcf86cd799439011"), uuid.UUID("00112233-4455-4677-8899-aabbccddeeff")
MARCH = 1_709_251_200_000
INTEGERS = {"smallint": 15, "integer": 31, "bigint": 63}
TIMES = ["timestamptz", "timestamp", "timestamptz(0)", "date"]
TYPES = [*INTEGERS, "numeric", "numeric(10, 2)", "numeric(3, -2)", "float8", "real", *TIMES]
TYPES += ["text", "varchar(5)", "char(5)", "objectid", "boolean", "uuid", "bytea", "jsonb", "json"]
TYPES += ["mood", "inet", "time", "positive"]
ARRAYS = ["objectid", "integer", "numeric(10, 2)", "float8", "timestamptz", "varchar(5)", "jsonb"]
TYPES += [f"{type}[]" for type in [*ARRAYS, "positive"]]
CREATE_TYPES = """CREATE TYPE mood AS ENUM ('plain');
                  CREATE DOMAIN positive AS numeric(10, 2) CHECK (VALUE > 0)"""


@dataclass
class Deprecated:
    """A value that PyMongo reads as `meaning`, but does not write."""

    tag: bytes
    payload: bytes
    meaning: object


UNDEFINED, SYMBOL = Deprecated(b"\6", b"", None), Deprecated(b"\x0e", b"\2\0\0\0" + b"7\0", "7")


def document(fields):
    body = b"".join(
        value.tag + key.encode() + b"\0" + value.payload
        if isinstance(value, Deprecated)
        else bson.encode({key: value})[4:-1]
        for key, value in fields.items()
    )
    return RawBSONDocument(struct.pack("<i", len(body) + 5) + body + b"\0")


def numbers(number):
    """For a Decimal."""
    fits = {"numeric": number}
    if number.is_nan():
        return fits | dict.fromkeys(["numeric(10, 2)", "numeric(3, -2)", "positive"], number)
    if number.is_finite():
        whole = number == int(number)
        fits |= {
            t: number for t, bits in INTEGERS.items() if whole and -(2**bits) <= number < 2**bits
        }
        if abs(number) < 10**8 and number == round(number, 2):
            fits |= {"numeric(10, 2)": number} | ({"positive": number} if number > 0 else {})
        if abs(number) < 10**5 and number % 100 == 0:
            fits["numeric(3, -2)"] = number
    return fits


def doubles(double):
    small = abs(double) < 3.5e38 or not math.isfinite(double)
    is_real = (
        math.isnan(double) or small and struct.unpack("f", struct.pack("f", double))[0] == double
    )
    return {"float8": double} | ({"real": double} if is_real else {})


def texts(text):
    fits = {"text": text} | ({"varchar(5)": text} if len(text) <= 5 else {})
    if len(text) == 5 or len(text) < 5 and not text.endswith(" "):
        fits["char(5)"] = text.ljust(5)
    return fits


def times(ms):
    fits = {"timestamptz": ms, "timestamp": ms}
    return fits | {t: ms for t, unit in [("timestamptz(0)", 1000), ("date", DAY)] if ms % unit == 0}


STRINGS = {
    **dict.fromkeys(
        [*AWKWARD_TEXT, "", "ab ", "abcde ", "007", "1,5", " 1", "\\x00", TOKEN.hex], {}
    ),
    **dict.fromkeys(["01/02/2024", "now", "2024-02-30T00:00Z", "2024-03-01T23:59:60Z", "{1}"], {}),
    "2024-03-01T00:00:00.0000001Z": {},
    "plain": {"mood": "plain"},
    "10.0.0.1": {"inet": "10.0.0.1/32"},
    "10:30": {"time": "10:30:00"},
    "TRUE": {"boolean": True},
    "7": numbers(Decimal(7)) | doubles(7.0),
    "-0.10": numbers(Decimal("-0.10")) | doubles(-0.1),
    "9007199254740993": numbers(Decimal(2**53 + 1)),
    str(TOKEN).upper(): {"uuid": TOKEN},
    **dict.fromkeys([str(ID).upper(), f"ObjectId({ID})"], {"objectid": str(ID)}),
    "2024-03-01T01:00:00+01:00": times(MARCH),
    "2024-03-01 00:00:00.25Z": times(MARCH + 250),
    "2024-03-01T00:00:01": {"timestamp": MARCH + 1000},
    "2024-03-01": {"date": MARCH},
}


def as_decimal(value):
    if isinstance(value, float):
        return Decimal(value if abs(value) >= 2**53 and -(2**63) <= value < 2**63 else repr(value))
    return value.to_decimal() if isinstance(value, Decimal128) else Decimal(value)


def fits(value):
    """By type, what the column must hold. jsonb and json are left to objectid_plain_json."""
    match value:
        case Deprecated():
            return fits(value.meaning)
        case None:
            return dict.fromkeys(TYPES)
        case bool():
            return {"boolean": value} | texts(str(value).lower())
        case int() | float() | Decimal128():
            number = as_decimal(value)
            with localcontext(prec=10_000):
                found = numbers(number) | texts(f"{abs(number) if number == 0 else number:f}")
            if isinstance(value, float):
                # A large double's text may or may not end in ".0".
                return found | doubles(value) | ({"text": number} if abs(value) >= 1e6 else {})
            exact = number.is_nan() or Decimal(float(number)) == number
            return found | (doubles(float(number) + 0.0) if exact else {})
        case ObjectId():
            return {"objectid": str(value), "text": str(value)}
        case DatetimeMS():
            return times(int(value))
        case Binary():
            is_uuid = value.subtype == 4
            return {"bytea": bytes(value)} | ({"uuid": value.as_uuid()} if is_uuid else {})
        case Code():
            return {}
        case str():
            return texts(value) | STRINGS[value]
        case list():
            each = [fits(element) for element in value]
            takers = [t for t in [*ARRAYS, "positive"] if all(t in found for found in each)]
            return {f"{type}[]": [found[type] for found in each] for type in takers}
    return {}


def values(seed):
    rng = random.Random(seed)

    def some(make):
        return [make() for _ in range(12)]

    edges = [
        sign * 2**bits + step for bits in [15, 31, 53] for sign in [1, -1] for step in [-1, 0, 1]
    ]
    found = [None, UNDEFINED, SYMBOL, True, False, *STRINGS, *map(ObjectId, EDGE_IDS)]
    found += [0, 1200, *edges, *map(Int64, [5, -(2**63), 2**63 - 1, 594778941308739600, 2**60])]
    found += some(lambda: Int64(rng.randrange(-(2**63), 2**63)))
    found += [27.0, 0.1, 0.5, 1.005, -0.0, 5.947789413087396e17, 2.0**63, -(2.0**63), 1e23, 5e-324]
    found += [sys.float_info.max, math.inf, -math.inf, math.nan]
    found += some(lambda: float(rng.randrange(-(2**63), 2**63)))
    found += some(lambda: struct.unpack("d", rng.randbytes(8))[0])
    decimals = ["19.90", "1.005", "27.00", "0.25", "1E+3", "1E-400", "99999999.99", "1E+8", "NaN"]
    decimals += ["-Infinity", *some(lambda: f"{rng.randrange(10**34)}E{rng.randrange(-60, 60)}")]
    found += map(Decimal128, decimals)
    dates = [
        0,
        -1,
        MARCH,
        MARCH + 1000,
        MARCH + 500,
        MARCH - 7_200_000,
        -DAY,
        253_402_300_800_000,
        10**13 - 1,
    ]
    found += map(DatetimeMS, dates + some(lambda: rng.randrange(-2 * 10**14, 5 * 10**14)))
    found += [Binary(TOKEN.bytes, subtype) for subtype in [0, 2, 3, 4, 5, 0x80]]
    found += some(lambda: Binary(rng.randbytes(rng.randrange(80))))
    found += [DBRef("users", ID), DBRef("users", 1), Timestamp(1, 2), Regex("^a", "i"), Code("f")]
    found += [Code("f", {"n": 1}), bson.MinKey(), bson.MaxKey(), {}, {"a": {"b": [ID, Int64(1)]}}]
    found += [[], [None], [ID, None, str(ID).upper()], [ID, DBRef("a", ID)], [ID, ID], [[ID]]]
    found += [
        [1, 27.0, "7"],
        [1, 0.1],
        [1, 0],
        [[1], [2]],
        [DatetimeMS(MARCH)],
        ["plain", "abcde "],
    ]
    return found
