"""Each BSON type, from MongoDB through its own tools and objectid_plain_json, value by value."""

import json
import math
import random
import struct
import subprocess
import sys
import uuid
from decimal import Decimal

from bson import (
    Binary,
    Code,
    DatetimeMS,
    DBRef,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

from tests.support import mongo_shop

MONGOEXPORT = 'mongoexport --uri="$MONGODB_URI" --collection=samples'
EXPORTS = [
    MONGOEXPORT,
    f"{MONGOEXPORT} --jsonFormat=canonical",
    'mongodump --uri="$MONGODB_URI" --collection=samples --out=- | bsondump',
]
ID = ObjectId("507f1f77bcf86cd799439011")
YEAR_1, YEAR_10000 = -62_135_596_800_000, 253_402_300_800_000
FIRST_TIMESTAMPTZ, LAST_JAVASCRIPT_DATE = -210_866_803_200_000, 8_640_000_000_000_000


def samples():
    """By the SQL that reads `v`: each value for MongoDB, and what that SQL must return."""
    rng = random.Random(0)

    def some(make):
        return [make() for _ in range(200)]

    ids = mongo_shop.EDGE_IDS + some(lambda: rng.randbytes(12).hex())
    times = [edge + step for edge in [YEAR_1, 0, YEAR_10000] for step in [-1, 0, 1]]
    times += [FIRST_TIMESTAMPTZ, LAST_JAVASCRIPT_DATE]
    times += some(lambda: rng.randrange(FIRST_TIMESTAMPTZ, 2 * YEAR_10000))
    longs = [-(2**63), 2**63 - 1, 2**53 + 1, 0] + some(lambda: rng.randrange(-(2**63), 2**63))
    doubles = [5e-324, sys.float_info.max, 0.1, 5.0, 1e21, 1e23, math.inf, -math.inf]
    doubles += filter(math.isfinite, some(lambda: struct.unpack("d", rng.randbytes(8))[0]))
    decimals = ["1E-6176", "9" * 34 + "E+6111", "0E+6111", "0E-6176", "-0", "-Infinity"]
    decimals += some(lambda: f"{rng.randrange(-(10**34), 10**34)}E{rng.randrange(-60, 60)}")
    uuids = some(lambda: uuid.UUID(bytes=rng.randbytes(16)))
    blobs = some(lambda: rng.randbytes(rng.randrange(40)))
    return {
        "v::objectid": [(ObjectId(id), id) for id in ids],
        "extract(epoch FROM v::timestamptz) * 1000": [(DatetimeMS(ms), ms) for ms in times],
        "v::integer": [(n, n) for n in [-(2**31), 2**31 - 1, 0]],
        "v::bigint": [(Int64(n), n) for n in longs],
        "v::float8": [(x, x) for x in doubles],
        "v::numeric": [(Decimal128(text), Decimal(text)) for text in decimals],
        "v::numeric::text": [
            (Decimal128("19.90"), "19.90"),
            (Decimal128("NaN"), "NaN"),
            (math.nan, "NaN"),
            (-0.0, "0.0"),
        ],
        "v::uuid": [(Binary.from_uuid(token), token) for token in uuids],
        "v::bytea": [
            *[(Binary(blob, rng.choice([0, 1, 2, 0x80, 0xFF])), blob) for blob in blobs],
            *[(Binary(uuids[0].bytes, subtype), uuids[0].bytes) for subtype in [3, 5]],
        ],
        "v": [(text, text) for text in [*mongo_shop.AWKWARD_TEXT, "a\n\\.\nb", "", None]],
        "v::jsonb": [
            (DBRef("users", ID, "shop"), {"$ref": "users", "$id": str(ID), "$db": "shop"}),
            (Timestamp(2**32 - 1, 2), {"$timestamp": {"t": 2**32 - 1, "i": 2}}),
            (Regex("^a", "i"), {"$regularExpression": {"pattern": "^a", "options": "i"}}),
            (Code("f", {"n": 1}), {"$code": "f", "$scope": {"n": 1}}),
            ([MinKey(), MaxKey(), True], [{"$minKey": 1}, {"$maxKey": 1}, True]),
            ({"$price": [[Int64(1)], {"by": ID}]}, {"$price": [[1], {"by": str(ID)}]}),
        ],
    }


def test_every_export_gives_the_values_that_were_stored(db, mongo, environment):
    cases = [(sql, *pair) for sql, pairs in samples().items() for pair in pairs]
    mongo.samples.insert_many({"_id": n, "v": value} for n, (_, value, _) in enumerate(cases))
    exports = [
        subprocess.check_output(["bash", "-eo", "pipefail", "-c", command], env=environment)
        for command in EXPORTS
    ]
    assert exports[0] != exports[1]

    for lines in zip(*(export.splitlines() for export in exports), strict=True):
        sql, _, expected = cases[json.loads(lines[0])["_id"]]
        query = f"""SELECT {sql}, plain = objectid_plain_json(%s::jsonb)
                    FROM objectid_plain_json(%s::jsonb) AS plain,
                         jsonb_extract_path_text(plain, 'v') AS v"""
        for line in lines:
            found = db.execute(query, [lines[0].decode(), line.decode()]).fetchone()
            assert found == (expected, True), line
    assert len(exports[0].splitlines()) == len(cases)
