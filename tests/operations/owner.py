"""The role `owner`, who owns databases and is no superuser."""

AS_OWNER = "SET SESSION AUTHORIZATION owner;"


def create_owner(server):
    """It logs in with the server's own password."""
    server.psql(f"CREATE ROLE owner LOGIN PASSWORD '{server.password}'")
