"""Invented collections, with each way that applications store a reference."""

import random
from datetime import UTC, datetime, timedelta

from bson import DBRef, Decimal128, ObjectId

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

    def time():
        # From 1938, because mongoexport spells a date before 1970 in another way.
        return datetime.fromtimestamp(0, UTC) + timedelta(
            milliseconds=rng.randint(-(10**12), 10**13)
        )

    def sometimes(value):
        return rng.choice([value, value, value, None, MISSING])

    customers, products, places = ids(100) + list(map(ObjectId, EDGE_IDS)), ids(20), ids(3)
    mongo.customers.insert_many(
        document(
            _id=id,
            name=sometimes(rng.choice([*AWKWARD_TEXT, ""])),
            referrer=sometimes(rng.choice([ObjectId, str])(rng.choice(customers))),
            wishlist=sometimes(
                [
                    rng.choice([reference(products), DBRef("products", rng.choice(products))])
                    for _ in range(rng.randrange(4))
                ]
            ),
            store=sometimes(DBRef("stores", rng.choice(places))),
        )
        for id in customers
    )
    mongo.orders.insert_many(
        document(
            _id=id,
            customer=sometimes(reference(customers)),
            lines=sometimes(
                [
                    {"product": rng.choice(products), "qty": rng.choice([1, 27.0])}
                    for _ in range(rng.randrange(4))
                ]
            ),
            placedAt=sometimes(time()),
            total=sometimes(
                rng.choice([Decimal128(f"{rng.randrange(10**6)}E-2")] * 20 + [rng.random()])
            ),
            shipping=sometimes(
                document(
                    recipient=sometimes(rng.choice(customers)), note=rng.choice([*AWKWARD_TEXT, ""])
                )
            ),
        )
        for id in ids(1000)
    )
