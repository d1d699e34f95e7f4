from tests.migration.drivers.clients import DJANGO

WITH_THE_ADMIN = """
INSTALLED_APPS += [
    f"django.contrib.{app}" for app in ["admin", "auth", "contenttypes", "messages", "sessions"]
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]},
}]
ROOT_URLCONF = "django_checks"
SECRET_KEY = "for the tests"
STATIC_URL = "/static/"
"""


def test_field_serves_forms_the_admin_and_the_test_runner(workspace):
    example = workspace("Django", schema=None)
    example.add("django_checks.py")
    with (example.directory / "settings.py").open("a") as settings:
        settings.write(WITH_THE_ADMIN)
    printed = example.run(f"{DJANGO} makemigrations && {DJANGO} test django_checks 2>&1")
    assert "Ran 8 tests" in printed
