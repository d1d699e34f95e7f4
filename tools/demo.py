"""`make demo` and `make psql`: a shop exported from MongoDB, moved into a throwaway server."""

import signal
import subprocess
import sys

from tools.installation import PROJECT, private_installation
from tools.server import running_server


def main(interactive: bool) -> int:
    command = ["psql", "--no-psqlrc", "--echo-all", "--pset=pager=off", "--set=ON_ERROR_STOP=1"]
    command += ["--file=load.sql"] if interactive else ["--file=load.sql", "--file=queries.sql"]
    with private_installation() as installation, running_server(installation) as server:
        environment = server.environment()
        subprocess.run(command, cwd=PROJECT / "examples/demo", env=environment, check=True)
        if not interactive:
            return 0
        print("\nThis server is removed when you leave psql (\\q).", flush=True)
        signal.signal(signal.SIGINT, lambda _number, _frame: None)  # Ctrl-C is for psql.
        return subprocess.run(["psql"], env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(interactive=sys.argv[1:] == ["--interactive"]))
