"""Runs sql/NAME.sql with pg_regress, against expected/NAME.out."""

import pytest

from tests.support.scripts import DIRECTORY, SCRIPTS


@pytest.mark.parametrize("script", SCRIPTS)
def test_script(script, server, db, tmp_path):
    pg_regress = server.installation.original("--pgxs").parents[1] / "test/regress/pg_regress"
    options = [f"--inputdir={DIRECTORY}", f"--outputdir={tmp_path}", f"--dbname={db.info.dbname}"]
    try:
        server.run(pg_regress, "--bindir=", "--use-existing", *options, script)
    except RuntimeError as error:
        differences = [path.read_text() for path in tmp_path.glob("regression.diffs")]
        pytest.fail("\n".join([*differences, str(error)]), pytrace=False)
