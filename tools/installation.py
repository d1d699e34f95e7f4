"""A private copy of a PostgreSQL installation, so that the user's own is never touched."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")
DATA_DIRECTORIES = ["--pkglibdir", "--sharedir"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def major_version(pg_config: str) -> int:
    return int(output_of(pg_config, "--version").split()[1][:2])


def fetch(name: str) -> Path:
    """The bin directory of a program that tools/fetch knows."""
    return Path(output_of(PROJECT / "tools/fetch", name))


@contextmanager
def scratch_directory() -> Iterator[Path]:
    # Being told to stop must run the clean-ups, as Ctrl-C does.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _frame: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="objectid-") as name:
        yield Path(name)


@dataclass(frozen=True)
class Installation:
    pg_config: str
    root: Path
    """The copy mirrors the original's paths below this directory, as DESTDIR does."""

    def original(self, option: str) -> Path:
        return Path(output_of(self.pg_config, option))

    def copied(self, option: str) -> Path:
        return self.root / self.original(option).relative_to("/")

    def program(self, name: str | Path) -> Path:
        return self.copied("--bindir") / name

    @property
    def major(self) -> int:
        return major_version(self.pg_config)

    def install_extension(self, source: Path = PROJECT) -> None:
        settings = [f"PG_CONFIG={self.pg_config}", f"DESTDIR={self.root}"]
        command = ["make", "--silent", "-C", str(source), "install", *settings]
        subprocess.run(command, check=True, umask=0o022)


@contextmanager
def private_installation(
    pg_config: str | Path | None = None, *, with_extension: bool = True
) -> Iterator[Installation]:
    """Copies the installation that PG_CONFIG names, and installs this checkout into the copy."""
    with scratch_directory() as root:
        installation = Installation(str(pg_config or PG_CONFIG), root)
        # PostgreSQL finds its files from the real path of its programs, so those cannot be links.
        shutil.copytree(installation.original("--bindir"), installation.copied("--bindir"))
        for option in DATA_DIRECTORIES:
            shutil.copytree(
                installation.original(option),
                installation.copied(option),
                copy_function=os.symlink,
                ignore=shutil.ignore_patterns("objectid*", "bitcode", "man", "doc"),
            )
        if (installation.original("--bindir").parent / "conda-meta").exists():
            _repoint_conda_programs(installation)
        for directory, _, _ in os.walk(root):
            os.chmod(directory, 0o755)
        if with_extension:
            installation.install_extension()
        yield installation


def _repoint_conda_programs(installation: Installation) -> None:
    """conda's builds find their files by paths that conda writes into them, with room to spare."""
    root = bytes(installation.root)
    for program in map(installation.program, ["postgres", "pg_config"]):
        code = program.read_bytes()
        for option in DATA_DIRECTORIES:
            path = bytes(installation.original(option)) + b"\0"
            code = code.replace(path + bytes(len(root)), root + path)
        program.write_bytes(code)
