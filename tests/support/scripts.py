"""The pg_regress scripts for this server. NAME_since_16 is for that version and later ones."""

from tools.installation import PG_CONFIG, PROJECT, major_version

DIRECTORY = PROJECT / "tests/extension"
MAJOR = major_version(PG_CONFIG)
SCRIPTS = [
    script.stem
    for script in sorted(DIRECTORY.glob("sql/*.sql"))
    if int(script.stem.partition("_since_")[2] or 0) <= MAJOR
]
