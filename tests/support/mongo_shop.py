"""Invented collections, with each way that applications store a reference."""

import random
import uuid
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from bson import Binary, DBRef, Decimal128, Int64, ObjectId

START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
DAY = 86_400
AWKWARD_TEXT = [
    "plain",
    'a "quote", and a comma',
    "back\\slash \\n \\N \\\\",
    "two\nlines",
    "windows\r\nlines",
    "tab\tand \x01\x02 controls",
    " spaces ",
    "café 東京 🦀 \u2028",
    "NULL",
    "\\.",
    "ObjectId(507f1f77bcf86cd799439011)",
    '{"$oid": "<&>"}',
]
EDGE_IDS = [
    "000000000000000000000000",
    "650000000000000000000e12",  # A JSON number too.
    "123456789012345678901234",
    "7fffffffffffffffffffffff",
    "800000000000000000000000",
    "ffffffffffffffffffffffff",
]
MISSING = object()


def document(**fields):
    return {name: value for name, value in fields.items() if value is not MISSING}


def fill(mongo):
    rng = random.Random(0)

    def ids(count):
        seconds = (START + rng.randrange(30 * DAY) for _ in range(count))
        return [ObjectId(second.to_bytes(4) + rng.randbytes(8)) for second in seconds]

    def reference(targets):
        id = rng.choice(targets)
        return rng.choice([id, id, str(id), str(id).upper(), None])

    def reference_or_dbref(collection, targets):
        return rng.choice([reference(targets), DBRef(collection, rng.choice(targets))])

    def time():
        # From 1938, because mongoexport spells a date before 1970 in another way.
        return datetime.fromtimestamp(0, UTC) + timedelta(
            milliseconds=rng.randint(-(10**12), 10**13)
        )

    def sometimes(value):
        return rng.choice([value, value, value, None, MISSING])

    edges = [ObjectId(id) for id in EDGE_IDS]
    customers, products, places = ids(100) + edges, ids(20) + edges, ids(3)
    mongo.customers.insert_many(
        document(
            _id=id,
            name=sometimes(rng.choice([*AWKWARD_TEXT, ""])),
            referrer=sometimes(rng.choice([ObjectId, str])(rng.choice(customers))),
            wishlist=sometimes(
                [reference_or_dbref("products", products) for _ in range(rng.randrange(4))]
            ),
            store=sometimes(DBRef("stores", rng.choice(places))),
        )
        for id in customers
    )
    mongo.orders.insert_many(
        document(
            _id=id,
            customer=sometimes(reference(customers)),
            products=sometimes([reference(products) for _ in range(rng.randrange(4))]),
            placedAt=sometimes(time()),
            total=sometimes(
                rng.choice([Decimal128(f"{rng.randrange(10**30)}E-2"), rng.random(), 5.0, 5])
            ),
            points=sometimes(Int64(rng.randrange(-(2**63), 2**63) >> rng.choice([0, 40]))),
            token=sometimes(Binary.from_uuid(uuid.UUID(bytes=rng.randbytes(16)))),
            signature=sometimes(rng.randbytes(rng.randrange(5))),
            store=sometimes(reference_or_dbref("stores", places)),
            shipping=sometimes(
                {"warehouse": rng.choice(places), "note": rng.choice([*AWKWARD_TEXT, ""])}
            ),
        )
        for id in ids(1000) + edges
    )


def as_id(path):
    """An aggregation expression in which MongoDB itself resolves a reference to its id."""
    target = {"$getField": {"field": {"$literal": "$id"}, "input": path}}
    return {"$toObjectId": {"$cond": [{"$eq": [{"$type": path}, "object"]}, target, path]}}


def as_hex(path):
    return {"$toString": as_id(path)}


def as_hex_list(path):
    return {"$map": {"input": path, "in": as_hex("$$this")}}


def select(collection, *expressions, stages=()):
    """Rows in `_id` order, computed by MongoDB."""
    row = {"$project": {"row": list(expressions)}}
    return [
        tuple(found["row"]) for found in collection.aggregate([*stages, {"$sort": {"_id": 1}}, row])
    ]


ORDERS = """SELECT _id, customer, products::text[], "placedAt", total, points, token, signature,
                   shipping->>'warehouse', shipping->>'note', store::objectid
            FROM orders ORDER BY _id"""


def order_rows(collection):
    """What ORDERS must return."""

    def as_psycopg_reads(value):
        match value:
            case Decimal128():
                return value.to_decimal()
            case float():
                return Decimal(repr(value))
            case Binary():
                return value.as_uuid()
        return value

    columns = [as_hex("$_id"), as_hex("$customer"), as_hex_list("$products")]
    columns += ["$placedAt", "$total", "$points", "$token", "$signature"]
    columns += [as_hex("$shipping.warehouse"), "$shipping.note", as_hex("$store")]
    return [tuple(map(as_psycopg_reads, row)) for row in select(collection, *columns)]
