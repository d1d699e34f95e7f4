"""Two mistakes with the planner's handles, each of which would crash the server, do not compile."""

import json
import os
import shutil
import subprocess

from tools.installation import PG_CONFIG, PROJECT, major_version

MISTAKES = """
pub fn bare_conditions_for_an_index<'p>(index: Index<'p>) {
    index.with_indrestrictinfo(index.indpred());
}

pub fn one_path_twice(path: Path) {
    path.add();
    path.add();
}
"""


def test_bare_conditions_for_an_index_and_adding_a_path_twice(tmp_path):
    for name in ["src", "sql", ".cargo", "tools/include"]:
        shutil.copytree(PROJECT / name, tmp_path / name)
    for name in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(PROJECT / name, tmp_path)
    shutil.copytree(PROJECT / "target/release", tmp_path / "target/release")
    with (tmp_path / "src/pg/planner/index_paths.rs").open("a") as source:
        source.write(MISTAKES)
    features = ["--no-default-features", f"--features=pg{major_version(PG_CONFIG)}"]
    printed = subprocess.run(
        ["cargo", "build", "--release", "--locked", "--message-format=json", *features],
        cwd=tmp_path,
        env=os.environ | {"PGRX_PG_CONFIG_PATH": PG_CONFIG},
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    messages = [
        line["message"] for line in map(json.loads, printed.splitlines()) if "message" in line
    ]
    errors = [message["message"] for message in messages if message["level"] == "error"]
    assert sorted(errors) == ["mismatched types", "use of moved value: `path`"]
