"""Replaces the env.py that `alembic init migrations` writes."""

from typing import Literal

from alembic import context
from alembic.autogenerate.api import AutogenContext
from column_type import ObjectIdType
from models import Base, engine


def import_the_type(_kind: str, item: object, migration: AutogenContext) -> Literal[False]:
    if isinstance(item, ObjectIdType):
        migration.imports.add("import column_type")
    return False  # Alembic then writes the item as usual.


with engine.begin() as connection:
    context.configure(
        connection,
        target_metadata=Base.metadata,
        render_item=import_the_type,
        compare_server_default=True,
    )
    context.run_migrations()
