import re
from collections.abc import Callable
from typing import Any

from sqlalchemy import BinaryExpression, Dialect, String
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import operators
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine, UserDefinedType


def to_hex(id: object) -> str | None:
    """The plain SQL edition compares ids as text, so another spelling would match wrong rows."""
    if id is None:
        return None
    digits = str(id).lower()  # A bson.ObjectId prints as its digits.
    if not re.fullmatch("[0-9a-f]{24}", digits):
        raise ValueError(f"{id!r} is not an ObjectId of 24 hex digits")
    return digits


class ObjectIdType(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "objectid"

    def bind_processor(self, dialect: Dialect) -> Callable[[object], str | None]:
        return to_hex

    def coerce_compared_value(
        self, op: operators.OperatorType | None, value: object
    ) -> TypeEngine[Any]:
        is_pattern = re.search("like|with|contains", getattr(op, "__name__", ""))
        return String() if is_pattern else self


@compiles(BinaryExpression, "postgresql")
def write_not_in(condition: BinaryExpression[Any], compiler: SQLCompiler, **options: Any) -> str:
    """For NOT IN, the plain SQL edition would check every id again for each row."""
    if condition.operator is operators.not_in_op and isinstance(condition.left.type, ObjectIdType):
        return f"(NOT ({compiler.process(~condition, **options)}))"
    return str(compiler.visit_binary(condition, **options))  # type: ignore[no-untyped-call]


# Reflection, and so Alembic, would otherwise see these columns as NullType.
ischema_names["objectid"] = ObjectIdType
