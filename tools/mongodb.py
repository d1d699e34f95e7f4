"""Throwaway MongoDB servers on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pymongo import MongoClient

from tools.installation import fetch, scratch_directory
from tools.server import START_TIMEOUT_SECONDS, free_port


class Node:
    """One mongod or mongos."""

    def __init__(self, program: Path, directory: Path, options: Sequence[str]) -> None:
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.log = directory / f"{self.port}.log"
        self.command = [str(program), f"--logpath={self.log}", f"--port={self.port}", *options]
        self.command += ["--bind_ip=127.0.0.1", "--nounixsocket", "--logappend"]
        if program.name == "mongod":
            (directory / str(self.port)).mkdir()
            self.command += [f"--dbpath={directory}/{self.port}", "--wiredTigerCacheSizeGB=2"]
            # Invented documents would expire in the middle of a test.
            self.command += ["--setParameter=ttlMonitorEnabled=false"]
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)

    def wait(self) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while not _is_listening(self.port):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"MongoDB did not start:\n{self.log.read_text()}")
            time.sleep(0.05)

    def kill(self) -> None:
        """A clean stop would first wait 15 seconds for its clients."""
        self.process.kill()
        self.process.wait()

    def connect(self) -> MongoClient[dict[str, Any]]:
        return MongoClient("127.0.0.1", self.port, directConnection=True)


class Deployment:
    """Starts the nodes of one version, which `tools/fetch` names."""

    def __init__(self, version: str, directory: Path) -> None:
        self.programs, self.directory = fetch(version), directory
        self.nodes: list[Node] = []

    def start(self, program: str, *options: str, count: int = 1) -> list[Node]:
        nodes = [Node(self.programs / program, self.directory, options) for _ in range(count)]
        self.nodes += nodes
        for node in nodes:
            node.wait()
        return nodes

    def replica_set(self, name: str, *options: str, members: int = 1) -> list[Node]:
        """The first member is the primary."""
        nodes = self.start("mongod", f"--replSet={name}", *options, count=members)
        listed = [{"_id": place, "host": node.address} for place, node in enumerate(nodes)]
        settings = {"heartbeatIntervalMillis": 500, "electionTimeoutMillis": 4000}
        settings["chainingAllowed"] = False
        with nodes[0].connect() as client:
            client.admin.command("replSetInitiate", {"_id": name, "members": listed[:1]})
            while not client.admin.command("hello")["isWritablePrimary"]:
                time.sleep(0.05)
            # A voting member can only be added alone, and so none of them is elected first.
            for count in range(2, members + 1):
                config = _settled_config(client)
                config |= {"members": listed[:count], "version": config["version"] + 1}
                config["settings"] |= settings
                client.admin.command("replSetReconfig", config)
            if members > 1:
                _settled_config(client)
        return nodes

    def sharded(self, *options: str, shards: int, routers: int) -> list[Node]:
        """Returns the routers. The shards are `shard0` and so on, and get the `options`."""
        [config] = self.replica_set("config", "--configsvr", *options)
        started = self.start("mongos", f"--configdb=config/{config.address}", count=routers)
        with started[0].connect() as client:
            for name in (f"shard{place}" for place in range(shards)):
                [shard] = self.replica_set(name, "--shardsvr", *options)
                client.admin.command("addShard", f"{name}/{shard.address}", name=name)
        return started


@contextmanager
def deployment(version: str = "mongodb") -> Iterator[Deployment]:
    with scratch_directory() as directory:
        nodes = Deployment(version, directory)
        try:
            yield nodes
        finally:
            for node in nodes.nodes:
                node.kill()


@contextmanager
def running_mongodb(*, replica_set: bool = False, version: str = "mongodb") -> Iterator[str]:
    """Yields the server's URI. Its tools are in `fetch("mongodb")`."""
    with deployment(version) as nodes:
        [node] = nodes.replica_set("only") if replica_set else nodes.start("mongod")
        yield f"mongodb://{node.address}"


def _settled_config(client: MongoClient[dict[str, Any]]) -> dict[str, Any]:
    """Waits until every member has its vote, and all have the configuration."""
    while True:
        reply = client.admin.command("replSetGetConfig", commitmentStatus=True)
        status = client.admin.command("replSetGetStatus")
        if reply["commitmentStatus"] and status["votingMembersCount"] == len(status["members"]):
            return dict(reply["config"])
        time.sleep(0.1)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
