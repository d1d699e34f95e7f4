"""A throwaway MongoDB server on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pymongo import MongoClient

from tools.installation import fetch, scratch_directory
from tools.server import START_TIMEOUT_SECONDS, free_port


@contextmanager
def running_mongodb(*, replica_set: bool = False) -> Iterator[str]:
    """Yields the server's URI. Its tools are in `fetch("mongodb")`."""
    program, port = fetch("mongodb") / "mongod", free_port()
    with scratch_directory() as directory:
        log = directory / "mongod.log"
        options = [f"--dbpath={directory}", f"--logpath={log}", f"--port={port}"]
        options += ["--bind_ip=127.0.0.1", "--nounixsocket"]
        options += ["--replSet=only"] if replica_set else []
        with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as mongod:
            try:
                deadline = time.monotonic() + START_TIMEOUT_SECONDS
                while not _is_listening(port):
                    if mongod.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"mongod did not start:\n{log.read_text()}")
                    time.sleep(0.1)
                if replica_set:
                    _become_primary(port)
                yield f"mongodb://127.0.0.1:{port}"
            finally:
                mongod.kill()  # A replica set would first wait 15 seconds for its clients.


def _become_primary(port: int) -> None:
    with MongoClient[dict[str, object]]("127.0.0.1", port, directConnection=True) as client:
        members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
        client.admin.command("replSetInitiate", {"_id": "only", "members": members})
    with MongoClient[dict[str, object]]("127.0.0.1", port) as client:
        client.admin.command("ping")  # Waits until there is a primary.


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
