"""Makes examples/demo/orders.csv with a real MongoDB and mongoexport.

Run `build/venv/bin/python -m tools.export_demo_orders`; `make test` makes that environment.
The orders are invented, and the same in every run.
"""

import random
import subprocess
from datetime import UTC, datetime
from typing import Any

from bson import ObjectId
from pymongo import MongoClient

from tools.installation import PROJECT, fetch
from tools.mongodb import running_mongodb

START = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp())
DAY = 86_400
ITEMS = ["kettle", "lamp, brass", 'monitor 27"', "notebook", "café press", "umbrella"]


def invented_orders(count: int) -> list[dict[str, Any]]:
    rng = random.Random(0)
    processes = [rng.randbytes(5) for _ in range(3)]

    def ids(count: int, first: int, last: int) -> list[ObjectId]:
        times = sorted(rng.randrange(first, last) for _ in range(count))
        return [
            ObjectId(time.to_bytes(4) + rng.choice(processes) + counter.to_bytes(3))
            for counter, time in enumerate(times, rng.getrandbits(23))
        ]

    customers = ids(300, START - 365 * DAY, START)
    return [
        {
            "_id": order,
            "customer": rng.choice(customers),
            "item": rng.choice(ITEMS),
            "total": rng.randrange(300, 40_000) / 100,
        }
        for order in ids(count, START, START + 90 * DAY)
    ]


def main() -> None:
    with running_mongodb() as uri, MongoClient[dict[str, Any]](uri) as client:
        client.shop.orders.insert_many(invented_orders(4000))
        export = [str(fetch("mongodb") / "mongoexport"), f"--uri={uri}/shop", "--collection=orders"]
        options = ["--type=csv", "--fields=_id,customer,item,total"]
        subprocess.run([*export, *options, f"--out={PROJECT}/examples/demo/orders.csv"], check=True)


if __name__ == "__main__":
    main()
