from tests.support.manual import check_sql_examples


def test_the_examples_print_what_the_page_shows(server, new_database):
    check_sql_examples("docs/time.md", server, new_database())
