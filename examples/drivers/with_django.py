# Django has no type annotations.
# mypy: disable-error-code=import-untyped, allow-subclassing-any
import os
from typing import Any

import django
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import connection, models
from django.db.backends.signals import connection_created
from psycopg.types import TypeInfo

post = "507f1f77bcf86cd799439011"
pair = ["650000000000000000000e12", "ffffffff0000000000000000"]

database = {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}
settings.configure(DATABASES={"default": database})
django.setup()


class ObjectIdField(models.Field):
    empty_strings_allowed = False

    def db_type(self, connection: object) -> str:
        return "objectid"


def read_arrays_as_lists(connection: Any, **_: object) -> None:
    objectid = TypeInfo.fetch(connection.connection, "objectid")
    assert objectid, "run CREATE EXTENSION objectid"
    objectid.register(connection.connection)


connection_created.connect(read_arrays_as_lists)


class Post(models.Model):
    id = ObjectIdField(primary_key=True, db_default=models.Func(function="objectid_generate"))
    title = models.TextField()
    readers = ArrayField(ObjectIdField(), default=list)

    class Meta:
        app_label = "blog"
        db_table = "posts"


with connection.schema_editor() as editor:  # In a project, `manage.py migrate` does this.
    editor.create_model(Post)

print("generated:", Post.objects.create(title="default").id)
Post.objects.create(id=post, title="value", readers=pair)
Post.objects.bulk_create(Post(id=id, title="bulk") for id in pair)

found = Post.objects.get(id=post)
print("by id:", found.id, *found.readers)
ids = Post.objects.order_by("id").values_list("id", flat=True)
print("by list:", *ids.filter(id__in=pair))
print("by reader:", *ids.filter(readers__contains=pair[:1]))
