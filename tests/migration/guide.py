import sys
from pathlib import Path

from tests.support.manual import Guide
from tools.installation import PROJECT, fetch


def migration_guide(directory, database, mongodb_uri):
    """Its `python3` is the one that runs the tests, which has PyMongo."""
    for name in ["sql", "examples"]:
        (directory / name).symlink_to(PROJECT / name)
    path = f"{Path(sys.executable).parent}:{fetch('mongodb')}:{database.environment['PATH']}"
    environment = database.environment | {"PATH": path, "MONGODB_URI": mongodb_uri}
    return Guide("docs/migration.md", directory, environment)


def move_shop(guide):
    """Follows the migration guide up to the cut-over, and returns what each heading prints."""
    headings = [
        "Migrating from MongoDB",
        "Export",
        "Propose",
        "Load",
        "Child tables",
        "Foreign keys",
    ]
    return {heading: guide.follow(heading) for heading in headings}
