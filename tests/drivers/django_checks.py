"""Run by Django's test runner, in the example's project. It is also the URL configuration."""

from blog.fields import ObjectIdField
from blog.models import Comment, Post
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.forms import modelform_factory
from django.test import TestCase
from django.urls import path

ID = "507f1f77bcf86cd799439011"
MALFORMED = ["new", "", " ", ID[:-1], ID + "0", ID + "\n", "'; DROP TABLE posts; --", "\0"]

admin.site.register(Post, search_fields=["id", "title"])
admin.site.register(Comment)
urlpatterns = [path("admin/", admin.site.urls)]


class Checks(TestCase):
    def setUp(self):
        Post.objects.create(id=ID.upper(), title="value", readers=[ID])
        self.client.force_login(User.objects.create_superuser("admin"))

    def test_arrays_are_lists_in_a_database_that_was_just_migrated(self):
        assert Post.objects.get(id=ID).readers == [ID]

    def test_malformed_id_never_reaches_the_server(self):
        for id in MALFORMED:
            with self.assertRaisesMessage(ValidationError, "is not an ObjectId"):
                Post.objects.get(id=id)
        assert Post.objects.count() == 1  # The transaction is still usable.

    def test_form_asks_for_no_id_and_gets_one(self):
        form = modelform_factory(Post, fields="__all__")({"title": "new"})
        assert list(form.fields) == ["title", "readers"]
        assert Post.objects.get(id=form.save().id).title == "new"

    def test_blank_optional_id_is_null(self):
        assert ObjectIdField(null=True, blank=True).formfield().clean("") is None

    def test_admin_shows_a_post_and_redirects_from_a_malformed_id(self):
        self.assertContains(self.client.get(f"/admin/blog/post/{ID}/change/"), ID)
        self.assertRedirects(self.client.get("/admin/blog/post/new/change/"), "/admin/")

    def test_admin_searches_by_a_part_of_an_id(self):
        Post.objects.create(id="f" * 24, title="value")
        self.assertContains(self.client.get("/admin/blog/post/", {"q": ID[4:12]}), "1 result")
        self.assertContains(self.client.get("/admin/blog/post/", {"q": "other"}), "0 results")

    def test_admin_names_the_field_with_a_malformed_id(self):
        for id in MALFORMED:
            page = self.client.post("/admin/blog/comment/add/", {"post": id})
            assert list(page.context["adminform"].form.errors) == ["post"]
        page = self.client.post("/admin/blog/post/add/", {"title": "new", "readers": f"{ID},new"})
        assert list(page.context["adminform"].form.errors) == ["readers"]

    def test_admin_adds_a_comment(self):
        self.client.post("/admin/blog/comment/add/", {"post": ID})
        assert Comment.objects.get().post_id == ID
