from django.db import migrations


class Migration(migrations.Migration):
    # Django's CreateExtension cannot choose the schema.
    operations = [migrations.RunSQL("CREATE EXTENSION IF NOT EXISTS objectid")]
