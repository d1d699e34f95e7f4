"""Usage: python with_dlt.py MONGODB_URI

Loads `orders` with dlt, into the database that the PG* variables name.
These are the fastest of the settings that were tried. dlt splits nested arrays in Python, so its
Arrow path, which keeps them as JSON, does not do this job.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import dlt
from bson import Decimal128, ObjectId
from bson.codec_options import TypeDecoder, TypeRegistry
from pymongo import MongoClient

SETTINGS = {
    "NORMALIZE__WORKERS": str(os.cpu_count()),
    "DATA_WRITER__BUFFER_MAX_ITEMS": "20000",
    "DATA_WRITER__FILE_MAX_ITEMS": "25000",
    "DATA_WRITER__DISABLE_COMPRESSION": "true",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
}


class AsText(TypeDecoder):
    bson_type = ObjectId

    def transform_bson(self, value: ObjectId) -> str:
        return str(value)


class AsDecimal(TypeDecoder):
    bson_type = Decimal128

    def transform_bson(self, value: Decimal128) -> object:
        return value.to_decimal()


def orders(uri: str) -> Iterator[list[dict[str, Any]]]:
    client = MongoClient[dict[str, Any]](uri, type_registry=TypeRegistry([AsText(), AsDecimal()]))
    cursor = client.get_default_database().orders.find()
    while batch := cursor.to_list(10_000):
        yield batch


def main(uri: str) -> None:
    os.environ |= SETTINGS
    host, port, user, database = (
        os.environ[f"PG{name}"] for name in ["HOST", "PORT", "USER", "DATABASE"]
    )
    target = dlt.destinations.postgres(
        f"postgresql://{user}:unused@localhost:{port}/{database}?host={host}"
    )
    with tempfile.TemporaryDirectory() as folder:
        pipeline = dlt.pipeline("shop", destination=target, pipelines_dir=folder)
        pipeline.run(orders(uri), table_name="orders", loader_file_format="csv")


if __name__ == "__main__":
    main(sys.argv[1])
