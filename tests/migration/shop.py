"""Invented collections, with each way that applications store a reference."""

import random
from datetime import UTC, datetime

from bson import DBRef, ObjectId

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

    def reference(collection, targets):
        id = rng.choice(targets)
        return rng.choice([id, id, str(id), str(id).upper(), DBRef(collection, id), None])

    def sometimes(value):
        return rng.choice([value, value, value, None, MISSING])

    edges = [ObjectId(id) for id in EDGE_IDS]
    customers, products, places = ids(100) + edges, ids(20) + edges, ids(3)
    mongo.customers.insert_many(
        document(
            _id=id,
            name=sometimes(rng.choice([*AWKWARD_TEXT, ""])),
            referrer=sometimes(rng.choice([ObjectId, str])(rng.choice(customers))),
            wishlist=sometimes([reference("products", products) for _ in range(rng.randrange(4))]),
            store=sometimes(DBRef("stores", rng.choice(places))),
        )
        for id in customers
    )
    mongo.orders.insert_many(
        document(
            _id=id,
            customer=sometimes(reference("customers", customers)),
            products=sometimes([reference("products", products) for _ in range(rng.randrange(4))]),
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


def order_rows(collection):
    columns = [as_hex("$_id"), as_hex("$customer"), as_hex_list("$products")]
    return select(collection, *columns, as_hex("$shipping.warehouse"), "$shipping.note")
