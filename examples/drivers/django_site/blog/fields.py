import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import connections, models
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate
from django.dispatch import receiver
from psycopg.types import TypeInfo

HEX_ID = re.compile(r"\A[0-9a-fA-F]{24}\Z")


class ObjectIdField(models.Field):
    empty_strings_allowed = False

    def db_type(self, connection: object) -> str:
        return "objectid"

    def to_python(self, value: object) -> str | None:
        if value is None:
            return None
        digits = str(value)  # A bson.ObjectId prints as its digits.
        if not HEX_ID.match(digits):
            message = "“%(value)s” is not an ObjectId of 24 hex digits."
            raise ValidationError(message, code="invalid", params={"value": value})
        return digits.lower()

    def get_prep_value(self, value: object) -> str | None:
        return self.to_python(value)

    def formfield(self, **options: Any) -> Any:
        defaults = {"form_class": forms.RegexField, "regex": HEX_ID, "empty_value": None}
        return super().formfield(**defaults | options)


@receiver(connection_created)
def read_arrays_as_lists(connection: Any, **_: object) -> None:
    # A new database, such as the test runner's, has no such type until it is migrated.
    if objectid := TypeInfo.fetch(connection.connection, "objectid"):
        objectid.register(connection.connection)


@receiver(post_migrate)
def read_arrays_as_lists_once_migrated(using: str, **_: object) -> None:
    read_arrays_as_lists(connections[using])
