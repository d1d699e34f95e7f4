"""glibc's locales for a throwaway server, whichever ones the system has generated."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from tools.installation import scratch_directory


@contextmanager
def compiled_locales(*names: str) -> Iterator[list[str]]:
    """The command to run a server under, so that for `en_US` it knows `en_US.UTF-8`."""
    with scratch_directory() as directory:
        directory.chmod(0o755)
        for name in names:
            command = ["localedef", "-i", name, "-f", "UTF-8", f"{directory}/{name}.UTF-8"]
            subprocess.run(command, check=True, umask=0o022)
        yield ["env", f"LOCPATH={directory}"]
