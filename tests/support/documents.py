"""Random documents, each with the plain form that it must get."""

import math
import struct
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

from bson import Binary, Decimal128, Int64, ObjectId, json_util

KEYS = ["", "a", "b", "aa", "_id", "$price", "$type", "oid", "café", 'say "x"', "long" * 20]
MODES = [json_util.CANONICAL_JSON_OPTIONS, json_util.RELAXED_JSON_OPTIONS]


def random_leaf(rng):
    """A value for PyMongo to write, and the plain value that Python gives it."""
    id, data = ObjectId(rng.randbytes(12)), rng.randbytes(rng.randrange(20))
    token = uuid.UUID(bytes=rng.randbytes(16))
    time = datetime.min + timedelta(milliseconds=rng.randrange(315_537_897_600_000))
    whole = rng.randrange(-(2**63), 2**63) >> rng.randrange(64)
    [double] = struct.unpack("d", rng.randbytes(8))
    decimal = Decimal(f"{whole}E{rng.randrange(-400, 400)}")
    return rng.choice(
        [
            (id, str(id)),
            (time, time.isoformat(timespec="milliseconds") + "Z"),
            (whole, whole),
            (Int64(whole), whole),
            (double, Decimal(repr(double)) if math.isfinite(double) else "NaN"),
            (Decimal128(decimal), decimal),
            (Binary.from_uuid(token), str(token)),
            (Binary(data, rng.choice([0, 5, 0x80])), rf"\x{data.hex()}"),
            *[(same, same) for same in [None, True, False, rng.choice(KEYS)]],
        ]
    )


def random_value(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return random_leaf(rng)
    # More than 32 members, because jsonb stores every 32nd offset in another way.
    count = rng.choice([0, 1, 2, 3, 4, 40 if depth <= 2 else 5])
    pairs = [random_value(rng, depth - 1) for _ in range(count)]
    sides = [given for given, _ in pairs], [plain for _, plain in pairs]
    if rng.random() < 0.5:
        return sides
    keys = rng.sample(KEYS + [str(number) for number in range(count)], count)
    return tuple(dict(zip(keys, side, strict=True)) for side in sides)
