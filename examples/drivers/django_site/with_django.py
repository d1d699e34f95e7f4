"""Run by `python -m django shell`, after `makemigrations` and `migrate`."""

from blog.models import Comment, Post
from bson import ObjectId

post = ObjectId("507f1f77bcf86cd799439011")
pair = [ObjectId("650000000000000000000e12"), ObjectId("ffffffff0000000000000000")]

print("generated:", Post.objects.create(title="default").id)
Post.objects.create(id=post, title="value", readers=pair)
Post.objects.bulk_create([Post(id=id, title="bulk") for id in pair])
Comment.objects.create(post_id=post)

found = Post.objects.get(id=post)
print("by id:", found.id, *found.readers)
ids = Post.objects.order_by("id").values_list("id", flat=True)
print("by list:", *ids.filter(id__in=pair))
print("by reader:", *ids.filter(readers__contains=pair[:1]))
print("joined:", *(comment.post.id for comment in Comment.objects.select_related("post")))
