"""Lists the extension's interface: its catalog objects and its library's symbols.

After a deliberate change, rewrite the listings in tests/extension/interface, and read their diff:

    python3 -m tests.support.listing
"""

import shutil

from tools.installation import PROJECT, output_of, private_installation
from tools.server import running_server

LISTINGS = PROJECT / "tests/extension/interface"
RELEASED_SCRIPTS = sorted((LISTINGS / "released").glob("*.sql"))
RELEASED_VERSIONS = [script.stem.split("--")[1] for script in RELEASED_SCRIPTS]
SINCE_18 = (
    'function 12 ("any", "any") of operator family objectid_ops for access method gist: '
    "gist_translate_cmptype_common(integer)"
)


def install_released_scripts(installation):
    """So that CREATE EXTENSION takes a released VERSION, on this version's library."""
    for script in RELEASED_SCRIPTS:
        shutil.copy(script, installation.copied("--sharedir") / "extension")


def catalog(server, database="postgres"):
    return sorted(server.psql((LISTINGS / "catalog.sql").read_text(), database).splitlines())


def symbols(installation):
    library = installation.copied("--pkglibdir") / "objectid.so"
    names = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    # pgrx's own symbols are for cargo-pgrx; no catalog refers to them.
    return sorted(name for name in names if not name.startswith("__pgrx"))


def recorded_catalog(major):
    lines = (LISTINGS / "catalog.txt").read_text().splitlines()
    return sorted([*lines, SINCE_18] if major >= 18 else lines)


def recorded_symbols():
    return (LISTINGS / "symbols.txt").read_text().splitlines()


if __name__ == "__main__":
    with private_installation() as installation, running_server(installation) as server:
        server.psql("CREATE EXTENSION objectid")
        for name, lines in {"catalog": catalog(server), "symbols": symbols(installation)}.items():
            text = "".join(f"{line}\n" for line in lines if line != SINCE_18)
            (LISTINGS / f"{name}.txt").write_text(text)
