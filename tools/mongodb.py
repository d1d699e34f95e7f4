"""A throwaway MongoDB server on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tools.installation import fetch, scratch_directory
from tools.server import START_TIMEOUT_SECONDS, free_port


@contextmanager
def running_mongodb() -> Iterator[str]:
    """Yields the server's URI. Its tools are in `fetch("mongodb")`."""
    program, port = fetch("mongodb") / "mongod", free_port()
    with scratch_directory() as directory:
        log = directory / "mongod.log"
        options = [f"--dbpath={directory}", f"--logpath={log}", f"--port={port}"]
        options += ["--bind_ip=127.0.0.1", "--nounixsocket"]
        with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as mongod:
            try:
                deadline = time.monotonic() + START_TIMEOUT_SECONDS
                while not _is_listening(port):
                    if mongod.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"mongod did not start:\n{log.read_text()}")
                    time.sleep(0.1)
                yield f"mongodb://127.0.0.1:{port}"
            finally:
                mongod.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
