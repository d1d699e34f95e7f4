"""`make demo` and `make psql`: a shop dumped from MongoDB, moved into a throwaway server."""

import signal
import subprocess
import sys

from tools.installation import PROJECT, private_installation
from tools.server import running_server

PROGRAM = PROJECT / "build/debug/objectid-migrate"
DUMP = "examples/demo/shop"


def main(interactive: bool) -> int:
    queries = ["psql", "--no-psqlrc", "--echo-all", "--pset=pager=off", "--set=ON_ERROR_STOP=1"]
    queries += ["--file=examples/demo/queries.sql"]
    with private_installation() as installation, running_server(installation) as server:
        server.psql("CREATE DATABASE shop")
        environment = server.environment("shop")
        print(f"$ objectid-migrate run {DUMP} -d shop", flush=True)
        migrate = [str(PROGRAM), "run", DUMP, "-d", "shop"]
        subprocess.run(migrate, cwd=PROJECT, env=environment, check=True)
        if not interactive:
            print(flush=True)
            return subprocess.run(queries, cwd=PROJECT, env=environment, check=False).returncode
        print("\nThis server is removed when you leave psql (\\q).", flush=True)
        signal.signal(signal.SIGINT, lambda _number, _frame: None)  # Ctrl-C is for psql.
        return subprocess.run(["psql"], env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(interactive=sys.argv[1:] == ["--interactive"]))
