"""Usage: python3 changes.py COLLECTION [POSITION]

Alone, prints the position that the collection's change stream has reached. Given one, prints each
document that has changed since, as it is now; a deleted one is {"_id": ..., "$deleted": true}.
It needs PyMongo, and a replica set and its database in MONGODB_URI.
"""

from __future__ import annotations

import os
import re
import sys
from typing import Any

import bson
from bson import json_util
from pymongo import MongoClient
from pymongo.collection import Collection

Document = dict[str, Any]
BATCH = 1000


def position(collection: Collection[Document]) -> str:
    """By the cluster's own clock, which this machine's need not match."""
    time = collection.database.command("ping").get("operationTime")
    if time is None:
        sys.exit("A change stream needs a replica set.")
    return f"{time.time}.{time.inc}"


def changed_ids(collection: Collection[Document], since: str) -> list[Any]:
    start, end = (bson.Timestamp(*map(int, at.split("."))) for at in (since, position(collection)))
    end_in_hex, ids = f"{end.time:08X}{end.inc:08X}", {}
    only_keys = [{"$project": {"operationType": 1, "documentKey": 1}}]
    with collection.watch(only_keys, start_at_operation_time=start) as stream:
        # No event may only mean that the server is still searching its log. The token's first
        # nine bytes are a tag and the time up to which it has.
        while True:
            if event := stream.try_next():
                if "documentKey" not in event:
                    sys.exit(f"After a {event['operationType']}, export the whole collection.")
                id = event["documentKey"]["_id"]
                ids[canonical(id)] = id
            elif (token := stream.resume_token) and token["_data"][2:18] >= end_in_hex:
                return list(ids.values())


def canonical(value: Any) -> str:
    return json_util.dumps(value, json_options=json_util.CANONICAL_JSON_OPTIONS)


def main(name: str, since: str | None = None) -> None:
    uri = os.environ["MONGODB_URI"]
    client = MongoClient[Document](uri, datetime_conversion="DATETIME_MS", readPreference="primary")
    collection = client.get_default_database()[name]
    if since is None:
        print(position(collection))
        return
    if not re.fullmatch(r"\d+\.\d+", since := since.strip()):
        sys.exit(f"{since!r} is no position. Without one from before the export, export again.")
    ids = changed_ids(collection, since)
    for first in range(0, len(ids), BATCH):
        wanted = ids[first : first + BATCH]
        found = {canonical(doc["_id"]): doc for doc in collection.find({"_id": {"$in": wanted}})}
        for id in wanted:
            print(canonical(found.get(canonical(id), {"_id": id, "$deleted": True})))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
