"""A throwaway PostgreSQL server."""

from __future__ import annotations

import os
import pwd
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.installation import Installation, scratch_directory

START_TIMEOUT_SECONDS = 120


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Server:
    """Trusts its socket, which is in a private directory; loopback TCP needs `password`."""

    def __init__(self, installation: Installation, directory: Path) -> None:
        self.installation = installation
        self.directory = directory
        self.data = directory / "data"
        self.log = directory / "server.log"
        self.port = free_port()
        self.password = secrets.token_hex()
        self.process: subprocess.Popen[bytes] | None = None
        self.owner: dict[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(directory, nobody.pw_uid, nobody.pw_gid)
            self.owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def environment(self, database: str = "postgres") -> dict[str, str]:
        """For a client of this server, without the user's own PG* settings."""
        return {name: value for name, value in os.environ.items() if name[:2] != "PG"} | {
            "PATH": f"{self.installation.copied('--bindir')}:{os.environ['PATH']}",
            "PGHOST": str(self.directory),
            "PGPORT": str(self.port),
            "PGUSER": "postgres",
            "PGPASSWORD": self.password,
            "PGDATABASE": database,
        }

    def dsn(self, database: str = "postgres") -> str:
        return f"host={self.directory} port={self.port} user=postgres dbname={database}"

    def run(
        self,
        program: str | Path,
        *arguments: str | Path,
        database: str = "postgres",
        stdin: str = "",
        as_owner: bool = False,
        variables: Mapping[str, str] | None = None,
    ) -> str:
        """Runs one of PostgreSQL's programs, or any other by its full path.

        `as_owner` is for those that write a data directory; `variables` join the environment.
        """
        options: dict[str, Any] = self.owner | {"cwd": self.directory} if as_owner else {}
        result = subprocess.run(
            [self.installation.program(program), *arguments],
            env={**self.environment(database), **(variables or {})},
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
            **options,
        )
        if result.returncode:
            raise RuntimeError(f"{program} failed:\n{result.stdout}{result.stderr}")
        return str(result.stdout)

    def psql(self, script: str, database: str = "postgres") -> str:
        """The script's rows, unaligned and without headings. An error raises."""
        options = ["-XAtq", "--set=ON_ERROR_STOP=1"]
        return self.run("psql", *options, database=database, stdin=script).strip()

    def initdb(self, *options: str) -> None:
        self.run(
            "initdb",
            f"--pgdata={self.data}",
            *["--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync"],
            *["--auth-local=trust", "--auth-host=scram-sha-256", *options],
            as_owner=True,
        )

    def start(self, settings: Mapping[str, str] | None = None, under: Sequence[str] = ()) -> None:
        """`under` is a command to run the server with, such as valgrind or env."""
        defaults = {
            "port": str(self.port),
            "unix_socket_directories": str(self.directory),
            "listen_addresses": "",
            "timezone": "UTC",
            "fsync": "off",
        }
        options = [f"--{name}={value}" for name, value in {**defaults, **(settings or {})}.items()]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*under, self.installation.program("postgres"), "-D", self.data, *options],
                env=self.environment(),
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C in psql is not meant for the server.
                **self.owner,
            )
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        ready = [str(self.installation.program("pg_isready")), "--quiet"]
        while subprocess.run(ready, env=self.environment(), check=False).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")
            time.sleep(0.03)

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        """SIGINT is a clean shutdown, SIGQUIT an immediate one."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None


@contextmanager
def empty_server(installation: Installation) -> Iterator[Server]:
    """A server with no data directory yet, which is stopped and removed afterwards."""
    with scratch_directory() as directory:
        server = Server(installation, directory)
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def running_server(
    installation: Installation,
    settings: Mapping[str, str] | None = None,
    under: Sequence[str] = (),
) -> Iterator[Server]:
    with empty_server(installation) as server:
        server.initdb()
        server.start(settings, under)
        server.psql(f"ALTER ROLE postgres PASSWORD '{server.password}'")
        yield server
