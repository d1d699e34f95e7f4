"""Runs a make command with one more argument: the MONGODB_URI of a throwaway server."""

import subprocess
import sys

from tools.mongodb import running_mongodb

with running_mongodb() as uri:
    sys.exit(subprocess.call([*sys.argv[1:], f"MONGODB_URI={uri}"]))
