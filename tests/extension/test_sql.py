"""Runs sql/NAME.sql with pg_regress, against expected/NAME.out.

A script named NAME_since_16 is for that version and later ones.
"""

from pathlib import Path

import pytest

from tools.installation import PG_CONFIG, major_version

HERE = Path(__file__).parent
MAJOR = major_version(PG_CONFIG)
SCRIPTS = [
    script.stem
    for script in sorted(HERE.glob("sql/*.sql"))
    if int(script.stem.partition("_since_")[2] or 0) <= MAJOR
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_script(script, server, db, tmp_path):
    pg_regress = server.installation.original("--pgxs").parents[1] / "test/regress/pg_regress"
    options = [f"--inputdir={HERE}", f"--outputdir={tmp_path}", f"--dbname={db.info.dbname}"]
    try:
        server.run(pg_regress, "--bindir=", "--use-existing", *options, script)
    except RuntimeError as error:
        differences = [path.read_text() for path in tmp_path.glob("regression.diffs")]
        pytest.fail("\n".join([*differences, str(error)]), pytrace=False)
