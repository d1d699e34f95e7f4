from collections.abc import Callable

from sqlalchemy import Dialect
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.types import UserDefinedType


def to_hex(id: object) -> str | None:
    return None if id is None else str(id).lower()  # A bson.ObjectId prints as its digits.


class ObjectIdType(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "objectid"

    def bind_processor(self, dialect: Dialect) -> Callable[[object], str | None]:
        return to_hex


# Reflection, and so Alembic, would otherwise see these columns as NullType.
ischema_names["objectid"] = ObjectIdType
