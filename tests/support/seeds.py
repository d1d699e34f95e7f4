"""How many seeds the generated tests run."""

import os


def seeds(usual):
    """`OBJECTID_SEEDS=200` asks for a long run."""
    return range(int(os.environ.get("OBJECTID_SEEDS", usual)))
