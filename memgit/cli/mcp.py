"""The command that serves a store to an agent."""

from memgit.cli.options import Session, command
from memgit.errors import MemgitError


@command("mcp", "memgit --root ~/.hermes mcp")
def mcp(session: Session) -> None:
    """Give an agent memgit's tools, as an MCP server.

    It speaks on standard input and output. Name the store with --root, since a host may start the server in any
    folder. Needs memgit's optional extra `mcp`.
    """
    session.actor = session.actor or "mcp"
    # A wrong root should stop the server from starting, where the user will see it.
    session.workspace()
    try:
        from memgit.mcp.server import build_server, serve

        server = build_server(session.store, session.allowed_secrets)
    except (ImportError, TypeError) as error:
        # Version 1 of the SDK has the same modules, and takes other arguments.
        hint = "run `pip install 'mcp>=2,<3'` in memgit's environment, or `pipx inject memgit-md mcp`"
        raise MemgitError("no-mcp", f"memgit mcp needs version 2 of the MCP SDK ({error})", hint) from None
    serve(server)
