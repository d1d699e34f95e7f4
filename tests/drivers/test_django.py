from tests.drivers.clients import DJANGO
from tests.support.manual import blocks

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
    example = workspace("Django", edition=None)
    example.add("django_checks.py")
    with (example.directory / "settings.py").open("a") as settings:
        settings.write(WITH_THE_ADMIN)
    printed = example.run(f"{DJANGO} makemigrations && {DJANGO} test django_checks 2>&1")
    assert "Ran 8 tests" in printed


def test_the_time_pages_expression_filters_and_sorts_by_the_key(workspace):
    (shown,) = (block.text for block in blocks("docs/time.md") if block.language == "python")
    example = workspace("Django")
    example.create_tables()
    example.psql("""
        INSERT INTO posts (id, title, readers) SELECT objectid_min(time), '', '{}'
        FROM generate_series(timestamptz '2025-01-01', '2025-12-31', '1 hour') time;
        ANALYZE posts
    """)
    checks = "print(of_one_day[:5].explain(), of_one_day[0].created_at, len(of_one_day))"
    (example.directory / "dated.py").write_text(shown + checks)
    printed = example.run(f"{DJANGO} shell <dated.py")
    # Django's default zone is Chicago's.
    assert "2025-03-11 04:00:00+00:00 24" in printed
    assert "Index Scan Backward using posts_pkey" in printed
    assert "Index Cond" in printed
