from django.contrib.postgres.fields import ArrayField
from django.db import models

from .fields import ObjectIdField

NEW_ID = models.Func(function="objectid_generate")


class Post(models.Model):
    id = ObjectIdField(primary_key=True, db_default=NEW_ID, editable=False)
    title = models.TextField()
    readers = ArrayField(ObjectIdField(), default=list, blank=True)

    class Meta:
        db_table = "posts"


class Comment(models.Model):
    id = ObjectIdField(primary_key=True, db_default=NEW_ID, editable=False)
    post = models.ForeignKey(Post, models.CASCADE)

    class Meta:
        db_table = "comments"
