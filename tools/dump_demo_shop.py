"""Makes the dump in examples/demo with a real MongoDB and mongodump.

Run `build/venv/bin/python -m tools.dump_demo_shop`; `make test` makes that environment.
The documents are invented, and the same in every run.
"""

import random
import subprocess
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from bson import Decimal128, ObjectId
from pymongo import MongoClient

from tools.installation import PROJECT, fetch
from tools.mongodb import running_mongodb

START = int(datetime(2025, 2, 1, tzinfo=UTC).timestamp())
DAY = 86_400
ITEMS = ["kettle", "lamp, brass", 'monitor 27"', "notebook", "café press", "umbrella"]
CITIES = ["Lisbon", "Malmö", "Osaka", "Quito"]


def invented_collections() -> dict[str, list[dict[str, Any]]]:
    rng = random.Random(0)
    processes = [rng.randbytes(5) for _ in range(3)]

    def ids(count: int, first: int, last: int) -> list[ObjectId]:
        times = sorted(rng.randrange(first, last) for _ in range(count))
        return [
            ObjectId(time.to_bytes(4) + rng.choice(processes) + counter.to_bytes(3))
            for counter, time in enumerate(times, rng.getrandbits(23))
        ]

    def order(id: ObjectId) -> dict[str, Any]:
        prices = {item: Decimal(rng.randrange(300, 9000)) / 100 for item in rng.sample(ITEMS, 2)}
        return {
            "_id": id,
            "customer": rng.choice(customers),
            "lines": [{"item": item, "unitPrice": Decimal128(at)} for item, at in prices.items()],
            "shipping": {"city": rng.choice(CITIES), "express": rng.random() < 0.2},
            "total": Decimal128(sum(prices.values(), Decimal())),
        }

    customers = ids(100, START - 365 * DAY, START)
    return {
        "customers": [
            {"_id": id, "email": f"customer{n}@shop.example", "loyaltyPoints": rng.randrange(500)}
            for n, id in enumerate(customers, 1)
        ],
        "orders": [order(id) for id in ids(1000, START, START + 28 * DAY)],
        "sessions": [
            {"_id": id, "customer": rng.choice(customers), "lastSeen": id.generation_time}
            for id in ids(20, START + 27 * DAY, START + 28 * DAY)
        ],
    }


def main() -> None:
    with running_mongodb() as uri, MongoClient[dict[str, Any]](uri) as client:
        for name, documents in invented_collections().items():
            client.shop[name].insert_many(documents)
        client.shop.customers.create_index("email", unique=True)
        client.shop.orders.create_index("customer")
        client.shop.sessions.create_index("lastSeen", expireAfterSeconds=DAY)
        options = [f"--uri={uri}/shop", f"--out={PROJECT}/examples/demo"]
        subprocess.run([fetch("mongodb") / "mongodump", *options], check=True)


if __name__ == "__main__":
    main()
