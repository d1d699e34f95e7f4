"""Mistakes that would crash the server or leak its memory do not compile, or fail a test."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support.allocator import way_to_the_allocator
from tools.installation import PG_CONFIG, PROJECT, major_version

# Each mistake, and the compiler's error.
MISTAKES = {
    "fn bare(index: Index) { index.with_indrestrictinfo(index.indpred()); }": "mismatched types",
    "fn twice(path: Path) { path.add(); path.add(); }": "use of moved value: `path`",
    """fn kept(rel: Rel) -> Option<crate::pg::bounds::Value<'static>> {
        rel.root().make_text("UTC").const_value()
    }""": "lifetime may not live long enough",
    "sql_functions! { fn kept_text(_t: &'static [u8]) {} }": "`fcinfo` does not live long enough",
    """sql_functions! {
        fn kept_handle(_root: super::nodes::PlannerInfo<'static>) {}
    }""": "`fcinfo` does not live long enough",
}
ALLOCATES = """sql_functions! {
    fn lower_case(input: &[u8]) -> bool {
        crate::pg::io::parse(&input.to_ascii_lowercase()).is_ok()
    }
}"""


@pytest.fixture(scope="module")
def build_with(tmp_path_factory):
    """Builds a copy of the crate that has more code. Gives the errors, and the library's path."""
    copy = tmp_path_factory.mktemp("crate")
    ignored = shutil.ignore_patterns(".git", "build", "target", "node_modules")
    shutil.copytree(PROJECT, copy, ignore=ignored, dirs_exist_ok=True)
    shutil.copytree(PROJECT / "target/release", copy / "target/release")
    file = "src/pg/planner/index_paths.rs"

    def build(code):
        (copy / file).write_text((PROJECT / file).read_text() + code)
        features = ["--no-default-features", f"--features=pg{major_version(PG_CONFIG)}"]
        printed = subprocess.run(
            ["cargo", "build", "--release", "--locked", "--message-format=json", *features],
            cwd=copy,
            env=os.environ | {"PGRX_PG_CONFIG_PATH": PG_CONFIG},
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        lines = map(json.loads, printed.splitlines())
        messages = [line["message"] for line in lines if "message" in line]
        errors = [message["message"] for message in messages if message["level"] == "error"]
        return errors, copy / "target/release/libobjectid.so"

    return build


def test_mistakes_with_handles_do_not_compile(build_with):
    errors, _ = build_with("\n".join(MISTAKES))
    assert sorted(errors) == sorted(MISTAKES.values())


def test_a_function_that_allocates_is_found(build_with):
    errors, library = build_with(ALLOCATES)
    assert errors == []
    assert way_to_the_allocator(library)[0] == "lower_case"


def test_no_code_names_one_version_of_postgresql():
    """It would leave a later version with an earlier one's branch."""
    sources = "".join(file.read_text() for file in PROJECT.glob("src/**/*.rs"))
    assert re.findall(r'feature = "pg\d+"', sources) == []
