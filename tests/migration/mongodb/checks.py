"""Writes to MongoDB, and compares tables with it through PyMongo."""

import itertools
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.migration.oracle import assert_same
from tests.migration.program import CODEC
from tools.installation import fetch

each_version = pytest.mark.parametrize("version", ["mongodb-5", "mongodb"])


def documents(collection):
    return list(collection.with_options(codec_options=CODEC).find())


def assert_moved(migration, mongo):
    """By the way back."""
    names = mongo.list_collection_names(
        filter={"type": "collection", "name": {"$regex": "^(?!system)"}}
    )
    for name in names:
        assert_same(migration.export(name), documents(mongo[name]))


def tool(name, *arguments, **options):
    command = [fetch("mongodb") / name, *arguments]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@contextmanager
def writing(write):
    """Calls `write` with 1, 2 and so on until the block ends."""
    stop = threading.Event()

    def loop():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
            write(number)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(loop)
        try:
            yield
        finally:
            stop.set()
        writer.result()
